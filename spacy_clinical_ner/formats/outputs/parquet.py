"""Parquet output. Batches travel from the workers in Arrow's own format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from ...core.records import Record
from .entity_table import EntityTable

_ROW_GROUP_BYTES = 16 << 20


def encode(notes: Sequence[Record], table: EntityTable) -> bytes:
    """The notes' rows, as one Arrow batch."""
    import pyarrow

    batch = pyarrow.record_batch(table.columns(notes), schema=_schema(table))
    return batch.serialize().to_pybytes()


@contextmanager
def writer(file: BinaryIO, table: EntityTable) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that takes what ``encode`` returns, and writes it in large row groups."""
    import pyarrow.parquet

    schema = _schema(table)
    group: list[Any] = []
    size = 0

    def write(data: bytes, least: int = _ROW_GROUP_BYTES) -> None:
        nonlocal size
        size += len(data)
        group.append(pyarrow.ipc.read_record_batch(data, schema))
        if size >= least:
            parquet_file.write_table(pyarrow.Table.from_batches(group))
            group.clear()
            size = 0

    with pyarrow.parquet.ParquetWriter(file, schema) as parquet_file:
        yield write
        write(encode([], table), least=0)


def _schema(table: EntityTable) -> Any:
    import pyarrow

    return pyarrow.schema(list(table.types.items()))
