"""Batches whose memory does not depend on how long the notes are."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Note = TypeVar("Note", bound=Sized)
LONGEST_BATCH = 50_000  # In a Doc's tokens or a text's characters.


def bounded_batches(notes: Iterable[Note], most: int) -> Iterator[list[Note]]:
    batch: list[Note] = []
    length = 0
    for note in notes:
        batch.append(note)
        length += len(note)
        if length >= LONGEST_BATCH or len(batch) >= most:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
