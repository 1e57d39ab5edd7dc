"""Parquet output. Batches travel from the workers in Arrow's own format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

_ROW_GROUP_BYTES = 16 << 20


def encode(columns: Sequence[Sequence[Any]], types: dict[str, str]) -> bytes:
    """The rows, as one Arrow batch."""
    import pyarrow

    batch = pyarrow.record_batch(columns or [[]] * len(types), schema=_schema(types))
    return batch.serialize().to_pybytes()


@contextmanager
def writer(file: BinaryIO, types: dict[str, str]) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that takes what ``encode`` returns, and writes it in large row groups."""
    import pyarrow.parquet

    schema = _schema(types)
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
        write(encode([], types), least=0)


def _schema(types: dict[str, str]) -> Any:
    import pyarrow

    return pyarrow.schema(list(types.items()))
