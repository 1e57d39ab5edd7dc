"""Writing outputs so that a crash never leaves half of one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It takes the place of ``path`` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        staged, replaced = Path(scratch, path.name), Path(scratch, f"{path.name}.old")
        yield staged
        if not (staged.is_dir() and path.is_dir()):
            staged.replace(path)
            return
        # No system renames a folder over a full one.
        path.rename(replaced)
        try:
            staged.rename(path)
        except BaseException:
            replaced.rename(path)
            raise
