"""Deriving an 8-bit ONNX graph from a network's encoders and heads.

Their torch code is run on symbols, and each operation adds to the graph, so no layer is written
twice. (torch.fx would do that by patching every module in the process, which threads may notice.)

A convolution becomes a product of integer matrices. That needs fixed scales, or a note would
depend on its batch. They follow from the weights alone where a convolution reads a norm's output,
whose size is known. A network with any other convolution or operation is not translated.
"""

from dataclasses import dataclass, field, replace
from functools import partialmethod
from typing import Any, cast

import numpy as np
import torch
from torch.nn import functional as F

from ..layers.convolution import Conv
from ..layers.network import Network
from .onnx_graph import Graph

# A normalised value is clipped at this many standard deviations.
_CLIP = 6.0
# Without VNNI, a processor adds two products in 16 bits. Weights of 7 bits cannot overflow that.
_LARGEST_WEIGHT, _LARGEST_INPUT, _ZERO = 63, 127, 128
_MASK = object()


class NotTranslatable(Exception):
    """The network does something that has no 8-bit form here."""


def translate(network: Network) -> tuple[bytes, list[np.ndarray]]:
    """The graph of ``network.score_rows``, and its stencils.

    The graph takes ``(tokens, members, width)`` vectors with no padding, and for each stencil the
    ``(tokens, len(stencil))`` numbers of the tokens at those distances, with -1 for a zero.
    """
    trace = _Trace()
    vectors = _Symbol(trace, trace.graph.add_input("vectors", "float32"))
    try:
        scores: Any = network.score_rows(cast(Any, vectors), cast(Any, _MASK))
        return trace.graph.to_bytes(scores.name), list(map(np.array, trace.stencils))
    except Exception as error:  # A layer that wants more of a tensor may fail in any way.
        raise NotTranslatable from error


@dataclass
class _Trace:
    graph: Graph = field(default_factory=Graph)
    # The name of the input that has the neighbours at each stencil's distances.
    stencils: dict[tuple[int, ...], str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Symbol:
    """Stands for a tensor, and is a value of the graph."""

    trace: _Trace
    name: str

    def _apply(self, kind: str, *others: Any) -> _Symbol:
        operands = (x.name if isinstance(x, _Symbol) else np.float32(x) for x in others)
        return _Symbol(self.trace, self.trace.graph.add(kind, self.name, *operands))

    __add__ = partialmethod(_apply, "Add")
    __sub__ = partialmethod(_apply, "Sub")
    __mul__ = partialmethod(_apply, "Mul")
    __truediv__ = partialmethod(_apply, "Div")
    relu = relu_ = partialmethod(_apply, "Relu")
    sigmoid = partialmethod(_apply, "Sigmoid")
    tanh = partialmethod(_apply, "Tanh")

    def select(self, axis: int, member: int) -> _Symbol:
        if (self.name, axis) != ("vectors", 2):
            raise NotTranslatable
        return _Symbol(
            self.trace, self.trace.graph.add("Gather", self.name, np.int64(member), axis=1)
        )

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, arguments: Any, settings: Any = None) -> Any:
        if function not in (F.layer_norm, F.rms_norm):
            raise NotTranslatable
        gain, shift = _array(settings["weight"]), settings.get("bias")
        shift = np.zeros_like(gain) if shift is None else _array(shift)
        return _Normalized(arguments[0], function is F.layer_norm, gain, shift, settings["eps"])


@dataclass(frozen=True)
class _Normalized:
    """A norm's output. Each convolution that reads it computes it, in its own scale."""

    source: _Symbol
    centred: bool
    gain: np.ndarray
    shift: np.ndarray
    epsilon: float
    masked: bool = False

    def __mul__(self, mask: Any) -> _Normalized:
        if mask is not _MASK:
            raise NotTranslatable
        return replace(self, masked=True)

    mul_ = __mul__

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, arguments: Any, settings: Any = None) -> Any:
        if function is not Conv.forward:
            raise NotTranslatable
        return _convolve(*arguments)


def _convolve(conv: Conv, x: _Normalized) -> _Symbol:
    trace, one, zero = x.source.trace, np.float32(1), np.uint8(_ZERO)
    add = trace.graph.add
    # Each feature gets its own step, which the norm divides by and the weights multiply by.
    steps = (_CLIP * np.abs(x.gain) + np.abs(x.shift) + 1e-12) / _LARGEST_INPUT
    kind = "LayerNormalization" if x.centred else "SimplifiedLayerNormalization"
    affine = [x.gain / steps, x.shift / steps] if x.centred else [x.gain / steps]
    inputs = add(
        "QuantizeLinear", add(kind, x.source.name, *affine, epsilon=float(x.epsilon)), one, zero
    )
    if conv.reach:
        if not x.masked:
            raise NotTranslatable
        stencil = tuple(range(-conv.reach, conv.reach + 1, conv.dilation))
        if stencil not in trace.stencils:
            trace.stencils[stencil] = trace.graph.add_input(f"at{stencil}", "int32")
        with_zeros = add("Concat", inputs, np.full((1, len(steps)), zero), axis=0)
        inputs = add("Flatten", add("Gather", with_zeros, trace.stencils[stencil]))
    integers, scales = quantize_weights(_array(conv.weight) * steps)
    operands = (
        inputs,
        integers,
        one,
        scales,
        zero,
        "",
        "" if conv.bias is None else _array(conv.bias),
    )
    return _Symbol(trace, add("MatMulIntegerToFloat", *operands, domain="com.microsoft"))


def quantize_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From ``(outputs, ...)`` to integers of ``(inputs, outputs)``, and each output's scale."""
    matrix = weights.reshape(len(weights), -1).T
    scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT + np.float32(1e-20)
    return (matrix / scales).round().astype(np.int8), scales


def _array(parameter: torch.Tensor) -> np.ndarray:
    return parameter.detach().numpy()
