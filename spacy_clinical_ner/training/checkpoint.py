"""What happens to a pipeline before it is saved: calibration, and removing the notes' words."""

import copy
from collections.abc import Callable

import numpy as np
from spacy.language import Language
from spacy.util import registry
from spacy.vocab import Vocab

from ..corpus.docs import read_gold
from ..evaluation.strict import judged, strict_scores
from ..pipeline.annotations import read_entities
from ..pipeline.calibration import Calibration, fit_calibration
from ..pipeline.component import ClinicalNER
from ..pipeline.loading import components
from ..records import Record, fingerprint
from .readers import Corpus, configured_corpora


@registry.callbacks("spacy_clinical_ner.Checkpoint.v1")
def checkpoint() -> Callable[[Language], Language]:
    """For ``[training.before_to_disk]``, which runs under the averaged weights."""
    dev: list[Record] = []

    def before_to_disk(nlp: Language) -> Language:
        if not dev:
            _, corpus = configured_corpora(nlp.config)
            ours = isinstance(corpus, Corpus)
            dev.extend(corpus.records if ours else (read_gold(eg.reference) for eg in corpus(nlp)))
        for component in components(nlp):
            if component.name not in nlp.config["training"]["frozen_components"]:
                calibrate(nlp, component, dev)
        return without_note_text(nlp)

    return before_to_disk


def calibrate(nlp: Language, component: ClinicalNER, dev: list[Record]) -> None:
    state = component.recognizer.state
    threshold, component.threshold, state.calibration = component.threshold, 0.0, Calibration()
    docs = nlp.pipe(record.text for record in dev)
    found = [read_entities(doc.spans[component.spans_key]) for doc in docs]
    component.threshold = threshold
    notes = list(zip(dev, found, strict=True))
    outcomes = [outcome for note in notes for outcome in judged(*note)]
    state.calibration = fit_calibration(
        np.array([entity.score for entity, _ in outcomes]),
        np.array([right for _, right in outcomes]),
        strict_scores(notes)["ents_r"],
    )
    state.dev_notes = sorted({fingerprint(record.text) for record in dev}.union(state.dev_notes))


def without_note_text(nlp: Language) -> Language:
    """The same pipeline over a fresh vocabulary. spaCy's own holds every word that it has seen."""
    labels = [label for labels in nlp.pipe_labels.values() for label in labels]
    clean = copy.copy(nlp)
    clean.vocab = Vocab(strings=labels, lookups=nlp.vocab.lookups)
    # Our layers keep their own copy of the vectors. spaCy's look theirs up by hash.
    models = [getattr(component, "model", None) for _, component in nlp.components]
    if any(
        node.name == "static_vectors" for m in models if hasattr(m, "walk") for node in m.walk()
    ):
        clean.vocab.vectors = copy.copy(nlp.vocab.vectors)
    return clean
