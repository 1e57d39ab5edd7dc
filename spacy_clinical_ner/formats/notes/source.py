"""The input of a run: a file, a folder or standard input, as a stream of batches."""

import hashlib
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import InputError
from ...core.records import MAX_NOTE_LENGTH, Record
from ..decoding import BOM
from . import tables as readers
from .columns import BadRow, Columns, to_notes

Batch = list[Record | BadRow]

STANDARD_INPUT = Path("-")
FORMATS = ("jsonl", "csv", "tsv", "parquet", "txt")
# About half a second of a fast model's work: cheap to send, and little to lose in a crash.
BATCH_CHARACTERS = 200_000
BATCH_ROWS = 1000


@dataclass(frozen=True)
class Source:
    path: Path
    columns: Columns = field(default_factory=Columns)
    given_format: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.path != STANDARD_INPUT and not self.path.exists():
            raise InputError(f"{self.path} does not exist.")
        if self.format not in FORMATS:
            raise InputError(f"{self.path}: give its --format, one of {', '.join(FORMATS)}.")
        if self.format == "parquet" and self.is_stream:
            raise InputError("Parquet cannot be read from a pipe. Give the file's path.")
        if self.format == "txt" and self.columns != Columns():
            raise InputError(f"{self.path}: text files have no columns to choose or keep.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"--encoding {self.encoding} is not a known encoding.") from None

    @property
    def format(self) -> str:
        suffix = self.path.suffix[1:].lower()
        if self.given_format or suffix in FORMATS:
            return (self.given_format or suffix).lower()
        return "jsonl" if self.is_stream else "txt" if self.path.is_dir() else suffix

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once."""
        return self.path == STANDARD_INPUT or not (self.path.is_file() or self.path.is_dir())

    def batches(self) -> Iterator[Batch]:
        """The same input is always cut at the same rows: resuming relies on it."""
        batch: Batch = []
        characters = 0
        rows = (row for path in self._files() for row in self._rows(path))
        name = "stdin" if self.is_stream else self.path.resolve().stem
        for item in to_notes(rows, self.columns, name):
            batch.append(item)
            characters += len(item.text) if isinstance(item, Record) else 0
            if characters >= BATCH_CHARACTERS or len(batch) == BATCH_ROWS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def digest(self) -> str:
        """Changes when the files do. A stream can only be checked batch by batch."""
        digest = hashlib.sha256()
        for path in () if self.is_stream else self._files():
            # A file that cannot be opened is reported when its turn comes.
            with suppress(OSError), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def would_read(self, path: Path) -> bool:
        if self.path.is_dir():
            inside = self.path.resolve() in path.resolve().parents
            return inside and path.suffix.lower() == f".{self.format}"
        return not self.is_stream and path.exists() and path.samefile(self.path)

    def _files(self) -> Iterator[Path]:
        if self.is_stream or self.path.is_file():
            yield self.path
            return
        found = False
        for folder, subfolders, names in os.walk(self.path, onerror=_raise):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(f".{self.format}") and not name.startswith("."):
                    found = True
                    yield Path(folder, name)
        if not found:
            raise InputError(f"{self.path} holds no .{self.format} file. Check --format.")

    def _rows(self, path: Path) -> Iterator[readers.Row]:
        if self.format == "parquet":
            yield from readers.parquet_rows(path, self.columns.names)
            return
        name = "standard input" if path == STANDARD_INPUT else str(path)
        try:
            with self._open(path) as file:
                if self.format == "jsonl":
                    yield from readers.jsonl_rows(file, name)
                elif self.format == "txt":
                    # Enough to tell that it is too long, even after a BOM.
                    text = file.read(MAX_NOTE_LENGTH + 2).removeprefix(BOM)
                    yield name, {"id": self._file_id(path), "text": text}
                else:
                    separator = "\t" if self.format == "tsv" else ","
                    yield from readers.table_rows(file, name, self.columns.text, separator)
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else f"not {self.encoding} text"
            if self.format != "txt":
                raise InputError(f"{name} cannot be read: {cause}.") from None
            yield name, f"the file cannot be read: {cause}"

    def _open(self, path: Path) -> io.TextIOWrapper:
        data = sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb")
        # Bad bytes cost only their row, where notes.fault finds them.
        return io.TextIOWrapper(data, self.encoding, errors="surrogateescape", newline="")

    def _file_id(self, path: Path) -> str:
        relative = Path(path.name) if path == self.path else path.relative_to(self.path)
        return relative.with_suffix("").as_posix()


def batch_digest(batch: Batch) -> str:
    rows = [(row.id, row.text, row.meta) if isinstance(row, Record) else None for row in batch]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]


def _raise(error: OSError) -> None:
    raise error
