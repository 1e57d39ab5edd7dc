"""Running a layer over the rows that ``text.windows`` lays tokens out in."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from ..text.windows import Grid, one_row, window_rows

DEFAULT_WINDOW = 160


def lay_out(bounds: np.ndarray, *, gap: int | None, window: int, device: torch.device) -> Grid:
    """The grid for an encoder with this ``gap``."""
    if gap is not None:
        return one_row(bounds, gap)
    # A GPU has room for padding, and pays for each further block.
    return window_rows(bounds, window, by_length=device.type == "cpu")


def over_rows(
    layer: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    x: torch.Tensor,
    blocks: Sequence[torch.Tensor],
    places: torch.Tensor,
) -> torch.Tensor:
    """Spread ``(tokens, ...)`` over a grid's blocks, call ``layer(rows, mask)`` on each, and take
    every token's result back."""
    outputs = []
    for block in blocks:
        rows = x.index_select(0, block.clamp(min=0).flatten()).unflatten(0, block.shape)
        outputs.append(layer(rows, (block >= 0).unsqueeze(-1).float()).flatten(0, 1))
    return (outputs[0] if len(outputs) == 1 else torch.cat(outputs)).index_select(0, places)
