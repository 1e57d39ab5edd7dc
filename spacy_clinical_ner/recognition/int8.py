"""Deriving an 8-bit ONNX graph from a network's encoders and heads.

The torch code is traced, and each operation translated, so no layer is written twice. A
convolution becomes a product of integer matrices. That needs fixed scales, or a note would depend
on its batch. They follow from the weights alone where a convolution reads a layer norm's output,
whose size is known. A network with any other convolution or operation is not translated.
"""

import operator
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import fx, nn

from ..layers.convolution import Conv
from ..layers.dropout import Dropout
from ..layers.network import Network

# A normalised value is clipped at this many standard deviations.
_CLIP = 6.0
# Without VNNI, a processor adds two products in 16 bits. Weights of 7 bits cannot overflow that.
_LARGEST_WEIGHT, _LARGEST_INPUT, _ZERO = 63, 127, 128
_ELEMENTWISE: dict[Any, str] = {
    operator.add: "Add",
    operator.sub: "Sub",
    operator.mul: "Mul",
    operator.truediv: "Div",
    "mul_": "Mul",
    "relu": "Relu",
    "relu_": "Relu",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
}
_MASK = object()


class NotTranslatable(Exception):
    """The network does something that has no 8-bit form here."""


class _Normalized(NamedTuple):
    """A layer norm's output. Each convolution that reads it computes it, in its own scale."""

    source: str
    norm: Any
    masked: bool = False


def translate(network: Network) -> tuple[bytes, list[np.ndarray]]:
    """The graph of ``network.score_rows``, and its stencils.

    The graph takes ``(tokens, members, width)`` vectors with no padding, and for each stencil the
    ``(tokens, len(stencil))`` numbers of the tokens at those distances, with -1 for a zero.
    """
    tracer, graph = _Tracer(), _Graph()
    try:
        traced = tracer.trace(network)
    except (fx.proxy.TraceError, TypeError, RuntimeError) as error:
        raise NotTranslatable from error
    values: dict[fx.Node, Any] = dict(zip(traced.nodes, ("vectors", _MASK), strict=False))
    *steps, output = list(traced.nodes)[2:]
    for node in steps:
        arguments = [values[a] if isinstance(a, fx.Node) else a for a in node.args]
        if node.kwargs or node.op == "get_attr":
            raise NotTranslatable
        if node.op == "call_module":
            values[node] = graph.layer(network.get_submodule(str(node.target)), *arguments)
        else:
            values[node] = graph.operation(node.target, arguments)
    return graph.finish(values[output.all_input_nodes[0]]), list(map(np.array, graph.stencils))


class _Tracer(fx.Tracer):
    traced_func_name = "score_rows"

    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, Conv | Dropout) or super().is_leaf_module(module, name)


class _Graph:
    """Collects ONNX nodes. A value is the name of a node's output."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.stencils: dict[tuple[int, ...], str] = {}

    def layer(self, layer: nn.Module, x: Any) -> Any:
        if isinstance(layer, Dropout):
            return x
        if isinstance(layer, nn.LayerNorm | nn.RMSNorm) and isinstance(x, str):
            return _Normalized(x, layer)
        if isinstance(layer, Conv) and isinstance(x, _Normalized):
            return self._convolve(layer, x)
        raise NotTranslatable

    def operation(self, target: Any, arguments: list[Any]) -> Any:
        name = _ELEMENTWISE.get(target)
        match arguments:
            case ["vectors", 2, int(member)] if target == "select":
                return self._add("Gather", "vectors", np.int64(member), axis=1)
            case [_Normalized() as x, mask] if name == "Mul" and mask is _MASK:
                return x._replace(masked=True)
        if name and all(isinstance(argument, str | int | float) for argument in arguments):
            return self._add(name, *(a if isinstance(a, str) else np.float32(a) for a in arguments))
        raise NotTranslatable

    def finish(self, output: str) -> bytes:
        declare = helper.make_tensor_value_info
        inputs = [declare("vectors", TensorProto.FLOAT, None)]
        inputs += [declare(name, TensorProto.INT32, None) for name in self.stencils.values()]
        outputs = [declare(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "network", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def _convolve(self, conv: Conv, x: _Normalized) -> str:
        centred = isinstance(x.norm, nn.LayerNorm)
        gain = _array(x.norm.weight)
        shift = _array(x.norm.bias) if centred else np.zeros_like(gain)
        weights = _array(conv.weight)[:, 0]  # (outputs, size, inputs)
        # Each feature gets its own step, which the norm divides by and the weights multiply by.
        steps = (_CLIP * np.abs(gain) + np.abs(shift) + 1e-12) / _LARGEST_INPUT
        kind = "LayerNormalization" if centred else "SimplifiedLayerNormalization"
        affine = [gain / steps, shift / steps] if centred else [gain / steps]
        scaled = self._add(kind, x.source, *affine, epsilon=x.norm.eps)
        one, zero = np.float32(1), np.uint8(_ZERO)
        inputs = self._add("QuantizeLinear", scaled, one, zero)
        if conv.reach:
            if not x.masked:
                raise NotTranslatable
            stencil = tuple(range(-conv.reach, conv.reach + 1, conv.dilation))
            neighbours = self.stencils.setdefault(stencil, f"neighbours{len(self.stencils)}")
            padded = self._add("Concat", inputs, np.full((1, len(steps)), zero), axis=0)
            inputs = self._add("Flatten", self._add("Gather", padded, neighbours))
        matrix = (weights * steps).reshape(len(weights), -1).T
        scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT + np.float32(1e-20)
        integers = (matrix / scales).round().astype(np.int8)
        bias = "" if conv.bias is None else _array(conv.bias)
        operands = inputs, integers, one, scales, zero, "", bias
        return self._add("MatMulIntegerToFloat", *operands, domain="com.microsoft")

    def _add(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _array(parameter: torch.Tensor) -> np.ndarray:
    return parameter.detach().numpy()
