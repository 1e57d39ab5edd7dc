"""The pretrained embedders and encoders that come with the package."""

import logging
from typing import Any

from ..recognition.storage import BUNDLED, STATE, peek_state, read_files
from .trainable import Trainable

logger = logging.getLogger("spacy_clinical_ner")
# These shape a training or the head, and not the weights that a start gives.
_FREE_SETTINGS = ("adversarial", "feature_dropout", "max_rows", "head", "window")


def begin_from_start(model: Trainable) -> None:
    """Give a new model the embedder and encoder of its language's start, or say why not."""
    lang, architecture = model.state.lang, model.state.architecture
    folder, cause = BUNDLED / str(lang), "There is no"
    if (folder / STATE).is_file():
        if _fits(architecture, peek_state(folder).architecture):
            model.take_weights(Trainable.from_files(read_files(folder), str(folder)))
            return
        cause = "The config's network fits no"
    logger.warning("%s pretrained start for '%s', so training begins from nothing.", cause, lang)


def _fits(wanted: dict[str, Any], start: dict[str, Any]) -> bool:
    if _shape(wanted) != _shape(start) and not _can_widen(_shape(start), _shape(wanted)):
        return False
    # Whoever asks for a smaller table than the start's must get one.
    return wanted["embedder"].get("max_rows", 0) >= start["embedder"]["max_rows"]


def _can_widen(start: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """Whether ``wanted`` is the start with a multiple of its width, and perhaps more layers."""
    embedder, encoder = start["embedder"], start["encoder"]
    narrow, wide = embedder["width"], wanted["embedder"].get("width", 0)
    added = wanted.get("encoder", {}).get("dilations", [])[len(encoder["dilations"]) :]
    widened = start | {
        "embedder": embedder | {"width": wide, "row_width": narrow},
        "encoder": encoder | {"width": wide, "dilations": [*encoder["dilations"], *added]},
    }
    return wide > narrow and wide % narrow == 0 and wanted == widened


def _shape(section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    return {
        name: _shape(value)
        for name, value in section.items()
        if name not in _FREE_SETTINGS and value is not None and (name, value) != ("members", 1)
    }
