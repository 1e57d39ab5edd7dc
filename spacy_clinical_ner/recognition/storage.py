"""The saved form of the component: a few named files, the same on disk and in bytes."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..core.errors import InputError
from .calibration import Calibration

FORMAT_VERSION = 1
STATE, WEIGHTS, TOK2VEC = "component.json", "weights.safetensors", "tok2vec.msgpack"
BUNDLED = Path(__file__).parent.parent / "bundled"
BUNDLED_LANGUAGES = ("es", "zh")


@dataclass
class State:
    """All that a trained component knows besides its weights. It holds no text from a note."""

    by_character: bool
    architecture: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    layers: int = 1
    calibration: Calibration = field(default_factory=Calibration)
    # Fingerprints, so that an evaluation can tell the notes that the model has seen.
    training_notes: list[int] = field(default_factory=list)
    dev_notes: list[int] = field(default_factory=list)

    def to_json(self) -> bytes:
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(fields, ensure_ascii=False).encode("utf-8")


def read_state(files: dict[str, bytes], source: str) -> State:
    with loading(source):
        fields = json.loads(files[STATE])
        version = fields.pop("format_version")
        if version != FORMAT_VERSION:
            raise ValueError(
                f"its format version is {version} and this release reads {FORMAT_VERSION}. "
                "Upgrade spacy-clinical-ner"
            )
        return State(**{**fields, "calibration": Calibration(*fields["calibration"])})


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Turn the ways in which a damaged model fails into one readable error."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"Cannot load the model in {source}: {error} is missing.") from error
    except (ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"Cannot load the model in {source}: {error}.") from error


def read_files(folder: Path, names: Iterable[str] = (STATE, WEIGHTS, TOK2VEC)) -> dict[str, bytes]:
    paths = (folder / name for name in names)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def find_component(path: str) -> Path:
    """The component's folder, given it, its pipeline, a training's output or a bundled language."""
    if path in BUNDLED_LANGUAGES:
        return BUNDLED / path
    for pattern in (STATE, f"model-best/*/{STATE}", f"*/{STATE}"):
        found = sorted(Path(path).glob(pattern))
        if len(found) == 1:
            return found[0].parent
        if found:
            names = ", ".join(str(file.parent) for file in found)
            raise InputError(f"{path} holds several clinical_ner models. Name one of: {names}")
    raise InputError(f"{path} is not a folder with a trained clinical_ner model.")
