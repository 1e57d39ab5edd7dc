"""JSONL output that survives being killed.

``OUT.partial`` grows batch by batch and becomes ``OUT`` at the end. ``OUT.journal`` has a line
that describes the run, then a line for each batch with checksums of its input and output. A
batch counts as done only if both files hold it whole, so the order in which the system saves
them does not matter.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..formats.notes.source import Batch
from ..formats.rows import BadRow
from .annotator import Result, batch_digest


class Journal:
    """``run`` maps what must not change, such as "model", to a value that JSON keeps as it is."""

    def __init__(self, output: Path, run: dict[str, Any]) -> None:
        self.output, self.run = output, run
        self.partial, self.path = beside(output, "partial"), beside(output, "journal")
        self.complete = False
        self._output_size = self._journal_size = 0

    def replay(self, batches: Iterator[Batch]) -> Iterator[Result]:
        """Take the batches that an earlier run finished off ``batches``, and give their results."""
        self.complete = self.output.exists() and not self.partial.exists()
        written = self.output if self.complete else self.partial
        if not self.output.exists() and not (written.exists() and written.stat().st_size):
            return
        if not self.path.exists():
            raise already_exists(written)
        with self.path.open("rb") as journal, written.open("rb") as output:
            earlier = _next_entry(journal) or {}
            # --overwrite was given for one file, and not for whatever has its name by now.
            if not self.complete and self._output_digest() not in (None, earlier.get("replaces")):
                raise already_exists(self.output)
            for part, value in self.run.items():
                if earlier.get(part) != value:
                    raise self._changed(written, part)
            self._journal_size = journal.tell()
            while entry := _next_entry(journal):
                data = output.read(entry["bytes"])
                if (len(data), zlib.crc32(data)) != (entry["bytes"], entry["crc"]):
                    break
                if batch_digest(next(batches, [])) != entry["input"]:
                    raise self._changed(written, "input")
                self._output_size, self._journal_size = output.tell(), journal.tell()
                bad_rows = [BadRow(*row) for row in entry["bad_rows"]]
                yield Result(data, entry["notes"], bad_rows, entry["input"])
        if self.complete and (self._output_size != written.stat().st_size or next(batches, None)):
            raise already_exists(written)

    @contextmanager
    def appending(self) -> Iterator[None]:
        """Go on after what was replayed. Whatever else the two files hold is dropped."""
        with self.partial.open("ab") as self._output, self.path.open("ab") as self._journal:
            self._output.truncate(self._output_size)
            self._journal.truncate(self._journal_size)
            if not self._journal_size:
                self._log(self.run | {"replaces": self._output_digest()})
            yield
            os.fsync(self._output.fileno())
        self.partial.replace(self.output)

    def append(self, result: Result) -> None:
        """Write a batch's output, and then note that it is done."""
        self._output.write(result.data)
        self._output.flush()
        self._log(
            {
                "input": result.input_digest,
                "bytes": len(result.data),
                "crc": zlib.crc32(result.data),
                "notes": result.notes,
                "bad_rows": result.bad_rows,
            }
        )

    def _output_digest(self) -> str | None:
        if not self.output.exists():
            return None
        with self.output.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _log(self, entry: dict[str, Any]) -> None:
        self._journal.write(json.dumps(entry).encode("ascii") + b"\n")
        self._journal.flush()

    def _changed(self, written: Path, part: str) -> InputError:
        return InputError(
            f"{written} is from an earlier run, and the {part} changed since. "
            "Choose another output, or start again with --overwrite."
        )


def _next_entry(journal: BinaryIO) -> dict[str, Any] | None:
    """None at the end, and at a line that a crash cut short."""
    line = journal.readline()
    with suppress(ValueError):
        if line.endswith(b"\n") and isinstance(entry := json.loads(line), dict):
            return entry
    return None


def beside(output: Path, suffix: str) -> Path:
    """The output's own name with one more suffix."""
    return output.with_name(f"{output.name}.{suffix}")


def already_exists(path: Path) -> InputError:
    """The error to raise rather than replace someone's results."""
    return InputError(f"{path} exists already. Choose another output, or pass --overwrite.")
