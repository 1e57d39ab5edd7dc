"""Writing notes in the formats that go to spaCy or back to an annotation tool."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Record
from ..formats.annotations import brat, doccano, jsonl
from ..formats.annotations.drafts import report

_BY_SUFFIX = {".jsonl": "jsonl", ".spacy": "spacy", "": "brat"}


def output_format(path: Path, name: str | None, lang: str | None) -> str:
    """The format to write at ``path``, by default from its suffix, if it can be written there."""
    name = name or _BY_SUFFIX.get(path.suffix.lower())
    if name is None:
        raise InputError(
            f"{path}: end the name in .jsonl or .spacy, give a brat folder no suffix, or pass --to."
        )
    if name == "spacy" and not lang:
        raise InputError("A DocBin holds tokens, so it needs the notes' --lang, such as zh or es.")
    if name != "brat" and path.is_dir():
        raise InputError(f"{path} is a folder, and {name} is written to a file.")
    # A folder that was sent to brat may hold someone's corrections by now.
    if name == "brat" and path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} exists. brat is written to a new or empty folder.")
    return name


def write_notes(
    records: Sequence[Record], path: Path, name: str | None = None, lang: str | None = None
) -> None:
    """Write all of the output or none of it. What the format cannot hold is logged."""
    name = output_format(path, name, lang)
    with atomic_output(path.resolve()) as staged:
        if name == "spacy":
            from ..formats.annotations import docbin

            docbin.write(records, staged, lang or "")
        else:
            {"jsonl": jsonl, "brat": brat, "doccano": doccano}[name].write(records, staged)
    if name in ("brat", "doccano"):
        report(
            f"Unusable entities and unknown stretches, which {name} shows as plain text",
            [record.source for record in records for _ in (*record.unusable, *record.unknown)],
        )
    if name == "brat":
        report(
            "Notes with other fields, for which brat has no place",
            [record.source for record in records if record.meta],
        )
