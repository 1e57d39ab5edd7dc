"""doccano's JSONL, plain or with relations, old or new, and its zip of a file per annotator."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import regex

from ...core.errors import InputError
from ...core.records import Record
from .drafts import Draft, report
from .objects import Row, decode, json_rows, meta_fields, write_rows

_LISTS = ("entities", "label", "labels", "annotations")
_FIELDS = ("text", "data", "relations", "Comments", "comments", *_LISTS)
# Code points, UTF-16 units and graphemes count alike up to the first of these.
_COUNTED_DIFFERENTLY = regex.compile(r"\r\n|[\p{M}\u200d\U00010000-\U0010ffff]")


def recognises(row: Row) -> bool:
    if row.first_has("entities", "start_offset") or row.first_has("annotations", "start_offset"):
        return True
    match row.fields.get("label", row.fields.get("labels")):
        case [list(), *_] | []:
            return "entities" not in row.fields and "spans" not in row.fields
    return False


def read(rows: Iterable[Row], member: str = "") -> Iterator[Draft]:
    for row in rows:
        name = next((name for name in _LISTS if row.fields.get(name) is not None), None)
        if name is None:
            yield Draft.unannotated(row.source)
            continue
        text = row.get("data" if "data" in row.fields and "text" not in row.fields else "text", str)
        # Old exports list every user's entities together.
        by_user = defaultdict(list)
        for entity in row.get(name, list):
            user = entity.get("user", member) if isinstance(entity, dict) else member
            by_user[str(user)].append(row.mention(entity, "start_offset", "end_offset", "label"))
        record = row.record(text, _FIELDS)
        key = (record.id, text) if member else row.default_id
        for user, mentions in (by_user or {member: []}).items():
            yield Draft(replace(record, entities=[], unusable=[], unknown=[]), mentions, key, user)


def read_zip(path: Path, encoding: str) -> Iterator[Draft]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {
                name: archive.read(name)
                for name in sorted(archive.namelist())
                if name.lower().endswith((".jsonl", ".json"))
                and not PurePosixPath(name).name.startswith(".")
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path}: the zip is damaged or encrypted.") from None
    if not members:
        raise InputError(f"{path}: only doccano's zips of JSONL files are read. Unpack this one.")
    for name, data in members.items():
        source = f"{path}/{name}"
        rows = json_rows(decode(data, encoding, source), source, path.stem)
        yield from read(rows, PurePosixPath(name).stem)


def report_unit_doubts(drafts: Iterable[Draft]) -> None:
    """The export states no unit and quotes nothing, so its offsets cannot be checked."""
    report(
        "Notes whose offsets depend on the unit. They were read as doccano's default, utf-16: "
        "pass --offset-unit graphemes for a project in grapheme mode, or code-points",
        [
            draft.record.source
            for draft in drafts
            if draft.mentions
            and (found := _COUNTED_DIFFERENTLY.search(draft.record.text))
            and any(found.start() < mention.end for mention in draft.mentions)
        ],
    )


def write(records: Iterable[Record], path: Path) -> None:
    write_rows(map(_to_json, records), path)


def _to_json(record: Record) -> dict[str, Any]:
    units, previous = {0: 0}, 0
    for offset in sorted(
        {offset for entity in record.entities for offset in (entity.start, entity.end)}
    ):
        units[offset] = units[previous] + len(record.text[previous:offset].encode("utf-16-le")) // 2
        previous = offset
    label = [[units[entity.start], units[entity.end], entity.label] for entity in record.entities]
    line = {"id": record.id, "text": record.text, "label": label}
    return line | meta_fields(record.meta, _FIELDS)
