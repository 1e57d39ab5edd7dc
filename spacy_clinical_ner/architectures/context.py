"""A spaCy tok2vec or listener as the embedder: its vectors, moved onto our tokens."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.util import get_torch_default_device

from ..core.errors import InputError
from ..formats.docs import token_offsets
from ..text.tokens import Tokens
from ..text.words import split_words


def listeners(tok2vec: Model) -> list[Model]:
    return [node for node in tok2vec.walk() if node.name.endswith("-listener")]


def own_docs(docs: Sequence[Doc], by_character: bool) -> list[Doc]:
    return [Doc(doc.vocab, *split_words(doc.text, by_character=by_character)) for doc in docs]


class ContextVectors:
    """The tok2vec's output for whole notes. A token takes the row of the Doc token it starts in."""

    def __init__(
        self, tok2vec: Model, docs: list[Doc], tokens: Tokens, *, by_character: bool, is_train: bool
    ) -> None:
        if not listeners(tok2vec):
            docs = own_docs(docs, by_character)
        elif not is_train:
            _require_upstream(tok2vec, docs)
        self.ops, self.lengths = tok2vec.ops, [len(doc) for doc in docs]
        self.backprop_tok2vec: Callable
        vectors, self.backprop_tok2vec = tok2vec(docs, is_train)
        joined: Any = self.ops.xp.concatenate([rows for rows in vectors if len(rows)])
        self.vectors = xp2torch(joined, is_train, get_torch_default_device())
        origins = zip(docs, tokens.origins, strict=True)
        self.starts = np.concatenate([origin + token_offsets(doc)[0] for doc, origin in origins])

    def at(self, tokens: Tokens) -> torch.Tensor:
        rows = self.starts.searchsorted(tokens.starts, side="right") - 1
        return self.vectors.index_select(0, torch.as_tensor(rows, device=self.vectors.device))

    def backprop(self) -> None:
        assert self.vectors.grad is not None
        parts = self.vectors.grad.split(self.lengths)
        self.backprop_tok2vec([torch2xp(part, ops=self.ops) for part in parts])


def _require_upstream(tok2vec: Model, docs: list[Doc]) -> None:
    """Without its upstream a listener gives zeros, and the entities would be silently wrong."""
    names = {node.name for node in listeners(tok2vec)}
    for doc in filter(len, docs):
        if ("tok2vec-listener" in names and not doc.tensor.size) or (
            "transformer-listener" in names and doc._.trf_data is None
        ):
            raise InputError(
                "clinical_ner listens to a tok2vec or transformer component that has not run. "
                "Put that component before it in the pipeline, and keep it enabled."
            )
