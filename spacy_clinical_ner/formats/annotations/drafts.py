"""What every reader yields: a note as its file states it, before any of it is trusted."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.records import Record

# The label of a region that an annotator marked and did not label.
NO_LABEL = "(none)"

SECOND_VALUES = "Second values of an entity's attribute or code, which were left out"
RELATIONS = "Relations, comments and other annotations, which are not read"

# One word with a digit, as in 8140/3/H, C50.9 or UMLS:C0004057, but not "check2".
_CODE = re.compile(r"(?![A-Z]?[a-z]{3})(?=.*\d)[A-Za-z\d][\w./:|+*-]{0,39}", re.ASCII)


class Mention(NamedTuple):
    """An entity in the file's own offsets. An empty label marks a stretch that is unknown."""

    start: int
    end: int
    label: str
    quote: str | None = None
    # What lies between the fragments of a discontinuous entity.
    gaps: tuple[tuple[int, int], ...] = ()
    score: float | None = None
    attributes: dict[str, str] | None = None
    code: str | None = None
    term: str | None = None
    code_score: float | None = None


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
    # The kind of each thing in the file for which a record has no place, such as RELATIONS.
    unread: list[str] = field(default_factory=list)

    @classmethod
    def unannotated(cls, source: str) -> Draft:
        """A note that is left out, and counted."""
        return cls(Record("", "", source=source), None)


def with_details(
    mention: Mention, details: Iterable[tuple[str | None, str]], unread: list[str]
) -> Mention:
    """Add attributes by name, and a code under None. The first value of each is the one kept."""
    values: dict[str | None, str] = {}
    for name, value in details:
        if values.setdefault(name, value) != value:
            unread.append(SECOND_VALUES)
    if not values:
        return mention
    attributes = {name: value for name, value in values.items() if name is not None}
    return mention._replace(attributes=attributes, code=values.get(None))


def is_code(comment: str) -> bool:
    """Whether a comment on an entity holds a code and nothing else."""
    return bool(_CODE.fullmatch(comment))
