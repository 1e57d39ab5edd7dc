"""The saved form of a model: a few named files, the same on disk and in bytes."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..core.errors import InputError
from ..core.files import atomic_output
from .migration import upgrade_fields
from .state import State

FORMAT_VERSION = 2
STATE, WEIGHTS, TOK2VEC = "component.json", "weights.safetensors", "tok2vec.msgpack"
# The files of the model that finds the kept labels lie in this subfolder.
KEPT = "kept/"
BUNDLED = Path(__file__).parent.parent / "bundled"
BUNDLED_LANGUAGES = ("en", "es", "zh")

# By name, with a forward slash after a subfolder.
Files = dict[str, bytes]


def seal(files: Files, fields: dict[str, Any], name: str) -> Files:
    """The files and a JSON file ``name``, with the fields, the format and the files' checksums."""
    checksums = {other: _checksum(data) for other, data in files.items()}
    fields = {"format_version": FORMAT_VERSION, "checksums": checksums, **fields}
    return {name: json.dumps(fields, ensure_ascii=False).encode("utf-8"), **files}


def unseal(files: Files, name: str) -> dict[str, Any]:
    """The fields in today's format, if the other files given are undamaged."""
    fields = json.loads(files[name])
    version = fields.pop("format_version")
    if version == 1:
        return upgrade_fields(fields)
    if version != FORMAT_VERSION:
        raise ValueError(
            f"its format version is {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade spacy-clinical-ner"
        )
    for other, expected in fields.pop("checksums").items():
        if other in files and _checksum(files[other]) != expected:
            raise ValueError(f"{other} is damaged: its checksum is wrong")
    return fields


def read_state(files: Files, source: str) -> State:
    """The state of a recognizer of any released format."""
    with loading(source):
        return State.from_fields(unseal(files, STATE))


def peek_state(folder: Path) -> State:
    """A saved model's state, without reading its weights."""
    with loading(str(folder)):
        return read_state({STATE: (folder / STATE).read_bytes()}, str(folder))


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Turn the ways in which a damaged model fails into one readable error."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"Cannot load the model in {source}: {error} is missing.") from error
    except (ValueError, TypeError, RuntimeError, OSError, SafetensorError) as error:
        raise InputError(f"Cannot load the model in {source}: {error}.") from error


def read_files(folder: Path) -> Files:
    """The files of the model in a component's folder."""
    paths = (folder / name for name in (STATE, WEIGHTS, TOK2VEC))
    files = {path.name: path.read_bytes() for path in paths if path.is_file()}
    kept = read_files(folder / KEPT) if (folder / KEPT).is_dir() else {}
    return files | {KEPT + name: data for name, data in kept.items()}


def write_files(files: Files, folder: Path) -> None:
    """Replace the folder with these files, all at once."""
    with atomic_output(folder) as staged:
        for name, data in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(data)


def is_bundled(name: str) -> bool:
    """Whether the name means a bundled model. If it could also mean a user's, that is an error."""
    if name in BUNDLED_LANGUAGES and (_components(Path(name)) or Path(name, "config.cfg").exists()):
        raise InputError(
            f"{name} names both a bundled model and the one in {Path(name).resolve()}. "
            f"Write ./{name} for the folder, or rename the folder to use the bundled model."
        )
    return name in BUNDLED_LANGUAGES


def find_component(path: str) -> Path:
    """The component's folder, given it, its pipeline, a training's output or a bundled language."""
    if is_bundled(path):
        return BUNDLED / path
    found = _components(Path(path))
    if not found:
        raise InputError(f"{path} is not a folder with a trained clinical_ner model.")
    if len(found) > 1:
        names = ", ".join(map(str, found))
        raise InputError(f"{path} holds several clinical_ner models. Name one of: {names}")
    return found[0]


def _components(folder: Path) -> list[Path]:
    for pattern in (STATE, f"model-best/*/{STATE}", f"*/{STATE}"):
        if found := sorted(folder.glob(pattern)):
            return [file.parent for file in found]
    return []


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
