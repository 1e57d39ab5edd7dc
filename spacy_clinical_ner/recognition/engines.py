"""What runs a network when it predicts: torch, or ONNX Runtime in 8-bit integers."""

from contextlib import suppress
from typing import Protocol

import numpy as np
import torch

from ..core.jit import kernel
from ..layers.embedder import as_tensors
from ..layers.network import Network
from ..text.tokens import Tokens
from .int8 import NotTranslatable, translate
from .onnx_graph import open_session


class Engine(Protocol):
    """Gives ``(tokens, scores)`` emissions. ``vectors`` is as for ``Network.featurize``."""

    # How many tokens to give it at a time.
    batch_tokens: int

    def __call__(self, tokens: Tokens, vectors: torch.Tensor | None) -> np.ndarray: ...


def choose_engine(network: Network, *, int8: bool) -> Engine:
    """The fastest engine that can run this network where its weights are."""
    if int8 and network.device.type == "cpu" and network.gap is not None:
        with suppress(NotTranslatable):
            return Int8Engine(network, *translate(network))
    return TorchEngine(network)


class TorchEngine:
    """The network as it is."""

    def __init__(self, network: Network) -> None:
        self.network = network
        # A CPU is fastest while a batch fits its cache, and a GPU when it is full.
        self.batch_tokens = 2_048 if network.device.type == "cpu" else 32_768

    @torch.inference_mode()
    def __call__(self, tokens: Tokens, vectors: torch.Tensor | None) -> np.ndarray:
        return self.network(*self.network.featurize(tokens, vectors)).float().cpu().numpy()


class Int8Engine:
    """The embedder in torch, and all after it as the graph that ``int8.translate`` gives."""

    batch_tokens = 1_024

    def __init__(self, network: Network, graph: bytes, stencils: list[np.ndarray]) -> None:
        self.embedder, self.device, self.stencils = network.embedder, network.device, stencils
        # A batch is too small to share among threads, and one thread is safe across a fork.
        self.session = open_session(graph, threads=1)
        self.input_names = [node.name for node in self.session.get_inputs()]

    @torch.inference_mode()
    def __call__(self, tokens: Tokens, vectors: torch.Tensor | None) -> np.ndarray:
        features = self.embedder.featurize(tokens) if vectors is None else (vectors,)
        embedded = self.embedder.forward(*as_tensors(features, self.device)).numpy()
        inputs = embedded, *(_neighbours(tokens.bounds, stencil) for stencil in self.stencils)
        return self.session.run(None, dict(zip(self.input_names, inputs, strict=True)))[0]


@kernel
def _neighbours(bounds: np.ndarray, stencil: np.ndarray) -> np.ndarray:
    """For each token, the tokens at the stencil's distances from it, or -1 beyond its note."""
    neighbours = np.empty((bounds[-1], len(stencil)), np.int32)
    for note in range(len(bounds) - 1):
        first, last = bounds[note], bounds[note + 1]
        for column in range(len(stencil)):
            for token in range(first, last):
                other = token + stencil[column]
                neighbours[token, column] = other if first <= other < last else -1
    return neighbours
