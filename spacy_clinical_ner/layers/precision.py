"""Mixed precision, where the processor makes it faster."""

from functools import cache

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 has float32's range, so gradients need no scaling."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # Other processors emulate it, some twenty times slower than float32.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
