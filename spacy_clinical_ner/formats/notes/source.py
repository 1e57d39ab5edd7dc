"""Raw notes from a file, a folder or standard input, as a stream."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from ...core.errors import InputError
from ...core.records import Record
from ...text.batching import batched
from ..decoding import check_encoding
from ..json_rows import json_rows
from ..rows import BadRow, Row
from . import files, text_files
from .columns import Columns, to_notes
from .files import STANDARD_INPUT, format_by_name, open_text
from .parquet import parquet_rows
from .tables import table_rows
from .workbooks import workbook_rows

Batch = list[Record | BadRow]

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "txt")
# About a quarter of a second of a fast model's work: cheap to send, and little to lose in a crash.
BATCH_CHARACTERS = 200_000
BATCH_ROWS = 1000
# Unlike the other formats, an array is held in memory whole.
MAX_JSON_ARRAY = 100_000_000

# Their readers jump about in the file.
_NOT_STREAMED = ("xlsx", "parquet")


@dataclass(frozen=True)
class Source:
    """Where the notes are, and how to read them. ``given_format`` overrules the suffix."""

    path: Path
    columns: Columns = field(default_factory=Columns)
    given_format: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.path != STANDARD_INPUT and not self.path.exists():
            raise InputError(f"{self.path} does not exist.")
        check_encoding(self.encoding)
        if self.format not in FORMATS:
            raise InputError(
                f"{self.path}: notes are read from {', '.join(FORMATS)}. Save it as one of these, "
                "or give its --format if it is one."
            )
        if self.format in _NOT_STREAMED and (self.is_stream or files.is_gzip_name(self.path)):
            raise InputError(f"{self.format} cannot be read from a pipe or gzip. Give its file.")
        if self.format == "txt" and self.columns != Columns():
            raise InputError(
                f"{self.path}: text files have no columns to choose or keep. If it is a table, "
                "check --text-column and --encoding, or give its --format."
            )

    @cached_property
    def format(self) -> str:
        """One of ``FORMATS``."""
        if self.given_format:
            return self.given_format.lower()
        named = format_by_name(self.path)
        if named == "txt" and self.path.is_file():
            return self._format_of_text_file()
        if named in FORMATS:
            return named
        return "jsonl" if self.is_stream else "txt" if self.path.is_dir() else named

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once."""
        return self.path == STANDARD_INPUT or not (self.path.is_file() or self.path.is_dir())

    def notes(self) -> Iterator[Record | BadRow]:
        """Each note in order, or a bad row in its place. Other files of a folder are logged."""
        if self.path.is_dir():
            files.report_other_files(self.path, self.format)
        name = (
            "stdin" if self.is_stream else files.without_suffix(PurePath(self.path.resolve().name))
        )
        return to_notes(self.rows(), self.columns, name)

    def rows(self) -> Iterator[Row | BadRow]:
        """The rows of all its files, whatever they hold."""
        return (row for path in self._files() for row in self._rows(path))

    def batches(self) -> Iterator[Batch]:
        """The same input is always cut at the same rows: resuming relies on it."""
        return batched(self.notes(), size=BATCH_CHARACTERS, most=BATCH_ROWS, length=_length)

    def digest(self) -> str:
        """Changes when the files do. A stream can only be checked batch by batch."""
        digest = hashlib.sha256()
        for path in () if self.is_stream else self._files():
            # A file that cannot be opened is reported when its turn comes.
            with suppress(OSError), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def would_read(self, path: Path) -> bool:
        """Whether a file at ``path`` would be part of the input."""
        if self.path.is_dir():
            inside = self.path.resolve() in path.resolve().parents
            return inside and format_by_name(path) == self.format
        return not self.is_stream and path.exists() and path.samefile(self.path)

    def _format_of_text_file(self) -> str:
        """Excel saves a table as .txt, and some corpora do so with JSONL."""
        with open_text(self.path, self.encoding) as file:
            start = file.read(text_files.START_LENGTH)
        if found := text_files.format_within(start, self.columns.text):
            return found
        if text_files.looks_like_a_table(start):
            raise InputError(
                f"{self.path} looks like a table. If it is one, pass --format tsv, and name the "
                "notes' column with --text-column. If it is one note, pass --format txt."
            )
        return "txt"

    def _files(self) -> Iterator[Path]:
        if self.is_stream or self.path.is_file():
            return iter([self.path])
        return (
            path for path in files.visible_files(self.path) if format_by_name(path) == self.format
        )

    def _rows(self, path: Path) -> Iterator[Row | BadRow]:
        name = files.display_name(path)
        if self.format == "txt":
            yield self._text_row(path, name)
        elif self.format == "parquet":
            yield from parquet_rows(path, self.columns.names)
        elif self.format == "xlsx":
            yield from workbook_rows(path, self.columns.text)
        else:
            with open_text(path, self.encoding) as file:
                if self.format in ("jsonl", "json"):
                    yield from json_rows(file, name, MAX_JSON_ARRAY)
                else:
                    separator = "\t" if self.format == "tsv" else ","
                    yield from table_rows(file, name, self.columns, separator)

    def _text_row(self, path: Path, name: str) -> Row | BadRow:
        relative = PurePath(path.name) if path == self.path else path.relative_to(self.path)
        note_id = files.without_suffix(relative)
        try:
            with open_text(path, self.encoding) as file:
                return text_files.text_row(file, name, note_id, trusted=bool(self.given_format))
        except files.UnreadableFileError as error:
            return BadRow(name, f"the file cannot be read: {error.cause}")


def _length(row: Record | BadRow) -> int:
    return len(row.text) if isinstance(row, Record) else 0
