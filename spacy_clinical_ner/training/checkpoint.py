"""What happens to a pipeline before it is saved: calibration, and removing the notes' words."""

import copy
from collections.abc import Callable

from spacy.language import Language
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model

from ..core.records import Record
from ..formats.docs import read_gold
from ..pipeline.loading import components
from .readers import Corpus, configured_corpora


@registry.callbacks("spacy_clinical_ner.Checkpoint.v1")
def checkpoint() -> Callable[[Language], Language]:
    """For ``[training.before_to_disk]``, which runs under the averaged weights."""
    dev: list[Record] = []
    calibrated_at = None

    def before_to_disk(nlp: Language) -> Language:
        nonlocal calibrated_at
        # spaCy also saves before the model finds anything, and once more after its last scores.
        scores = nlp.meta.get("performance", {})
        if scores is calibrated_at or scores.get("ents_f") == 0:
            return without_note_text(nlp)
        calibrated_at = scores
        if not dev:
            _, corpus = configured_corpora(nlp.config)
            ours = isinstance(corpus, Corpus)
            dev.extend(corpus.records if ours else (read_gold(eg.reference) for eg in corpus(nlp)))
        for component in components(nlp):
            if component.name not in nlp.config["training"]["frozen_components"]:
                docs = nlp.pipe((record.text for record in dev), disable=[component.name])
                component.recognizer.calibrate(docs, dev)
        return without_note_text(nlp)

    return before_to_disk


def without_note_text(nlp: Language) -> Language:
    """The same pipeline over a fresh vocabulary. spaCy's own holds every word that it has seen."""
    labels = [label for labels in nlp.pipe_labels.values() for label in labels]
    clean = copy.copy(nlp)
    clean.vocab = Vocab(strings=labels, lookups=nlp.vocab.lookups)
    # Our layers keep their own copy of the vectors. spaCy's look theirs up by hash.
    models = [getattr(component, "model", None) for _, component in nlp.components]
    nodes = (node for model in models if isinstance(model, Model) for node in model.walk())
    if any(node.name == "static_vectors" for node in nodes):
        clean.vocab.vectors = copy.copy(nlp.vocab.vectors)
    return clean
