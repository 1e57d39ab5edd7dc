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
from ..decoding import check_unpacked_size, decode, read_member
from ..reporting import report
from .drafts import RELATIONS, Draft
from .objects import NoteObject, meta_fields, read_objects, write_objects

_LISTS = ("entities", "label", "labels", "annotations")
_NOT_READ = ("relations", "Comments", "comments")
_FIELDS = ("text", "data", *_NOT_READ, *_LISTS)
# Code points, UTF-16 units and graphemes count alike up to the first of these.
_COUNTED_DIFFERENTLY = regex.compile(r"\r\n|[\p{M}\u200d\U00010000-\U0010ffff]")


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    if note.first_has("entities", "start_offset") or note.first_has("annotations", "start_offset"):
        return True
    match note.fields.get("label", note.fields.get("labels")):
        case [list(), *_] | []:
            return "entities" not in note.fields and "spans" not in note.fields
    return False


def read(notes: Iterable[NoteObject], member: str = "") -> Iterator[Draft]:
    """``member`` is the annotator, if the notes are one file of a zip."""
    for note in notes:
        name = next((name for name in _LISTS if note.fields.get(name) is not None), None)
        if name is None:
            yield Draft.unannotated(note.source)
            continue
        text = note.get(
            "data" if "data" in note.fields and "text" not in note.fields else "text", str
        )
        # Old exports list every user's entities together.
        by_user = defaultdict(list)
        for entity in note.get(name, list):
            user = entity.get("user", member) if isinstance(entity, dict) else member
            by_user[str(user)].append(note.mention(entity, "start_offset", "end_offset", "label"))
        record = note.record(text, _FIELDS)
        key = (record.id, text) if member else note.default_id
        others = [note.fields.get(name) for name in _NOT_READ]
        unread = [RELATIONS for items in others if isinstance(items, list) for _ in items]
        for user, mentions in (by_user or {member: []}).items():
            copy = replace(record, entities=[], unusable=[], unknown=[])
            yield Draft(copy, mentions, key, user, unread=unread)
            unread = []


def read_zip(path: Path, encoding: str) -> Iterator[Draft]:
    """Each JSONL file in the zip holds one annotator's copies."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in sorted(archive.infolist(), key=lambda member: member.filename)
                if member.filename.lower().endswith((".jsonl", ".json"))
                and not PurePosixPath(member.filename).name.startswith(".")
            ]
            check_unpacked_size(sum(member.file_size for member in members), path)
            files = {member.filename: read_member(archive, member) for member in members}
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
        raise InputError(f"{path}: the zip is damaged or encrypted.") from None
    if not files:
        raise InputError(
            f"{path}: of zips and workbooks, only doccano's zips of JSONL files hold annotations "
            "that are read. If this is a zip of another format, unpack it."
        )
    for name, data in files.items():
        source = f"{path}/{name}"
        decode(data, encoding, source)
        yield from read(read_objects(data, encoding, source, path.stem), PurePosixPath(name).stem)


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
    """Write the plain layout, with offsets in UTF-16 units."""
    write_objects(map(_to_json, records), path)


def _to_json(record: Record) -> dict[str, Any]:
    units, previous = {0: 0}, 0
    for offset in sorted(
        {offset for entity in record.entities for offset in (entity.start, entity.end)}
    ):
        units[offset] = units[previous] + len(record.text[previous:offset].encode("utf-16-le")) // 2
        previous = offset
    label = [[units[entity.start], units[entity.end], entity.label] for entity in record.entities]
    line = {"id": record.id, "text": record.text, "label": label}
    # With a field "spans", the line would be taken for Prodigy's.
    return line | meta_fields(record.meta, (*_FIELDS, "spans"))
