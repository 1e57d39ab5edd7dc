"""Our embedders and encoders as ordinary Thinc layers.

A tagger fuses their torch modules into one. On their own they fit wherever spaCy's do, such as in
``spacy.Tok2Vec.v2``.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from thinc.util import get_torch_default_device

from ..formats.docs import token_offsets
from ..layers.embedder import BuildEmbedder, fit_embedders
from ..layers.encoder import BuildEncoder
from ..layers.windows import Layout
from ..text.tokens import Tokens, tokenize
from .bridge import TorchShim, shim_of

EmbedderModel = Model[list[Doc], list[Floats2d]]
EncoderModel = Model[list[Floats2d], list[Floats2d]]
DEFAULT_WINDOW = 160


def encoder_model(name: str, build: BuildEncoder, width: int) -> EncoderModel:
    return _model(name, build, _encode, dims={"nI": width, "nO": width})


def embedder_model(name: str, build: BuildEmbedder, width: int, **settings: Any) -> EmbedderModel:
    alone = partial(build, members=1, by_character=False)
    return _model(name, alone, _embed, dims={"nO": width}, **settings)


def _model(name: str, build: Callable, forward: Callable, **settings: Any) -> Model:
    shims: list[Any] = [TorchShim(build)]
    return Model(name, forward, init=_init, shims=shims, attrs={"dropout_rate": 0.0}, **settings)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    shim = shim_of(model)
    shim.create()
    if X and isinstance(X[0], Doc):
        fit_embedders(shim.module, lambda: [_host_tokens(X)])


def _host_tokens(docs: list[Doc]) -> Tokens:
    """The Docs' own tokens, whitespace included."""
    ours = tokenize([doc.text for doc in docs], by_character=False)
    starts, ends = np.hstack(
        [
            origin + np.array(token_offsets(doc))
            for doc, origin in zip(docs, ours.origins, strict=True)
        ]
    )
    bounds = np.cumsum([0, *map(len, docs)])
    return replace(ours, starts=starts, ends=ends, bounds=bounds)


def _embed(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    def run(module: Any) -> torch.Tensor:
        return module(_host_tokens(docs), None)[:, 0]

    return _run(model, run, [len(doc) for doc in docs], None, is_train)


def _encode(
    model: Model, arrays: list[Floats2d], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    lengths = [len(array) for array in arrays]
    x = xp2torch(model.ops.flatten(arrays), is_train, get_torch_default_device())

    def run(module: Any) -> torch.Tensor:
        bounds = np.cumsum([0, *lengths])
        layout = Layout(bounds, gap=module.gap, window=DEFAULT_WINDOW, device=x.device)
        return layout.stitch(layout.encode(module, x))

    return _run(model, run, lengths, x, is_train)


def _run(
    model: Model, run: Callable, lengths: list[int], x: torch.Tensor | None, is_train: bool
) -> tuple[list[Floats2d], Callable]:
    if not sum(lengths):
        return [model.ops.alloc2f(0, model.get_dim("nO")) for _ in lengths], lambda d_y: d_y
    shim = shim_of(model)
    mode = shim.training(model.attrs["dropout_rate"]) if is_train else nullcontext()
    with mode, torch.set_grad_enabled(is_train):
        y = run(shim.module)

    def split(tensor: torch.Tensor) -> list[Any]:
        return [torch2xp(part, ops=model.ops) for part in tensor.split(lengths)]

    def backprop(d_y: list[Floats2d]) -> list[Floats2d]:
        y.backward(xp2torch(model.ops.flatten(d_y), device=y.device))
        return [] if x is None or x.grad is None else split(x.grad)

    return split(y), backprop
