"""Choosing what a bulk run writes. Workers encode their own batches, so the writer only appends."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.extras import require_extra
from ...core.files import atomic_output
from ...core.records import Record
from . import csv, jsonl, omop, parquet
from .entity_table import ENTITY_COLUMNS, EntityTable


@dataclass(frozen=True)
class OutputFormat:
    """``name`` is jsonl, csv or parquet, and ``kept`` names the columns copied from the input."""

    name: str
    kept: tuple[str, ...] = ()
    with_text: bool = True
    with_sentence: bool = False
    as_omop: bool = False

    def __post_init__(self) -> None:
        if self.name not in ("jsonl", "csv", "parquet"):
            raise InputError("The output's name must end in .jsonl, .csv or .parquet.")
        if self.name == "parquet":
            require_extra("parquet")
        if not self.with_text and (self.with_sentence or self.as_omop):
            option = "--to omop" if self.as_omop else "--context"
            raise InputError(f"{option} writes text from the notes, so --no-text refuses it.")
        if self.as_omop and self.name == "jsonl":
            raise InputError("--to omop writes a table. Give an output ending in .csv or .parquet.")
        if self.as_omop and self.kept:
            raise InputError("OMOP's table has fixed columns, so leave out --keep-column.")
        own = ["entities"] if self.name == "jsonl" else ENTITY_COLUMNS
        for column in self.kept:
            if column.casefold() in ("id", "text", *own):
                raise InputError(f"--keep-column {column}: the output has a column of that name.")

    def encode(self, notes: Sequence[Record], attributes: Sequence[str]) -> bytes:
        """A batch of annotated notes, ready to be appended. A table has these ``attributes``."""
        if self.as_omop:
            return omop.encode(notes)
        if self.name == "jsonl":
            return jsonl.encode(notes, with_text=self.with_text, with_sentence=self.with_sentence)
        table = self.table(attributes)
        encode = csv.encode if self.name == "csv" else parquet.encode
        return encode(table.columns(notes), table.types)

    @contextmanager
    def table_writer(
        self, path: Path, attributes: Sequence[str]
    ) -> Iterator[Callable[[bytes], object]]:
        """Yield a function that takes what ``encode`` returns, for CSV and Parquet."""
        types = self.table(attributes).types
        with atomic_output(path) as staged, staged.open("wb") as file:
            if self.as_omop or self.name == "parquet":
                writing = (
                    omop.writer(file, self.name) if self.as_omop else parquet.writer(file, types)
                )
                with writing as write:
                    yield write
            else:
                file.write(csv.header(types))
                yield file.write

    def table(self, attributes: Sequence[str]) -> EntityTable:
        """The columns that CSV and Parquet have."""
        return EntityTable(self.kept, tuple(attributes), self.with_text, self.with_sentence)
