"""One whole training through spaCy's loop, into a folder that never holds half a model."""

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import srsly
import torch
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, DIR_MODEL_LAST, train
from thinc.api import Config

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.interrupts import postponed_interrupts
from ..pipeline.devices import use_device
from .configuring import config_errors, literal
from .vectors import vectors_pipeline

# Networks without a transformer are small: beyond this, threads mostly wait for each other.
MOST_THREADS = 4
_OUR_LOGGER = {"@loggers": "spacy_clinical_ner.Progress.v1"}


def run_training(
    config: Config,
    output: Path,
    *,
    vectors: str | None = None,
    gpu_id: int = -1,
    overwrite: bool = False,
    before_start: Callable[[Language], None] | None = None,
) -> bool:
    """Write ``output/model-best``. Return False if Ctrl-C or SIGTERM cut the training short.

    ``before_start`` sees the pipeline once its notes are read and it is ready to learn.
    """
    use_device(gpu_id)
    if "transformer" not in config.get("settings", {}):
        torch.set_num_threads(min(torch.get_num_threads(), MOST_THREADS))
    training = config.setdefault("training", {})
    own_logger = training.setdefault("logger", _OUR_LOGGER) != _OUR_LOGGER
    stop = {"@callbacks": "spacy_clinical_ner.StopBetweenSteps.v1"}
    training["before_update"] = stop | {"after": training.get("before_update")}
    with atomic_output(output / DIR_MODEL_BEST) as staged:
        if is_finished(output) and not overwrite:
            raise InputError(
                f"{output} already holds a model. Choose another -o, or add --overwrite."
            )
        checkpoints, finished = staged.parent / "checkpoints", False
        checkpoints.mkdir()
        nlp = _initialize(config, vectors, gpu_id, staged.parent)
        if before_start:
            before_start(nlp)
        with postponed_interrupts(), suppress(KeyboardInterrupt):
            train(
                nlp, checkpoints, use_gpu=gpu_id, stdout=sys.stdout if own_logger else io.StringIO()
            )
            finished = True
        best = _best_checkpoint(checkpoints, finished)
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
    with suppress(ValueError, AttributeError):
        return srsly.read_json(best / "meta.json").get("finished", True)
    return best.exists()


def _initialize(config: Config, vectors: str | None, gpu_id: int, scratch: Path) -> Language:
    with config_errors():
        if not vectors:
            return init_nlp(config, use_gpu=gpu_id)
        config["paths"]["vectors"] = literal(
            vectors_pipeline(vectors, config["nlp"]["lang"], scratch)
        )
        nlp = init_nlp(config, use_gpu=gpu_id)
    nlp.config["paths"]["vectors"] = literal(vectors)
    return nlp


def _best_checkpoint(checkpoints: Path, finished: bool) -> Path:
    """The folder to keep, with a note in its meta of whether the training was ``finished``."""
    best = checkpoints / DIR_MODEL_BEST
    if not (finished or (best.is_dir() and _meta(best)["performance"].get("ents_f"))):
        # Before the first real evaluation, the latest weights are the best that we have.
        best = checkpoints / DIR_MODEL_LAST
    srsly.write_json(best / "meta.json", _meta(best) | {"finished": finished})
    return best


def _meta(model: Path) -> dict:
    return srsly.read_json(model / "meta.json")
