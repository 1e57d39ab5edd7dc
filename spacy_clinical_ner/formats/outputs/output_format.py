"""Choosing what a bulk run writes. Workers encode their own batches, so the writer only appends."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.extras import require_extra
from ...core.files import atomic_output
from ...core.records import Record
from . import csv, jsonl, parquet
from .entity_table import ENTITY_COLUMNS, EntityTable


@dataclass(frozen=True)
class OutputFormat:
    """``name`` is jsonl, csv or parquet, and ``kept`` names the columns copied from the input."""

    name: str
    kept: tuple[str, ...] = ()
    with_text: bool = True

    def __post_init__(self) -> None:
        if self.name not in ("jsonl", "csv", "parquet"):
            raise InputError("The output's name must end in .jsonl, .csv or .parquet.")
        if self.name == "parquet":
            require_extra("parquet")
        own = ["entities"] if self.name == "jsonl" else ENTITY_COLUMNS
        for column in self.kept:
            if column.casefold() in ("id", "text", *own):
                raise InputError(f"--keep-column {column}: the output has a column of that name.")

    def encode(self, notes: Sequence[Record]) -> bytes:
        """A batch of annotated notes, ready to be appended."""
        if self.name == "jsonl":
            return jsonl.encode(notes, with_text=self.with_text)
        table = EntityTable(self.kept, self.with_text)
        return (csv.encode if self.name == "csv" else parquet.encode)(notes, table)

    @contextmanager
    def table_writer(self, path: Path) -> Iterator[Callable[[bytes], object]]:
        """Yield a function that takes what ``encode`` returns, for CSV and Parquet."""
        table = EntityTable(self.kept, self.with_text)
        with atomic_output(path) as staged, staged.open("wb") as file:
            if self.name == "csv":
                file.write(csv.header(table))
                yield file.write
            else:
                with parquet.writer(file, table) as write:
                    yield write
