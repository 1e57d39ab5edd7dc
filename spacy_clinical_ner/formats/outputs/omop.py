"""The table ``NOTE_NLP`` of the OMOP Common Data Model 5.4: an entity on each row."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from itertools import count
from typing import Any, BinaryIO

import orjson

from ...core.errors import InputError
from ...core.records import Entity, Record
from ...text.sentences import sentence_ranges
from . import parquet
from .csv import as_text

# In the specification's order, each with its Arrow type.
COLUMNS = {
    "note_nlp_id": "int64",
    "note_id": "int64",
    "section_concept_id": "int32",
    "snippet": "string",
    "offset": "string",
    "lexical_variant": "string",
    "note_nlp_concept_id": "int32",
    "note_nlp_source_concept_id": "int32",
    "nlp_system": "string",
    "nlp_date": "date32",
    "nlp_datetime": "timestamp[s]",
    "term_exists": "string",
    "term_temporal": "string",
    "term_modifiers": "string",
}
_LONGEST_TEXT, _LONGEST_MODIFIERS = 250, 2_000
_NO_MATCHING_CONCEPT = 0
_LIST_MARKER = re.compile(r"[\s=+\-@＝＋－＠]*")


def encode(notes: Sequence[Record]) -> bytes:
    """What each row holds of its note. The writer adds what only it can know."""
    rows = []
    for note in notes:
        if not re.fullmatch(r"-?[0-9]{1,18}", str(note.id)):
            raise InputError(
                f"{note.source}: OMOP's note_id must be a whole number. "
                "Name the column that has one with --id-column."
            )
        ranges = sentence_ranges(note.text, note.entities)
        for entity, sentence in zip(note.entities, ranges, strict=True):
            mention = note.text[entity.start : entity.end][: _LONGEST_TEXT - 1]
            place = int(note.id), _snippet(note.text, entity, *sentence), str(entity.start)
            rows.append((*place, mention, _exists(entity), _modifiers(entity)))
    return orjson.dumps(rows)


@contextmanager
def writer(file: BinaryIO, name: str) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that takes what ``encode`` returns. ``name`` is csv or parquet."""
    numbers, now = count(1), datetime.now().replace(microsecond=0)
    run = f"spacy-clinical-ner {version('spacy-clinical-ner')}", now.date(), now
    concepts = _NO_MATCHING_CONCEPT, _NO_MATCHING_CONCEPT

    def rows(data: bytes, text: Callable[[str], str]) -> list[tuple[Any, ...]]:
        return [
            (
                next(numbers),
                note,
                None,
                text(snippet),
                start,
                text(mention),
                *concepts,
                *run,
                exists,
                None,
                modifiers,
            )
            for note, snippet, start, mention, exists, modifiers in orjson.loads(data)
        ]

    def write_csv(lines: Sequence[Sequence[Any]]) -> None:
        csv.writer(text := io.StringIO()).writerows(lines)
        file.write(text.getvalue().encode("utf-8"))

    if name == "csv":
        write_csv([list(COLUMNS)])
        yield lambda data: write_csv(rows(data, as_text))
        return
    with parquet.writer(file, COLUMNS) as write:
        yield lambda data: write(parquet.encode(list(zip(*rows(data, str), strict=True)), COLUMNS))


def _snippet(text: str, entity: Entity, start: int, end: int) -> str:
    """The sentence, or as much of it around the entity as the column holds."""
    room = _LONGEST_TEXT - 1  # A CSV may need an apostrophe in front.
    before = max(room - (entity.end - entity.start), 0) * 2 // 3
    start = max(start, min(entity.start - before, end - room))
    start = min(_LIST_MARKER.match(text, start).end(), entity.start)  # type: ignore[union-attr]
    return text[start : min(end, start + room)].rstrip()


def _exists(entity: Entity) -> str | None:
    """Whether the patient has or had it. None if learnt attributes say so in words of their own."""
    said = {name.casefold(): value.casefold() for name, value in entity.attributes.items()}
    assertion, experiencer = said.get("assertion"), said.get("experiencer")
    if assertion in ("negated", "uncertain") or experiencer == "family":
        return "N"
    return "Y" if (assertion, experiencer) == ("present", "patient") else None


def _modifiers(entity: Entity) -> str:
    score = None if entity.score is None else f"{entity.score:.4f}"
    pairs = [("label", entity.label), *entity.attributes.items(), ("code", entity.code)]
    pairs += [("code_score", entity.code_score), ("score", score)]  # type: ignore[list-item]
    listed = ";".join(f"{name}={value}" for name, value in pairs if value is not None)
    return listed[:_LONGEST_MODIFIERS]
