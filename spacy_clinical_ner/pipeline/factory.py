"""Registers ``clinical_ner``. spaCy imports this for every pipeline, so it stays light."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..formats.docs import SPANS_KEY


@Language.factory(
    "clinical_ner",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type", "span._.confidence"],
    default_config={
        "model": None,
        "path": None,
        "threshold": None,
        "spans_key": SPANS_KEY,
        "overwrite_ents": False,
        "scorer": {"@scorers": "spacy_clinical_ner.Scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_clinical_ner(
    nlp: Language,
    name: str,
    model: Model | None,
    path: str | None,
    threshold: float | None,
    spans_key: str,
    overwrite_ents: bool,
    scorer: Callable | None,
) -> Any:
    """The component, whose settings the manual lists."""
    from .component import ClinicalNER

    return ClinicalNER(
        nlp.vocab,
        model,
        name,
        lang=nlp.lang or "xx",
        path=path,
        threshold=threshold,
        spans_key=spans_key,
        overwrite_ents=overwrite_ents,
        scorer=scorer,
    )
