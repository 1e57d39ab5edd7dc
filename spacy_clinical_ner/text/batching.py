"""Batches whose memory does not depend on how long their items are."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any


def batched[Item](
    items: Iterable[Item],
    *,
    size: int,
    most: float = math.inf,
    length: Callable[[Any], int] = len,
) -> Iterator[list[Item]]:
    """Close a batch once its items' lengths add up to ``size``, or it has ``most`` items."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += length(item)
        if total >= size or len(batch) >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
