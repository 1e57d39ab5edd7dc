"""Reading annotated notes in any supported format, which is recognised from the file itself."""

import gc
import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from ..core.errors import InputError
from ..core.records import Record
from ..formats.annotations import (
    brat,
    cmedqaner,
    cmeee,
    conll,
    doccano,
    iob,
    jsonl,
    label_studio,
    prodigy,
    pubtator,
    token_lists,
    yidu,
)
from ..formats.annotations.drafts import Draft
from ..formats.annotations.objects import NoteObject, read_objects
from ..formats.decoding import (
    BOM,
    GZIP_START,
    MAX_UNPACKED_BYTES,
    ZIP_START,
    check_encoding,
    check_unpacked_size,
    decode,
)
from ..formats.reporting import report
from .offsets import UNITS, Convention
from .placing import place_entities
from .selecting import choose_copies, settle_empty_notes

_JSON_FORMATS = {
    "jsonl": jsonl,
    "yidu": yidu,
    "cmeee": cmeee,
    "cmedqaner": cmedqaner,
    "tokens": token_lists,
    "doccano": doccano,
    "prodigy": prodigy,
    "label-studio": label_studio,
}
_TEXT_FORMATS = {"iob": iob, "pubtator": pubtator, "conll": conll}
FORMATS = (*_JSON_FORMATS, *_TEXT_FORMATS, "brat", "spacy")
# Their offsets come from tokens, so no unit applies.
_BY_TOKENS = ("conll", "iob", "tokens", "spacy")
_CONVENTIONS = {"doccano": Convention("utf-16"), "cmeee": Convention(inclusive_end=True)}
# A bracket alone could be the first token of a CoNLL file.
_JSON_START = re.compile(r"""\s*((\[\s*)?(\{\s*["'}]|\]\s*$)|(\[\s*){1,2}"(\\.|[^"\\\n])*+"\s*,)""")
_FIRST_LINE = re.compile(r"\s*([^\r\n]*)")
_ZLIB_START = b"x\x9c"


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself. Each field is the command-line option of its name."""

    format: str | None = None
    encoding: str = "utf-8"
    annotator: str | None = None
    empty_notes: Literal["keep", "drop"] | None = None
    offset_unit: str | None = None

    def __post_init__(self) -> None:
        for option, value, choices in (
            ("--format", self.format, FORMATS),
            ("--empty-notes", self.empty_notes, ("keep", "drop")),
            ("--offset-unit", self.offset_unit, UNITS),
        ):
            if value is not None and value not in choices:
                raise InputError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
        check_encoding(self.encoding)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Reading makes millions of small objects and no cycles, so looking for any is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def read_notes(path: Path, options: ReadOptions = ReadOptions()) -> list[Record]:
    """The annotated notes of a file or folder, in its order, each with its entities sorted.

    What was repaired or left out is logged as a warning. ``InputError`` is raised if the input is
    malformed, ambiguous or holds no annotated note.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    name, drafts = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    skipped = [draft.record.source for draft in drafts if draft.mentions is None]
    drafts = [draft for draft in drafts if draft.mentions is not None]
    if skipped and not drafts:
        hint = ' A note needs a field "entities", even an empty one.' if name == "jsonl" else ""
        raise InputError(f"{path}: read as {name}, none of its notes is annotated.{hint}")
    report("Notes left out because they are skipped, rejected or not annotated", skipped)

    convention = _CONVENTIONS.get(name, Convention())
    if options.offset_unit and name not in _BY_TOKENS:
        convention = convention._replace(unit=options.offset_unit)
    elif name == "doccano":
        doccano.report_unit_doubts(drafts)
    drafts = place_entities([[d] for d in drafts] if name == "brat" else [drafts], convention)
    _report_unread(drafts)
    drafts = choose_copies(drafts, options.annotator)
    records = settle_empty_notes(drafts, options.empty_notes, name)
    if not records:
        raise InputError(f"{path}: there are no annotated notes in it.")
    report(
        "Entities that are unusable, which `clinical-ner check` lists",
        [record.source for record in records for _ in record.unusable],
    )
    return records


def _report_unread(drafts: list[Draft]) -> None:
    places = defaultdict(list)
    for draft in drafts:
        for kind in draft.unread:
            places[kind].append(draft.record.source)
    for kind in places:
        report(kind, places[kind])


def _read_folder(folder: Path, options: ReadOptions) -> tuple[str, list[Draft]]:
    files = sorted(
        (
            file
            for file in folder.rglob("*")
            if not any(part.startswith(".") for part in file.relative_to(folder).parts)
            and file.is_file()
        ),
        key=lambda file: file.parts,  # The same order on Windows, where paths compare caselessly.
    )
    suffixes = {file.suffix.lower() for file in files}
    if options.format in (None, "brat") and ".ann" in suffixes:
        return "brat", brat.read(files, folder, options.encoding)
    if options.format in (None, "spacy") and ".spacy" in suffixes:
        return "spacy", _read_docbins([file for file in files if file.suffix.lower() == ".spacy"])
    raise InputError(
        f"{folder}: a folder must hold brat's .ann and .txt files, or .spacy files. "
        "For any other format, name the file itself."
    )


def _read_file(path: Path, options: ReadOptions) -> tuple[str, list[Draft]]:
    name, suffix = options.format, path.suffix.lower()
    pair = [file for file in map(path.with_suffix, (".txt", ".ann")) if file.is_file()]
    if name == "brat" or (not name and (suffix == ".ann" or (suffix == ".txt" and len(pair) == 2))):
        return "brat", brat.read(pair, path.parent, options.encoding)
    data = path.read_bytes()
    if name == "spacy" or (not name and (suffix == ".spacy" or data.startswith(_ZLIB_START))):
        return "spacy", _read_docbins([path])
    if name in (None, "doccano") and data.startswith(ZIP_START):
        return "doccano", list(doccano.read_zip(path, options.encoding))
    if data.startswith(GZIP_START):
        data = _gunzip(path)
    text = decode(data, options.encoding, path).removeprefix(BOM)
    is_array = text[:1000].lstrip().startswith("[")
    if not name and not _JSON_START.match(text):
        name = _recognise_text(text)
    if name in _TEXT_FORMATS:
        return name, list(_TEXT_FORMATS[name].read(text, path))
    del text
    stem = path.with_suffix("").stem if suffix == ".gz" else path.stem
    notes = read_objects(data, options.encoding, path, stem)
    if not name:
        name, notes = _recognise_json(notes, is_array)
    return name, list(_JSON_FORMATS[name].read(notes))


def _gunzip(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_UNPACKED_BYTES + 1)
    except gzip.BadGzipFile, zlib.error, EOFError:
        raise InputError(f"{path}: the gzip file is damaged or cut short.") from None
    check_unpacked_size(len(data), path)
    return data


def _recognise_text(text: str) -> str:
    line = found[1] if (found := _FIRST_LINE.match(text)) else ""
    return "iob" if iob.recognises(line) else "pubtator" if pubtator.recognises(line) else "conll"


def _recognise_json(
    notes: Iterator[NoteObject], is_array: bool
) -> tuple[str, Iterator[NoteObject]]:
    """The format of the first note that gives it away, which one without entities may not."""
    seen = []
    for note in notes:
        seen.append(note)
        for name, module in _JSON_FORMATS.items():
            if module.recognises(note):
                return name, chain(seen, notes)
    # CMeEE's test file is an array in which every note's entities are withheld.
    withheld = is_array and all(note.fields.get("entities") == [] for note in seen)
    return "cmeee" if withheld else "jsonl", iter(seen)


def _read_docbins(files: list[Path]) -> list[Draft]:
    from ..formats.annotations import docbin

    return [draft for file in files for draft in docbin.read(file)]
