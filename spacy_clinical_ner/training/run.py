"""One whole training through spaCy's loop, into a folder that never holds half a model."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly
import torch
from confection import ConfigValidationError
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from spacy.util import get_lang_class
from thinc.api import Config

from ..architectures.presets import DEFAULT_PRESET, load_preset
from ..core.errors import InputError
from ..core.files import atomic_output
from ..pipeline.loading import use_device
from ..recognition.storage import find_component, read_files, read_state
from ..text.tokens import splits_characters
from .vectors import vectors_pipeline

# Networks without a transformer are small: beyond this, threads mostly wait for each other.
MOST_THREADS = 4


def configure(
    preset: str | None, lang: str, start_from: str | None, overrides: dict[str, Any]
) -> Config:
    """The preset's config for this language. A fine-tuning takes its model's architecture."""
    try:
        get_lang_class(lang)
    except ImportError as error:
        raise InputError(f"spaCy has no language '{lang}'. Use a code such as zh or es.") from error
    if start_from:
        state = read_state(read_files(folder := find_component(start_from)), str(folder))
        if state.by_character != splits_characters(lang):
            raise InputError(f"{start_from} was trained on another language than '{lang}'.")
        # The default schedule is many times too long for a transformer.
        if not preset and "Transformer.v1" in str(state.architecture):
            preset = "transformer"
    with _config_errors():
        config = load_preset(preset or DEFAULT_PRESET, {"nlp.lang": lang, **overrides})
    if start_from:
        config["components"]["clinical_ner"].update(path=start_from, model=None)
    return config


def run_training(config: Config, output: Path, *, vectors: str | None, gpu_id: int) -> bool:
    """Write ``output/model-best``. Return False if Ctrl-C cut the training short."""
    use_device(gpu_id)
    if "transformer" not in config.get("settings", {}):
        torch.set_num_threads(min(torch.get_num_threads(), MOST_THREADS))
    config["training"]["logger"] = {"@loggers": "spacy_clinical_ner.Progress.v1"}
    with atomic_output(output / DIR_MODEL_BEST) as staged:
        with tempfile.TemporaryDirectory() as scratch, _config_errors():
            if vectors:
                lang = config["nlp"]["lang"]
                config["paths"]["vectors"] = vectors_pipeline(vectors, lang, Path(scratch))
            nlp = init_nlp(config, use_gpu=gpu_id)
        nlp.config["paths"]["vectors"] = vectors
        checkpoints, finished = staged.parent / "checkpoints", True
        checkpoints.mkdir()
        try:
            train(nlp, checkpoints, use_gpu=gpu_id, stdout=io.StringIO())
        except KeyboardInterrupt:
            finished = False
        best = checkpoints / DIR_MODEL_BEST
        if not finished and not (best.is_dir() and _dev_f(best)):
            # Before the first real evaluation, the latest weights are the best that we have.
            best = checkpoints / "model-last"
            if not best.is_dir():
                raise KeyboardInterrupt
        srsly.write_json(
            best / "meta.json", {**srsly.read_json(best / "meta.json"), "finished": finished}
        )
        if not finished and is_finished(output):
            # Half a training does not replace a whole one, even with --overwrite.
            with atomic_output(output / "model-interrupted") as aside:
                best.rename(aside)
            raise InputError(
                f"Interrupted. {output / DIR_MODEL_BEST} is untouched, and the best model so far "
                f"is in {output / 'model-interrupted'}."
            )
        best.rename(staged)
    return finished


def is_finished(output: Path) -> bool:
    """Whether ``output`` holds a model, other than one that Ctrl-C left."""
    best = output / DIR_MODEL_BEST
    meta = best / "meta.json"
    return srsly.read_json(meta).get("finished", True) if meta.is_file() else best.exists()


def _dev_f(model: Path) -> float:
    return srsly.read_json(model / "meta.json")["performance"]["ents_f"]


@contextmanager
def _config_errors() -> Iterator[None]:
    try:
        yield
    except ConfigValidationError as error:
        raise InputError(f"The training's settings are not valid.{error}") from error
