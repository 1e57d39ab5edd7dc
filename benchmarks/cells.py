"""The time of a training pass through each recurrent cell, at the same width."""

import timeit
from typing import get_args

import torch

from spacy_clinical_ner.layers.recurrent import Bidirectional, Cell


def time_cells(rows: int = 24, length: int = 64, width: int = 128) -> dict[str, float]:
    torch.set_num_threads(1)
    x, mask = torch.randn(rows, length, width, requires_grad=True), torch.ones(rows, length, 1)

    def seconds(layer: Bidirectional) -> float:
        return min(timeit.repeat(lambda: layer(x, mask).sum().backward(), number=5, repeat=10)) / 5

    return {cell: seconds(Bidirectional(width=width, cell=cell)) for cell in get_args(Cell)}
