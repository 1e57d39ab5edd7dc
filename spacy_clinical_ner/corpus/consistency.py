"""Signs of trouble between notes: repeats, and strings that are not always labelled alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.records import Record, fingerprint
from ..text.tokens import Tokens
from .accounting import with_tokens

# One character, or a string labelled once, turns up unlabelled by chance too often.
_SHORTEST = 2
_FEWEST = 2


class Repeat(NamedTuple):
    """The copies of one note, and the files that they are in, by position."""

    copies: list[Record]
    files: set[int]


def repeated_notes(files: Sequence[Sequence[Record]]) -> list[Repeat]:
    """Notes that occur more than once, whitespace aside. Those in several files come first."""
    notes: dict[int, Repeat] = defaultdict(lambda: Repeat([], set()))
    for number, records in enumerate(files):
        for record in records:
            note = notes[fingerprint(record.text)]
            note.copies.append(record)
            note.files.add(number)
    repeats = [note for note in notes.values() if len(note.copies) > 1]
    return sorted(repeats, key=lambda repeat: -len(repeat.files))


def inconsistent_strings(
    records: Sequence[Record], lang: str
) -> dict[str, dict[str | None, list[str]]]:
    """For each string in lower case, the places where it has each label, or None for no label.

    Only strings that are treated in several ways are returned, those with most exceptions first.
    """
    uses: dict[str, dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for start, end, label in (entity.key for entity in record.entities):
            uses[record.text[start:end].strip().lower()][label].append(record.source)
    lengths = defaultdict(set)
    sought = {string for string, places in uses.items() if _total(places) >= _FEWEST}
    for string in sought:
        if len(string) >= _SHORTEST:
            lengths[string[:_SHORTEST]].add(len(string))
    for record, tokens in with_tokens(records, lang):
        for string in _unlabelled(record, tokens, lengths):
            if string in sought:
                uses[string][None].append(record.source)
    mixed = [(string, dict(places)) for string, places in uses.items() if len(places) > 1]
    return dict(sorted(mixed, key=lambda use: max(map(len, use[1].values())) - _total(use[1])))


def _total(places: dict[str | None, list[str]]) -> int:
    return sum(map(len, places.values()))


def _unlabelled(record: Record, tokens: Tokens, lengths: dict[str, set[int]]) -> Iterator[str]:
    """Runs of whole tokens, judged to be no entity, with a listed beginning and length."""
    text = record.text
    taken = bytearray(len(text))
    spans = [entity.offsets for entity in record.entities]
    for start, end in spans + record.doubtful:
        stretch = slice(max(start, 0), max(end, 0))
        taken[stretch] = b"\x01" * len(taken[stretch])
    ends = set((tokens.text_offsets(tokens.ends - 1) + 1).tolist())
    for start in tokens.text_offsets(tokens.starts).tolist():
        for length in sorted(lengths.get(text[start : start + _SHORTEST].lower(), ())):
            if start + length in ends and taken.find(1, start, start + length) < 0:
                yield text[start : start + length].lower()
