"""The output formats. Workers encode their own batches, so that the writer only appends."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.extras import require_extra
from ...core.files import atomic_output
from ...core.records import Record
from ..annotations.jsonl import record_to_json

_ENTITY_COLUMNS = {
    "start": "int32",
    "end": "int32",
    "label": "string",
    "text": "string",
    "score": "float64",
}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_ROW_GROUP_BYTES = 16 << 20


@dataclass(frozen=True)
class Layout:
    format: str
    kept: tuple[str, ...] = ()
    with_text: bool = True

    def __post_init__(self) -> None:
        if self.format not in ("jsonl", "csv", "parquet"):
            raise InputError("The output's name must end in .jsonl, .csv or .parquet.")
        if self.format == "parquet":
            require_extra("parquet")
        own = ["entities"] if self.format == "jsonl" else _ENTITY_COLUMNS
        for name in self.kept:
            if name.casefold() in ("id", "text", *own):
                raise InputError(f"--keep-column {name}: the output has a column of that name.")

    def encode(self, notes: Iterable[Record]) -> bytes:
        if self.format == "jsonl":
            return "".join(map(self._line, notes)).encode("utf-8")
        rows = [row for note in notes for row in self._rows(note)]
        if self.format == "csv":
            return _csv(rows)
        import pyarrow

        columns = list(zip(*rows, strict=True)) or [()] * len(self._columns())
        return pyarrow.record_batch(columns, schema=self._schema()).serialize().to_pybytes()

    @contextmanager
    def table_writer(self, path: Path) -> Iterator[Callable[[bytes], object]]:
        """Yield a function that takes what ``encode`` returns, for CSV and Parquet."""
        with atomic_output(path) as staged, staged.open("wb") as file:
            if self.format == "csv":
                # Without a BOM, Excel does not read UTF-8.
                file.write("\ufeff".encode() + _csv([list(self._columns())]))
                yield file.write
                return
            import pyarrow.parquet

            schema = self._schema()
            group: list[Any] = []

            def write(data: bytes, least: int = _ROW_GROUP_BYTES) -> None:
                group.append(pyarrow.ipc.read_record_batch(data, schema))
                if sum(batch.nbytes for batch in group) >= least:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group.clear()

            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                yield write
                write(self.encode([]), least=0)

    def _line(self, note: Record) -> str:
        line = record_to_json(note)
        for entity in line["entities"]:
            # An entity from a rule has no score, but every entity has the same fields here.
            entity.setdefault("text", note.text[entity["start"] : entity["end"]])
            entity.setdefault("score", None)
        if not self.with_text:
            for part in (line, *line["entities"]):
                del part["text"]
        return json.dumps(line, ensure_ascii=False) + "\n"

    def _columns(self) -> dict[str, str]:
        columns = dict.fromkeys(("id", *self.kept), "string") | _ENTITY_COLUMNS
        return {name: kind for name, kind in columns.items() if self.with_text or name != "text"}

    def _schema(self) -> Any:
        import pyarrow

        return pyarrow.schema(list(self._columns().items()))

    def _rows(self, note: Record) -> Iterator[list[Any]]:
        shared = [
            value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
            for value in (note.id, *note.meta.values())
        ]
        for entity in note.entities:
            (start, end, label), score = entity.key, entity.score
            text = [note.text[start:end]] if self.with_text else []
            yield [*shared, start, end, label, *text, score]
        if not note.entities:
            yield shared + [None] * (len(self._columns()) - len(shared))


def _csv(rows: Iterable[list[Any]]) -> bytes:
    buffer = io.StringIO(newline="")
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return buffer.getvalue().encode("utf-8")


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running the cell as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
