"""Our embedders and encoders as ordinary Thinc layers.

A tagger fuses their torch modules into one. On their own they fit wherever spaCy's do, such as in
``spacy.Tok2Vec.v2``.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from ..formats.docs import token_offsets
from ..layers.embedder import BuildEmbedder, Embedder, as_tensors
from ..layers.encoder import BuildEncoder
from ..layers.rows import DEFAULT_WINDOW, lay_out, over_rows
from ..text.rules import TextRules
from ..text.tokens import Tokens, tokenize
from .bridge import TorchShim, shim_of

EmbedderModel = Model[list[Doc], list[Floats2d]]
EncoderModel = Model[list[Floats2d], list[Floats2d]]


def encoder_model(name: str, build: BuildEncoder, width: int) -> EncoderModel:
    """A Thinc layer for the torch encoder that ``build()`` makes."""
    return _model(name, TorchShim(build), _encode, {"nI": width, "nO": width})


def embedder_model(name: str, build: BuildEmbedder, width: int) -> EmbedderModel:
    """A Thinc layer for the torch embedder that ``build(members=, rules=)`` makes."""
    return _model(name, TorchShim(build, _host_rules("xx")), _embed, {"nO": width})


def _model(name: str, shim: Any, forward: Callable, dims: dict[str, Any]) -> Model:
    return Model(name, forward, init=_init, shims=[shim], dims=dims, attrs={"dropout_rate": 0.0})


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    shim = shim_of(model)
    if shim.rules and X:
        shim.rules = _host_rules(X[0].lang_)
    shim.create()
    # spaCy shows a layer ten Docs at most, which say little of the training data.
    for layer in list(shim.module.modules()):
        if isinstance(layer, Embedder):
            layer.fit_while_training()


def _host_rules(lang: str) -> TextRules:
    """The Doc's tokens are given, so the rules that would change them are off."""
    rules = TextRules.for_language(lang)
    return replace(rules, skip_invisible=False, read_layout=False, whole_words=False)


def _host_tokens(docs: list[Doc], rules: TextRules) -> Tokens:
    """The Docs' own tokens, whitespace included."""
    tokens = tokenize([doc.text for doc in docs], rules)
    origins = zip(docs, tokens.origins, strict=True)
    tokens.starts, tokens.ends = np.hstack([at + np.array(token_offsets(d)) for d, at in origins])
    tokens.bounds = np.cumsum([0, *map(len, docs)])
    tokens.after_blank_line = np.zeros(len(tokens), bool)
    return tokens


def _embed(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    def run(shim: TorchShim) -> torch.Tensor:
        assert shim.rules
        features = shim.module.featurize(_host_tokens(docs, shim.rules))
        return shim.module(*as_tensors(features, shim.device))[:, 0]

    return _run(model, run, [len(doc) for doc in docs], None, is_train)


def _encode(
    model: Model, arrays: list[Floats2d], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    lengths = [len(array) for array in arrays]
    x = xp2torch(model.ops.flatten(arrays), is_train, shim_of(model).device)

    def run(shim: TorchShim) -> torch.Tensor:
        bounds = np.cumsum([0, *lengths])
        grid = lay_out(bounds, gap=shim.module.gap, window=DEFAULT_WINDOW, device=x.device)
        return over_rows(shim.module, x, *as_tensors(grid, x.device))

    return _run(model, run, lengths, x, is_train)


def _run(
    model: Model, run: Callable, lengths: list[int], x: torch.Tensor | None, is_train: bool
) -> tuple[list[Floats2d], Callable]:
    if not sum(lengths):
        return [model.ops.alloc2f(0, model.get_dim("nO")) for _ in lengths], lambda d_y: d_y
    shim = shim_of(model)
    with shim.running(model, is_train):
        y = run(shim)

    def split(tensor: torch.Tensor) -> list[Any]:
        return [torch2xp(part, ops=model.ops) for part in tensor.split(lengths)]

    def backprop(d_y: list[Floats2d]) -> list[Floats2d]:
        y.backward(xp2torch(model.ops.flatten(d_y), device=y.device))
        return [] if x is None or x.grad is None else split(x.grad)

    return split(y), backprop
