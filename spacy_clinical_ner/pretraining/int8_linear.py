"""Running a teacher's linear layers in 8 bits, which on a CPU is faster than even bfloat16.

Unlike a recognizer's, the inputs' scale is taken from each batch. That adds a little noise, which
a student averages away.
"""

import torch
from torch import nn

from ..recognition.int8 import quantize_weights
from ..recognition.onnx_graph import Graph, open_session


class Int8Linear(nn.Module):
    """What ``linear`` computes, in ONNX Runtime and without gradients."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        graph, bias = Graph(), "" if linear.bias is None else linear.bias.detach().numpy()
        operands = (
            graph.add_input("x", "float32"),
            *quantize_weights(linear.weight.detach().numpy()),
        )
        output = graph.add("DynamicQuantizeMatMul", *operands, "", bias, domain="com.microsoft")
        self.session = open_session(graph.to_bytes(output), threads=torch.get_num_threads())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self.session.run(None, {"x": x.float().contiguous().numpy()})[0])


def use_int8(module: nn.Module) -> None:
    """Replace every linear layer within the module."""
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, Int8Linear(child))
