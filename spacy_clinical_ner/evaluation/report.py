"""The error report: one HTML page that needs no other file and no network."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..core.records import Entity
from .details import Scope
from .metrics import EXPOSURES, caveats, figure
from .outcomes import ERRORS, ComparedNote
from .strict import precision_recall_f

THRESHOLDS = [step / 100 for step in range(100)]


def render_report(
    notes: Sequence[ComparedNote],
    summary: dict[str, Any],
    scope: Scope,
    *,
    model: str,
    gold: str,
    lang: str,
) -> str:
    """The scores are rendered here. The browser draws the notes from JSON, a page at a time."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["figure"] = figure
    # Escaped, Chinese would take twice the bytes.
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template("report.html").render(
        model=model,
        gold=gold,
        summary=summary,
        caveats=caveats(summary),
        confusion=confusion(notes),
        curve=threshold_curve(notes),
        errors=ERRORS,
        exposures=EXPOSURES,
        data={"lang": lang, "errors": ERRORS, "exposures": EXPOSURES, "notes": [*map(_row, notes)]},
    )


def confusion(notes: Sequence[ComparedNote]) -> Counter[tuple[str | None, str | None]]:
    """How often each gold label was paired with each predicted one. None stands for no entity."""
    return Counter(
        (gold.label if gold else None, predicted.label if predicted else None)
        for note in notes
        for _, gold, predicted, _ in note.outcomes
    )


def threshold_curve(notes: Sequence[ComparedNote]) -> list[dict[str, float]]:
    """Strict scores without the predictions below each threshold. Empty if none has a score."""
    outcomes = [outcome for note in notes for outcome in note.outcomes]
    scores = [(o.predicted.score, o.kind == "correct") for o in outcomes if o.predicted]
    if all(score is None for score, _ in scores):
        return []
    # A rule's match has no score, and no threshold drops it.
    confidence = np.array([1.0 if score is None else score for score, _ in scores])
    right = np.array([is_right for _, is_right in scores])
    gold = sum(outcome.gold is not None for outcome in outcomes)
    return [
        {"threshold": threshold, **precision_recall_f(right[kept].sum(), kept.sum(), gold)}
        for threshold in THRESHOLDS
        if (kept := confidence >= threshold).any()
    ]


def _row(note: ComparedNote) -> dict[str, Any]:
    # As a string, since JavaScript would round a long numeric id.
    name, text = str(note.record.id), note.record.text
    outcomes = [(o.kind, _fields(o.gold), _fields(o.predicted), o.unusable) for o in note.outcomes]
    return {"id": name, "text": text, "exposure": note.exposure, "outcomes": outcomes}


def _fields(entity: Entity | None) -> tuple[int, int, str, float | None] | None:
    return None if entity is None else (*entity.key, entity.score)
