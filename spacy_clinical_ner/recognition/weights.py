"""Weights as safetensors. Saving loses nothing, and loading runs no code."""

import json
from typing import Any

import safetensors.torch
import torch
from torch import nn

from .migration import upgrade_weights

_SCALES = ".scales"


def dump_weights(module: nn.Module, settings: dict[str, Any]) -> bytes:
    """The weights, and any ``settings`` that must stay with them.

    A tensor that ``round_rows`` has rounded takes one byte a number.
    """
    state = {}
    for name, tensor in module.state_dict().items():
        state[name] = tensor = tensor.cpu().contiguous()
        if tensor.ndim > 1 and tensor.is_floating_point() and tensor.any():
            steps, scales = _quantize(tensor)
            if torch.equal(steps * scales, tensor):
                state[name], state[name + _SCALES] = steps, scales
    return safetensors.torch.save(state, {"settings": json.dumps(settings)})


def read_settings(data: bytes) -> dict[str, Any] | None:
    """The settings that were saved with these weights. None in format 1, which had none."""
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return json.loads(header["__metadata__"]["settings"]) if "__metadata__" in header else None


def read_tensors(data: bytes, module: nn.Module) -> dict[str, torch.Tensor]:
    """Saved weights in floating point, under the names that ``module`` gives them."""
    state = safetensors.torch.load(data)
    if read_settings(data) is None:
        state = upgrade_weights(state, module.state_dict())
    for name in [name for name in state if name + _SCALES in state]:
        state[name] = state[name] * state.pop(name + _SCALES)
    return state


def round_rows(tensor: torch.Tensor) -> torch.Tensor:
    """The nearest tensor whose every row is bytes times one scale."""
    steps, scales = _quantize(tensor)
    return steps * scales


def _quantize(tensor: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # With a power of two as the scale, rounding a second time changes nothing.
    largest = tensor.abs().amax(dim=list(range(1, tensor.ndim)), keepdim=True).clamp(min=1e-12)
    scales = (largest / 127).log2().ceil().exp2()
    return (tensor / scales).round().to(torch.int8), scales
