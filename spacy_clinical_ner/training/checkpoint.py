"""Making a pipeline ready to be saved."""

import copy
from collections.abc import Callable
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model

from .calibrating import calibrate_on_dev

_LAST_SCORES: WeakKeyDictionary[Language, dict] = WeakKeyDictionary()


@registry.callbacks("spacy_clinical_ner.Checkpoint.v1")
def checkpoint() -> Callable[[Language], Language]:
    """For ``[training.before_to_disk]``: spaCy's only hook that sees the averaged weights."""
    return _finish


def _finish(nlp: Language) -> Language:
    calibrate_on_dev(nlp)
    _keep_last_scores(nlp)
    return without_note_text(nlp)


def _keep_last_scores(nlp: Language) -> None:
    """Once the dev notes are being learnt there are no scores, so the meta keeps the last ones."""
    if nlp.meta.get("performance", {}).get("ents_per_type"):
        _LAST_SCORES[nlp] = nlp.meta["performance"]
    elif nlp in _LAST_SCORES:
        nlp.meta["performance"] = _LAST_SCORES[nlp]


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
