"""A note and its entities, as character offsets into the untouched text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

MAX_NOTE_LENGTH = 5_000_000
MAX_NESTING = 3

# An entity's start, end and label.
Place = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Entity:
    """``text[start:end]``, in code points. Entities sort by their offsets, then by label."""

    start: int
    end: int
    label: str
    # The model's confidence. Only predictions have one.
    score: float | None = None
    # Names and values, such as {"assertion": "negated"}.
    attributes: dict[str, str] = field(default_factory=dict, hash=False)
    # In some terminology, such as "8140/3".
    code: str | None = None
    # A predicted code comes with the term that the code list has for it, and with a confidence.
    term: str | None = None
    code_score: float | None = None

    @property
    def offsets(self) -> tuple[int, int]:
        """The start and the end."""
        return self.start, self.end

    @property
    def key(self) -> Place:
        """What a strict score compares: the start, the end and the label."""
        return self.start, self.end, self.label

    def with_attributes(self, attributes: dict[str, str]) -> Entity:
        """As ``dataclasses.replace`` would give, in a third of its time."""
        return Entity(
            self.start,
            self.end,
            self.label,
            self.score,
            attributes,
            self.code,
            self.term,
            self.code_score,
        )

    def with_code(self, code: str, term: str | None, code_score: float) -> Entity:
        """The same for a predicted code."""
        return Entity(
            self.start, self.end, self.label, self.score, self.attributes, code, term, code_score
        )

    def __lt__(self, other: Entity) -> bool:
        return self.key < other.key


class Unusable(NamedTuple):
    """A gold entity that cannot be learnt. Scores count it as missed.

    Its offsets are the file's and may lie outside the text. ``reason`` never quotes the note.
    """

    start: int
    end: int
    label: str
    reason: str


@dataclass(slots=True)
class Record:
    """One note. ``entities`` keep the file's boundaries, edge whitespace included."""

    id: str | int
    text: str
    entities: list[Entity] = field(default_factory=list)
    unusable: list[Unusable] = field(default_factory=list)
    # Stretches that nobody judged: they are neither an entity nor "no entity".
    unknown: list[tuple[int, int]] = field(default_factory=list)
    # The file's other fields, such as a patient's id.
    meta: dict[str, Any] = field(default_factory=dict)
    # Where the note was read, for messages: "notes.jsonl, line 3".
    source: str = field(default="", compare=False)
    # The labels that the annotator looked for. Any other is unknown in this note, and not absent.
    # None if the file does not say.
    looked_for: frozenset[str] | None = None

    @property
    def is_predicted(self) -> bool:
        """Whether a model annotated the note, which its entities' scores give away."""
        return any(entity.score is not None for entity in self.entities)

    def looked_for_label(self, label: str) -> bool:
        """Whether the note would have this label's entities, if its text held any."""
        return self.looked_for is None or label in self.looked_for

    def trimmed(self) -> Record:
        """The same note, without the whitespace at its entities' edges."""
        entities = []
        for entity in self.entities:
            quote = self.text[entity.start : entity.end]
            if quote.strip() not in (quote, ""):
                start = entity.end - len(quote.lstrip())
                entity = replace(entity, start=start, end=start + len(quote.strip()))
            entities.append(entity)
        return replace(self, entities=entities)

    @property
    def doubtful(self) -> list[tuple[int, int]]:
        """The stretches that training must not take for "no entity"."""
        return [*self.unknown, *((entity.start, entity.end) for entity in self.unusable)]


def fingerprint(text: str) -> int:
    """A 63-bit hash that is the same for copies of a note that differ only in whitespace."""
    squeezed = "".join(text.lstrip("\ufeff").split()).encode("utf-8")
    return int.from_bytes(hashlib.blake2b(squeezed, digest_size=8).digest()) >> 1


def in_text_order(entities: Iterable[Entity]) -> list[Entity]:
    """Sorted by start, and an outer entity before those inside it."""
    return sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.label))


def nesting_layers(
    entities: Iterable[Entity], *, innermost_first: bool = False
) -> list[list[Entity]]:
    """Split entities into layers without overlaps, each in text order, the outermost first.

    Of two entities that cross, the later one goes into a deeper layer. The model's tag layers go
    ``innermost_first``: a mention then has the same tags whether or not a longer one holds it.
    """

    def order(entity: Entity) -> tuple[int, int, str]:
        start, end, label = entity.key
        return (end, -start, label) if innermost_first else (start, -end, label)

    layers: list[list[Entity]] = []
    for entity in sorted(entities, key=order):
        for layer in layers:
            if layer[-1].end <= entity.start:
                layer.append(entity)
                break
        else:
            layers.append([entity])
    return layers
