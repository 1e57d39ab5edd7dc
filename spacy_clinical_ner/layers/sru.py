"""The simple recurrent unit (Lei et al. 2018)."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ..core.jit import kernel
from .convolution import Conv


class SRU(nn.Module):
    """One direction, from ``(rows, length, inputs)`` to ``(rows, length, width)``::

        f = sigmoid(Wf x + vf * c_prev + bf)    c = f * c_prev + (1 - f) * (W x)
        r = sigmoid(Wr x + vr * c_prev + br)    h = r * c + (1 - r) * x

    The last term takes the ``width`` features of ``x`` from ``skip_from`` on. Only ``c`` is a
    recurrence. It runs in Numba, at one transfer per batch when the rest is on a GPU.
    """

    def __init__(self, inputs: int, width: int, *, skip_from: int = 0) -> None:
        super().__init__()
        self.skip = slice(skip_from, skip_from + width)
        self.candidate = Conv(inputs, width)
        self.candidate.register_parameter("bias", None)
        self.forget = Conv(inputs, width)
        self.reset = Conv(inputs, width)
        self.forget_peephole = nn.Parameter(torch.empty(width).uniform_(-0.5, 0.5))
        self.reset_peephole = nn.Parameter(torch.empty(width).uniform_(-0.5, 0.5))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return every ``h`` and the last ``c``, as torch's recurrent layers do."""
        inputs = self.candidate(x), self.forget(x), self.forget_peephole
        cells = _Cells.apply(*(part.float().cpu().contiguous() for part in inputs)).to(x.device)
        reset = (self.reset(x) + self.reset_peephole * cells[:, :-1]).sigmoid()
        skip = x[..., self.skip]
        return skip + reset * (cells[:, 1:] - skip), cells[:, -1]


class _Cells(torch.autograd.Function):
    """Every ``c``, the initial zeros first: ``(rows, length + 1, width)``."""

    @staticmethod
    def forward(ctx: Any, *inputs: torch.Tensor) -> torch.Tensor:
        candidates, forgets, peephole = (part.detach().numpy() for part in inputs)
        cells, gates = _recur(candidates, forgets, peephole)
        ctx.arrays = candidates, gates, peephole, cells
        return torch.from_numpy(cells)

    @staticmethod
    def backward(ctx: Any, *d_cells: torch.Tensor) -> tuple[torch.Tensor, ...]:
        gradients = _recur_backward(d_cells[0].contiguous().numpy(), *ctx.arrays)
        return tuple(torch.from_numpy(gradient) for gradient in gradients)


@kernel
def _recur(
    candidates: np.ndarray, forgets: np.ndarray, peephole: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, length, width = candidates.shape
    cells, gates = np.zeros((rows, length + 1, width), np.float32), np.empty_like(forgets)
    one = np.float32(1.0)
    for row in range(rows):
        for t in range(length):
            for k in range(width):
                previous = cells[row, t, k]
                gate = one / (one + np.exp(-forgets[row, t, k] - peephole[k] * previous))
                gates[row, t, k] = gate
                cells[row, t + 1, k] = gate * previous + (one - gate) * candidates[row, t, k]
    return cells, gates


@kernel
def _recur_backward(
    d_cells: np.ndarray,
    candidates: np.ndarray,
    gates: np.ndarray,
    peephole: np.ndarray,
    cells: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, length, width = candidates.shape
    d_candidates, d_forgets = np.empty_like(candidates), np.empty_like(candidates)
    d_peephole, one = np.zeros_like(peephole), np.float32(1.0)
    for row in range(rows):
        carried = np.zeros_like(peephole)
        for t in range(length - 1, -1, -1):
            for k in range(width):
                d_cell = carried[k] + d_cells[row, t + 1, k]
                gate, previous = gates[row, t, k], cells[row, t, k]
                d_forget = d_cell * (previous - candidates[row, t, k]) * gate * (one - gate)
                d_candidates[row, t, k] = d_cell * (one - gate)
                d_forgets[row, t, k] = d_forget
                d_peephole[k] += d_forget * previous
                carried[k] = d_cell * gate + d_forget * peephole[k]
    return d_candidates, d_forgets, d_peephole
