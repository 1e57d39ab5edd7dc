"""Downloading a corpus's files, and checking that a copy of them is the published one."""

import codecs
import hashlib
import shutil
import tempfile
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath

from ..core.errors import InputError
from ..core.files import atomic_output

# Yidu-S4K's part 2 also circulates with hospitals' names unmasked in three notes.
_OTHER_EDITIONS = {"6608003b69fd6c62c7917a440cebc8bb": "82037d29db952aeccde8e4a3b692d8dd"}


def checksum(path: Path) -> str:
    """MD5 of a file or brat folder, less what copies differ in: a BOM, line ends, blank lines."""
    digest = hashlib.md5(usedforsecurity=False)
    files = [*path.glob("[!.]*.txt"), *path.glob("[!.]*.ann")] if path.is_dir() else [path]
    for file in sorted(files, key=lambda file: file.name):
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
        digest.update(b"".join(line + b"\n" for line in lines if line))
    return digest.hexdigest()


def verify(path: Path, expected: str, name: str) -> None:
    """Refuse a file or folder that is missing or has another checksum, calling it ``name``."""
    if not path.exists():
        raise InputError(f"{name} is missing.")
    if checksum(path) not in (expected, _OTHER_EDITIONS.get(expected)):
        raise InputError(f"{name} differs from the published corpus: its checksum is wrong.")


def download_missing(source: str, checksums: dict[str, str], folder: Path) -> None:
    """Download the files and brat folders named in ``checksums`` that ``folder`` lacks.

    ``source`` is a folder's address, or a zip archive's followed by "#" and the folder within it.
    """
    missing = [part for part in checksums if not (folder / part).exists()]
    if not missing:
        return
    address, _, archived_in = source.partition("#")
    print(f"Downloading from {address}", flush=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "archive.zip")
            if archived_in:
                _download(address, archive)
            for part in missing:
                with atomic_output(folder / part) as staged:
                    if archived_in:
                        _unpack(archive, f"{archived_in}/{part}", staged)
                    else:
                        _download(address + part, staged)
                    verify(staged, checksums[part], part)
    except (OSError, HTTPException, zipfile.BadZipFile, InputError) as error:
        raise InputError(
            f"The download failed: {error}\nGet {', '.join(missing)} from {source} and "
            f"put them in {folder.resolve()}. Or name the corpus's folder with --data "
            "(--vars.data in the workflow)."
        ) from error


def _download(address: str, path: Path) -> None:
    with urllib.request.urlopen(address, timeout=30) as response, path.open("wb") as file:
        shutil.copyfileobj(response, file)


def _unpack(archive: Path, inner_folder: str, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            if PurePosixPath(member.filename).match(f"{inner_folder}/*.*"):
                member.filename = PurePosixPath(member.filename).name
                zipped.extract(member, folder)
