"""From a file's bytes to its text, within limits."""

import zipfile
from collections.abc import Iterator
from typing import TextIO

from ..core.errors import InputError

BOM = "\ufeff"
GZIP_START = b"\x1f\x8b"
ZIP_START = b"PK\x03\x04"
# For archives that are unpacked into memory, where a small file could otherwise fill it.
MAX_UNPACKED_BYTES = 250_000_000


def check_encoding(encoding: str) -> None:
    """Refuse a name that is not a text encoding."""
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is not an encoding that Python knows.") from None


def decode(data: bytes, encoding: str, name: object) -> str:
    """The text as it is, with its BOM and line ends."""
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. Give the file's --encoding, such "
            "as gb18030 (Chinese Windows), cp1252 (Western Windows) or utf-16."
        ) from None


def check_unpacked_size(size: int, name: object) -> None:
    """Refuse an archive that unpacks to too many bytes."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB, which is the "
            "limit. Split it, or save its notes as plain JSONL or CSV."
        )


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A file of a zip, unpacked no further than the size that the zip states for it."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def bounded_lines(file: TextIO, limit: int) -> Iterator[str | None]:
    """Each line with its end. One of ``limit`` characters or more is skipped, and gives None."""
    while line := file.readline(limit):
        if len(line) < limit:
            yield line
            continue
        while line and line[-1] not in "\r\n":
            line = file.readline(1 << 20)
        yield None


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only. ``splitlines`` also splits at characters that notes hold."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
