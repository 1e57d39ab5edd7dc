"""Laying the tokens of a batch out in rows for an encoder, and stitching its output."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from .encoder import Encoder


class Window(NamedTuple):
    """The tokens ``first:last`` are read, and the result is kept for ``keep_first:keep_last``."""

    first: int
    last: int
    keep_first: int
    keep_last: int


def cut_windows(first: int, last: int, *, size: int, margin: int) -> Iterator[Window]:
    """Cover the tokens with near-equal windows, keeping ``margin`` tokens clear of each cut."""
    inner = last - first - 2 * margin
    count = max(1, -(-inner // (size - 2 * margin)))
    cuts = [first, *(first + margin + inner * i // count for i in range(1, count)), last]
    for start, stop in pairwise(cuts):
        if start < stop:
            yield Window(max(first, start - margin), min(last, stop + margin), start, stop)


class Layout:
    """Where each token goes. No token's context depends on the other notes of the batch."""

    def __init__(
        self, bounds: np.ndarray, *, gap: int | None, window: int, device: torch.device
    ) -> None:
        grid, places = _windows(bounds, window) if gap is None else _one_row(bounds, gap)
        self.mask = torch.as_tensor(grid >= 0, device=device).unsqueeze(-1).float()
        self.sources = torch.as_tensor(np.maximum(grid, 0).ravel(), device=device)
        self.places = torch.as_tensor(places, device=device)

    def spread(self, x: torch.Tensor) -> torch.Tensor:
        """From ``(tokens, width)`` to ``(rows, length, width)``."""
        return x.index_select(0, self.sources).unflatten(0, self.mask.shape[:2])

    def stitch(self, rows: torch.Tensor) -> torch.Tensor:
        """From ``(rows, length, width)`` to ``(tokens, width)``."""
        return rows.flatten(0, 1).index_select(0, self.places)

    def encode(self, encoder: Encoder, x: torch.Tensor) -> torch.Tensor:
        return encoder(self.spread(x), self.mask)


def _one_row(bounds: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Convolutions need no windows: the notes lie end to end with padding between them."""
    tokens = np.arange(bounds[-1])
    places = tokens + gap * (bounds.searchsorted(tokens, side="right") - 1)
    grid = np.full((1, _round_up(int(places[-1]) + 1)), -1)
    grid[0, places] = tokens
    return grid, places


def _windows(bounds: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    windows = [
        window
        for first, last in pairwise(bounds.tolist())
        for window in cut_windows(first, last, size=size, margin=size // 8)
    ]
    first, last, keep_first, keep_last = np.array(windows).T[..., None]
    grid = first + np.arange(_round_up(int((last - first).max())))
    places = np.flatnonzero((keep_first <= grid) & (grid < keep_last))
    return np.where(grid < last, grid, -1), places


def _round_up(length: int) -> int:
    """oneDNN compiles a kernel for each new shape, so allow only 16 lengths per doubling."""
    step = max(8, 1 << max(0, length.bit_length() - 5))
    return -(-length // step) * step
