"""The component's model: an embedder, an encoder and a head, fused into one torch module.

To Thinc it is a chain of two layers, ``embed`` and ``score``. Each returns its output and a
callback from that output's gradient to its input's, so adversarial training can run the second
one twice.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from ..core.errors import InputError
from ..layers.embedder import Projection
from ..layers.network import Inputs, Network
from ..layers.precision import mixed_precision
from ..layers.rows import DEFAULT_WINDOW, over_rows
from ..learning.tagging import Scores
from ..text.tokens import Tokens
from .bridge import TorchShim, shim_of
from .tok2vec import Tok2VecVectors


class Notes(NamedTuple):
    """A batch. Only a spaCy tok2vec looks at the Docs."""

    tokens: Tokens
    docs: Sequence[Doc]


class Embedded(NamedTuple):
    """A batch between the two layers."""

    vectors: torch.Tensor  # (tokens, members, width)
    inputs: Inputs


@registry.architectures("spacy_clinical_ner.Tagger.v1")
def tagger(
    embedder: Model,
    encoder: Model,
    head: Literal["crf", "softmax"] = "crf",
    members: int = 1,
    window: int = DEFAULT_WINDOW,
    adversarial: float = 0.0,
) -> Model[Notes, Scores]:
    """``embedder`` is one of ours, or any spaCy tok2vec or listener."""
    width = encoder.get_dim("nO")
    if members < 1 or window < 8:
        raise InputError("A tagger needs members of at least 1 and a window of at least 8.")
    fused = any(isinstance(shim, TorchShim) for shim in embedder.shims)
    if fused and embedder.get_dim("nO") != width:
        raise InputError(f"The embedder is {embedder.get_dim('nO')} wide and the encoder {width}.")
    build = partial(
        Network,
        shim_of(embedder).build if fused else partial(_project, embedder, width),
        shim_of(encoder).build,
        width=width,
        crf=head == "crf",
        members=members,
        window=window,
    )
    shim: Any = TorchShim(build)
    tok2vecs, attrs = [] if fused else [embedder], {"dropout_rate": 0.0}
    layers: list[Model] = [
        Model("embed", partial(_embed, shim), layers=tok2vecs, attrs=attrs),
        Model("score", partial(_score, shim), attrs=attrs),
    ]
    return Model(
        "tagger", _forward, layers=layers, shims=[shim], attrs={"adversarial": adversarial}
    )


def tok2vec_of(model: Model) -> Model | None:
    """A tagger's embedder, if that is a spaCy tok2vec or listener."""
    return next(iter(model.layers[0].layers), None)


def _project(tok2vec: Model, width: int, **settings: Any) -> Projection:
    return Projection(inputs=tok2vec.get_dim("nO"), width=width, **settings)


def _forward(model: Model, notes: Notes, is_train: bool) -> tuple[Scores, Callable]:
    embedded, backprop_embed = model.layers[0](notes, is_train)
    scores, backprop_score = model.layers[1](embedded, is_train)
    return scores, lambda d_scores: backprop_embed(backprop_score(d_scores))


def _embed(
    shim: TorchShim, model: Model, notes: Notes, is_train: bool
) -> tuple[Embedded, Callable]:
    network, given, backprop_tok2vec = shim.module, None, None
    with shim.running(model, is_train):
        for tok2vec in model.layers:
            source = Tok2VecVectors(tok2vec, network.rules.by_character, network.device)
            given, backprop_tok2vec = source.forward(notes.docs, notes.tokens, is_train=is_train)
        inputs = network.featurize(notes.tokens, given)
        vectors = network.embedder(*inputs.features)

    def backprop(d_vectors: torch.Tensor) -> None:
        vectors.backward(d_vectors)
        if backprop_tok2vec:
            backprop_tok2vec()

    return Embedded(vectors.detach(), inputs), backprop


def _score(
    shim: TorchShim, model: Model, embedded: Embedded, is_train: bool
) -> tuple[Scores, Callable]:
    network, (_, blocks, places) = shim.module, embedded.inputs
    vectors = embedded.vectors.detach().requires_grad_(is_train)

    def score_members(rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return torch.stack(network.score_members(rows, mask), dim=2)

    with shim.running(model, is_train):
        with mixed_precision(vectors.device):
            emissions = over_rows(score_members, vectors, blocks, places)
        by_group = zip(*(head.transitions for head in network.heads), strict=True)
        transitions = [torch.stack(members) for members in by_group]

    def backprop(d_scores: Scores) -> torch.Tensor | None:
        outputs, gradients = [emissions], [d_scores.emissions]
        if network.crf:
            outputs, gradients = outputs + transitions, gradients + d_scores.transitions
        torch.autograd.backward(outputs, gradients)
        return vectors.grad

    return Scores(emissions.detach(), [tensor.detach() for tensor in transitions]), backprop
