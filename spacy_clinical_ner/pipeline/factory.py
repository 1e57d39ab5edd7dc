"""Registers the components. spaCy imports this for every pipeline, so it stays light."""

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


@Language.factory(
    "clinical_context",
    assigns=["span._.attributes"],
    default_config={"cues": None, "spans_key": SPANS_KEY},
)
def make_clinical_context(nlp: Language, name: str, cues: str | None, spans_key: str) -> Any:
    """``cues`` is a file of the user's, which adds to the language's own."""
    from .context import ClinicalContext

    return ClinicalContext(name, lang=nlp.lang or "xx", file=cues, spans_key=spans_key)


@Language.factory(
    "clinical_linker",
    assigns=["token.ent_kb_id", "span._.term", "span._.code_score"],
    default_config={"terms": None, "threshold": None, "spans_key": SPANS_KEY},
)
def make_clinical_linker(
    nlp: Language, name: str, terms: str | None, threshold: float | None, spans_key: str
) -> Any:
    """``terms`` is the file of a term list."""
    from .linker import ClinicalLinker

    lang = nlp.lang or "xx"
    return ClinicalLinker(name, lang=lang, file=terms, threshold=threshold, spans_key=spans_key)
