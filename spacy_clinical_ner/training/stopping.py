"""The place in spaCy's loop where a training stops for Ctrl-C."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry

from ..core.interrupts import stop_if_interrupted

BeforeUpdate = Callable[[Language, dict[str, Any]], None]


@registry.callbacks("spacy_clinical_ner.StopBetweenSteps.v1")
def stop_between_steps(after: BeforeUpdate | None = None) -> BeforeUpdate:
    """For ``[training.before_update]``, ``after`` any callback that the config had there.

    spaCy replaces its best model in two moves, and an interrupt between them would lose it.
    """
    return partial(_before_update, after)


def _before_update(first: BeforeUpdate | None, nlp: Language, progress: dict[str, Any]) -> None:
    if first:
        first(nlp, progress)
    stop_if_interrupted()
