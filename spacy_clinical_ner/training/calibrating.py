"""Calibrating a pipeline's components on the dev notes that its config names."""

from spacy.language import Language

from ..pipeline.loading import components
from .readers import configured_notes


def calibrate_on_dev(nlp: Language) -> None:
    """Calibrate each component that has learnt since it was last calibrated."""
    for component in components(nlp):
        notes = component.trainable.needs_calibration and configured_notes(
            nlp, "dev", component.spans_key
        )
        if notes:
            component.calibrate(nlp, notes)
