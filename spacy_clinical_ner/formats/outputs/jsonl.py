"""JSONL output: a note on each line, in the format that training reads."""

import json
from collections.abc import Iterable
from typing import Any

import orjson

from ...core.records import Record
from ...text.sentences import sentences
from ..annotations.jsonl import record_to_json


def encode(notes: Iterable[Record], *, with_text: bool, with_sentence: bool) -> bytes:
    """The notes' lines."""
    lines = []
    for note in notes:
        line = record_to_json(note, as_predicted=True)
        if not with_text:
            for part in (line, *line["entities"]):
                del part["text"]
            for fields in line["entities"]:
                fields.pop("term", None)
        if with_sentence:
            around = sentences(note.text, note.entities)
            for fields, sentence in zip(line["entities"], around, strict=True):
                fields["sentence"] = sentence
        lines.append(json_line(line))
    return b"".join(lines)


def json_line(value: Any) -> bytes:
    """Compact JSON and a line end."""
    try:
        return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # orjson is several times faster, but takes no integer of over 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
