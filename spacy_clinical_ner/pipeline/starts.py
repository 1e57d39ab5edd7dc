"""The pretrained embedders and encoders that come with the package."""

import logging
from pathlib import Path
from typing import Any

from ..recognition.storage import BUNDLED, STATE, peek_state, read_files
from .trainable import Trainable

logger = logging.getLogger("spacy_clinical_ner")
# These shape a training, and not the weights that it starts from.
_TRAINING_SETTINGS = ("adversarial", "feature_dropout", "max_rows", "head", "window")


def begin_from_start(model: Trainable, preset: str) -> None:
    """Give a new model the embedder and encoder of its language's start for this preset.

    It stays as it is where there is no such start, or where its architecture is another.
    """
    lang = str(model.state.lang)
    folder = start_folder(lang, preset)
    if not (folder / STATE).is_file():
        logger.warning(
            "There is no pretrained start for '%s', so training begins from nothing.", lang
        )
    elif _shape(peek_state(folder).architecture) != _shape(model.state.architecture):
        logger.warning(
            "The config's network is not that of the pretrained start for '%s' and the preset %s, "
            "so training begins from nothing.",
            lang,
            preset,
        )
    else:
        model.take_weights(Trainable.from_files(read_files(folder), str(folder)))


def start_folder(lang: str, preset: str) -> Path:
    """The start for ``fast`` is the language's ready-made model, less its labels."""
    return BUNDLED / (lang if preset == "fast" else f"{lang}-{preset}")


def _shape(section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    settings = section.items()
    return {k: _shape(v) for k, v in settings if k not in _TRAINING_SETTINGS and v is not None}
