"""The files that hold raw notes: their names, and opening them as text."""

import gzip
import io
import os
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, TextIO

from ...core.errors import InputError
from ..decoding import GZIP_START, ZIP_START
from ..reporting import logger

STANDARD_INPUT = Path("-")
_OTHER_SUFFIXES = {"ndjson": "jsonl", "xlsm": "xlsx", "xls": "xlsx"}


class UnreadableFileError(InputError):
    """A file cannot be read to its end. ``cause`` says why, without the file's name."""

    cause: str


def display_name(path: Path) -> str:
    """What messages call the file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_gzip_name(path: PurePath) -> bool:
    """Whether the name ends in .gz."""
    return path.name[-3:].lower() == ".gz"


def format_by_name(path: PurePath) -> str:
    """The format that the suffix stands for, or else the suffix: "csv" for notes.CSV.gz."""
    suffix = (PurePath(path.stem) if is_gzip_name(path) else path).suffix[1:].lower()
    return _OTHER_SUFFIXES.get(suffix, suffix)


def without_suffix(path: PurePath) -> str:
    """The path with forward slashes, less its suffix and any .gz."""
    suffix = (PurePath(path.stem).suffix if is_gzip_name(path) else "") + path.suffix
    return path.as_posix().removesuffix(suffix)


def visible_files(folder: Path) -> Iterator[Path]:
    """In name order. Hidden files are skipped, as is the lock file of an open workbook."""
    for parent, subfolders, names in os.walk(folder, onerror=_raise):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        here = Path(parent)
        yield from (here / name for name in sorted(names) if not name.startswith((".", "~$")))


def report_other_files(folder: Path, format: str) -> None:
    """Count by suffix the files that are not of this format. If all are not, that is an error."""
    counts = Counter(map(format_by_name, visible_files(folder)))
    found = counts.pop(format, 0)
    others = ", ".join(
        f"{count:,} .{suffix}" if suffix else f"{count:,} with no suffix"
        for suffix, count in counts.most_common()
    )
    if not found:
        only = f", only {others}" if others else ""
        raise InputError(f"{folder} holds no .{format} file{only}. Check --format.")
    if others:
        logger.warning("Files left out of %s for not being .%s: %s", folder, format, others)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file or standard input, unpacked if it is gzip, with its line ends as they are."""
    try:
        raw: Any = sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb")
        with raw if hasattr(raw, "peek") else io.BufferedReader(raw) as buffered:
            start = buffered.peek(len(ZIP_START))
            if start.startswith(ZIP_START):
                raise OSError(0, "it is a zip. Unpack it, or pass --format xlsx for a workbook")
            data = gzip.GzipFile(fileobj=buffered) if start.startswith(GZIP_START) else buffered
            # Bad bytes cost only their row, where columns.fault finds them.
            with io.TextIOWrapper(data, encoding, errors="surrogateescape", newline="") as file:
                yield file
        return
    except gzip.BadGzipFile, zlib.error, EOFError:
        cause = "its gzip data is damaged or cut short"
    except OSError as error:
        cause = str(error.strerror)
    except UnicodeError:
        cause = f"not {encoding} text"
    failure = UnreadableFileError(f"{display_name(path)} cannot be read: {cause}.")
    failure.cause = cause
    raise failure from None


def _raise(error: OSError) -> None:
    raise error
