"""A spaCy tok2vec or listener as the embedder: its vectors, moved onto our tokens."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch

from ..core.errors import InputError
from ..formats.docs import token_offsets
from ..text.tokens import Tokens
from ..text.words import split_words


def listeners(model: Model) -> list[Model]:
    """The layers within ``model`` that take their vectors from an earlier component."""
    return [node for node in model.walk() if node.name.endswith("-listener")]


class Tok2VecVectors(NamedTuple):
    """Gives each of our tokens the tok2vec's row for the Doc token that it starts in."""

    tok2vec: Model
    by_character: bool
    device: torch.device

    def predict(self, docs: Sequence[Doc], tokens: Tokens) -> torch.Tensor:
        """The vectors: ``(tokens, width)``."""
        return self.forward(docs, tokens, is_train=False)[0]

    def own_docs(self, docs: Sequence[Doc]) -> list[Doc]:
        """A tok2vec of our own reads our words, whatever pipeline it is in. A listener cannot."""
        if listeners(self.tok2vec):
            return list(docs)
        return [Doc(d.vocab, *split_words(d.text, by_character=self.by_character)) for d in docs]

    def forward(
        self, docs: Sequence[Doc], tokens: Tokens, *, is_train: bool
    ) -> tuple[torch.Tensor, Callable[[], None]]:
        """The vectors, and a function that hands their gradient on once torch has found it."""
        docs, ops = self.own_docs(docs), self.tok2vec.ops
        if not is_train:
            _require_upstream(self.tok2vec, docs)
        by_doc, backprop_tok2vec = self.tok2vec(docs, is_train)
        joined: Any = ops.xp.concatenate([rows for rows in by_doc if len(rows)])
        vectors = xp2torch(joined, is_train, self.device)
        origins = zip(docs, tokens.origins, strict=True)
        starts = np.concatenate([origin + token_offsets(doc)[0] for doc, origin in origins])
        rows = starts.searchsorted(tokens.text_offsets(tokens.starts), side="right") - 1

        def backprop() -> None:
            assert vectors.grad is not None
            parts = vectors.grad.split([len(doc) for doc in docs])
            backprop_tok2vec([torch2xp(part, ops=ops) for part in parts])

        return vectors.index_select(0, torch.as_tensor(rows, device=vectors.device)), backprop


def _require_upstream(tok2vec: Model, docs: Sequence[Doc]) -> None:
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
