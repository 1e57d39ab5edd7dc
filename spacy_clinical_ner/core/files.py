"""Writing outputs so that a crash never leaves half of one, and two runs never share one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It takes the place of ``path`` on success.

    Its parent is a hidden scratch folder, which is removed at the end. If the process is killed,
    the next writer of ``path`` removes it. A second writer at the same time is refused.
    """
    # Not a TemporaryDirectory: on Windows, what is moved out of one stays private to its owner.
    scratch = path.with_name(f".{path.name}.scratch")
    staged, replaced = scratch / path.name, scratch / f"{path.name}.old"

    def clear() -> None:
        if replaced.exists() and not path.exists():  # Stopped between the two renames below.
            replaced.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)

    with sole_writer(path, lock=path.with_name(f".{path.name}.lock")):
        clear()
        scratch.mkdir()
        try:
            yield staged
            if staged.is_dir() and path.is_dir():
                path.rename(replaced)  # No system renames a folder over a full one.
            staged.replace(path)
        finally:
            clear()


@contextmanager
def sole_writer(output: Path, *, lock: Path) -> Iterator[None]:
    """Keep a second run from ``output``. The system releases the lock when a run is killed."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {output}.") from None
    try:
        with held:
            yield
    finally:
        with suppress(OSError):
            lock.unlink()
