"""Writing notes in the formats that go to spaCy or back to an annotation tool."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Record
from ..formats.annotations import brat_writing, doccano, jsonl
from ..formats.reporting import report

_BY_SUFFIX = {".jsonl": "jsonl", ".spacy": "spacy", "": "brat"}
# What some formats have no place for: which formats, and how many of it a record has.
_NOT_KEPT: dict[str, tuple[tuple[str, ...], Callable[[Record], int]]] = {
    "Unusable entities and unknown stretches": (
        ("brat", "doccano"),
        lambda record: len(record.unusable) + len(record.unknown),
    ),
    "Lists of the labels looked for": (
        ("brat", "doccano"),
        lambda record: record.looked_for is not None,
    ),
    "Scores": (
        ("brat", "doccano"),
        lambda record: sum(entity.score is not None for entity in record.entities),
    ),
    "Attributes and codes": (
        ("doccano",),
        lambda record: sum(len(one.attributes) + bool(one.code) for one in record.entities),
    ),
    "Notes' other fields": (("brat",), lambda record: bool(record.meta)),
}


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
            {"jsonl": jsonl, "brat": brat_writing, "doccano": doccano}[name].write(records, staged)
    for what, (formats, count) in _NOT_KEPT.items():
        if name in formats:
            places = [record.source for record in records for _ in range(count(record))]
            report(f"{what}, for which {name} has no place", places)
