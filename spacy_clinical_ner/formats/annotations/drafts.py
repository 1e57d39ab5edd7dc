"""What every reader yields: a note as its file states it, before any of it is trusted."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.records import Record

logger = logging.getLogger("spacy_clinical_ner")


class Mention(NamedTuple):
    """An entity in the file's own offsets. An empty label marks a stretch that is unknown."""

    start: int
    end: int
    label: str
    quote: str | None = None
    # What lies between the fragments of a discontinuous entity.
    gaps: tuple[tuple[int, int], ...] = ()


@dataclass(slots=True)
class Draft:
    """One annotator's copy of a note. Its ``mentions`` become the record's entities."""

    record: Record
    # None if the note was skipped, rejected or never annotated.
    mentions: list[Mention] | None = field(default_factory=list)
    # Copies of one note share a key.
    key: Hashable = None
    annotator: str = ""
    # The tool knows that someone went through this copy, even if it has no entities.
    submitted: bool = False
    # Only the mentions were judged, and not the text around them.
    partial: bool = False

    @classmethod
    def unannotated(cls, source: str) -> "Draft":
        return cls(Record("", "", source=source), None)


def name_places(places: Sequence[str], most: int = 3) -> str:
    """The first few distinct places, for a message."""
    distinct = list(dict.fromkeys(places))
    rest = [f"and {len(distinct) - most:,} more"] if len(distinct) > most else []
    return "; ".join([*distinct[:most], *rest])


def report(what: str, places: Sequence[str]) -> None:
    """Warn of something that happened once at each of ``places``, if there are any."""
    if places:
        logger.warning("%s: %s (%s)", what, f"{len(places):,}", name_places(places))
