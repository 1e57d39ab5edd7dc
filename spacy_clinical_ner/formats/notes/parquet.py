"""Streaming the rows of a Parquet file."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.extras import require_extra
from ..rows import BadRow, Row, column_key


def parquet_rows(path: Path, columns: Collection[str]) -> Iterator[Row | BadRow]:
    """Only these columns are read."""
    require_extra("parquet")
    import pyarrow
    import pyarrow.parquet

    keys, number, name = set(map(column_key, columns)), 0, str(path)
    try:
        # With a buffer, a row group of any size is read piece by piece.
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            wanted = [column for column in file.schema_arrow.names if column_key(column) in keys]
            for batch in file.iter_batches(256, columns=wanted, use_threads=False):
                for fields in _python_rows(batch):
                    number += 1
                    source = f"{name}, row {number}"
                    if fields is None:
                        yield BadRow(source, "a value is not valid for its column's type")
                    else:
                        yield Row(source, fields)
    except pyarrow.ArrowException, OSError:
        raise InputError(f"{path}, row {number + 1}: this cannot be read as Parquet.") from None


def _python_rows(batch: Any) -> list[dict[str, Any] | None]:
    try:
        return batch.to_pylist()
    except ValueError, OverflowError:
        if len(batch) == 1:
            return [None]
        return [row for i in range(len(batch)) for row in _python_rows(batch.slice(i, 1))]
