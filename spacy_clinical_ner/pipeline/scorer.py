"""The component's scorer for ``spacy train`` and ``spacy evaluate``."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.training import Example
from spacy.util import registry

from ..evaluation.strict import strict_scores
from ..formats.docs import SPANS_KEY, read_gold
from .annotations import read_entities


def score(examples: Iterable[Example], *, spans_key: str = SPANS_KEY, **_: Any) -> dict[str, Any]:
    """Strict scores on character offsets. Nested and misaligned gold entities all count."""
    return strict_scores(
        (
            read_gold(eg.reference, spans_key),
            read_entities(eg.predicted, [spans_key], with_ents=False),
        )
        for eg in examples
    )


@registry.scorers("spacy_clinical_ner.Scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    """For the component's ``scorer`` setting."""
    return score
