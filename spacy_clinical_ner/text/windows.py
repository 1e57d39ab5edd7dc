"""Cutting notes into windows, and laying tokens out in the rows that an encoder reads."""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel

# Another block of rows costs a recurrent layer about as much as this many more rows would.
_ROWS_PER_BLOCK = 12


@kernel
def cut_windows(bounds: np.ndarray, size: int, margin: int) -> np.ndarray:
    """Cover each note with near-equal windows that overlap by ``margin`` on each side of a cut.

    Returns ``(4, windows)``: a window reads the tokens ``first:last``, and its result is kept for
    ``keep_first:keep_last``.
    """
    stride = size - 2 * margin
    windows, count = np.empty((4, len(bounds) + bounds[-1] // stride), np.int64), 0
    for note in range(len(bounds) - 1):
        first, last = bounds[note], bounds[note + 1]
        inner = last - first - 2 * margin
        parts, start = max(1, -(-inner // stride)), first
        for part in range(1, parts + 1):
            stop = last if part == parts else first + margin + inner * part // parts
            if start < stop:
                windows[0, count] = max(first, start - margin)
                windows[1, count] = min(last, stop + margin)
                windows[2, count], windows[3, count] = start, stop
                count += 1
            start = stop
    return windows[:, :count]


class Grid(NamedTuple):
    """Where each token goes. No token's context depends on the other notes of the batch."""

    # Each is (rows, length), and holds the number of a token, or -1 for padding.
    blocks: list[np.ndarray]
    # (tokens,) which cell gives each token its result, counting through all the blocks.
    places: np.ndarray


def one_row(bounds: np.ndarray, gap: int) -> Grid:
    """For convolutions, which need no windows: the notes end to end, ``gap`` cells apart."""
    row, places = _one_row(bounds, gap)
    return Grid([row], places)


def window_rows(bounds: np.ndarray, size: int, *, by_length: bool) -> Grid:
    """A window on each row. With ``by_length``, short rows get a block of their own."""
    windows = cut_windows(bounds, size, size // 8)
    windows = windows[:, np.argsort(windows[0] - windows[1], kind="stable")]
    cuts = _cut_by_length(windows[1] - windows[0]) if by_length else []
    blocks, places, cells = [], np.empty(bounds[-1], np.int64), 0
    for first, last, keep_first, keep_last in np.split(windows[..., None], cuts, axis=1):
        block = first + np.arange(_round_up((last - first).max()))
        kept = np.flatnonzero((keep_first <= block) & (block < keep_last))
        places[block.ravel()[kept]] = cells + kept
        blocks.append(np.where(block < last, block, -1))
        cells += block.size
    return Grid(blocks, places)


def _cut_by_length(lengths: np.ndarray) -> list[int]:
    """Where to start new blocks among rows that come longest first, to save the most padding."""
    saved = (lengths[0] - lengths) * np.arange(len(lengths), 0, -1) - _ROWS_PER_BLOCK * lengths
    cut = int(saved.argmax())
    if saved[cut] <= 0:
        return []
    later = (cut + other for other in _cut_by_length(lengths[cut:]))
    return [*_cut_by_length(lengths[:cut]), cut, *later]


@kernel
def _one_row(bounds: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    row = np.full((1, _round_up(bounds[-1] + gap * (len(bounds) - 2))), -1)
    places = np.empty(bounds[-1], np.int64)
    for note in range(len(bounds) - 1):
        for token in range(bounds[note], bounds[note + 1]):
            places[token] = token + gap * note
            row[0, places[token]] = token
    return row, places


@kernel
def _round_up(length: int) -> int:
    """oneDNN compiles a kernel for each new shape, so allow only 16 lengths per doubling."""
    step = 8
    while step * 32 <= length:
        step *= 2
    return -(-length // step) * step
