"""Weights as safetensors. Saving loses nothing, and loading runs no code."""

import safetensors.torch
import torch
from torch import nn

_SCALES = ".scales"


def dump_weights(module: nn.Module) -> bytes:
    """A table that ``round_table`` has rounded takes one byte a number."""
    state = {}
    for name, tensor in module.state_dict().items():
        state[name] = tensor = tensor.cpu().contiguous()
        if name.endswith("table") and tensor.is_floating_point() and tensor.numel():
            steps, scales = _quantize(tensor)
            if torch.equal(steps * scales, tensor):
                state[name], state[name + _SCALES] = steps, scales
    return safetensors.torch.save(state)


def load_weights(module: nn.Module, data: bytes) -> None:
    state = safetensors.torch.load(data)
    for name in [name for name in state if name + _SCALES in state]:
        state[name] = state[name] * state.pop(name + _SCALES)
    module.load_state_dict(state)


def round_table(table: torch.Tensor) -> torch.Tensor:
    steps, scales = _quantize(table)
    return steps * scales


def _quantize(table: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # With a power of two as the scale, rounding a second time changes nothing.
    largest = table.abs().amax(dim=1, keepdim=True).clamp(min=1e-12)
    scales = (largest / 127).log2().ceil().exp2()
    return (table / scales).round().to(torch.int8), scales
