"""The error report: one HTML page that needs no other file and no network."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..core.records import Entity
from .details import Scope, differences
from .metrics import EXPOSURES, caveats, figure
from .outcomes import ERRORS, ComparedNote, Outcome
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
    errors = _kinds_of_error(scope)
    return environment.get_template("report.html").render(
        model=model,
        gold=gold,
        summary=summary,
        caveats=caveats(summary),
        confusion=confusion(notes),
        curve=threshold_curve(notes),
        errors=errors,
        exposures=EXPOSURES,
        data={
            "lang": lang,
            "errors": errors,
            "exposures": EXPOSURES,
            "notes": [_pack_note(note, scope) for note in notes],
        },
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
        {"threshold": threshold, **precision_recall_f(right[kept].sum(), int(kept.sum()), gold)}
        for threshold in THRESHOLDS
        if (kept := confidence >= threshold).any()
    ]


def _kinds_of_error(scope: Scope) -> dict[str, str]:
    """Attributes and codes can be wrong only where both the gold and the model have them."""
    errors = dict(ERRORS)
    if scope.values:
        errors["attribute"] = "Wrong attribute"
    if scope.coded:
        errors["code"] = "Wrong code"
    return errors


def _pack_note(note: ComparedNote, scope: Scope) -> dict[str, Any]:
    """A note as ``templates/data.js`` reads it. Its many small parts are arrays, to save bytes."""
    return {
        # As a string, since JavaScript would round a long numeric id.
        "id": str(note.record.id),
        "text": note.record.text,
        "exposure": note.exposure,
        "outcomes": [_pack_outcome(outcome, scope) for outcome in note.outcomes],
    }


def _pack_outcome(outcome: Outcome, scope: Scope) -> list[Any]:
    kind, gold, predicted, unusable = outcome
    wrong = differences(gold, predicted, scope) if gold and predicted and kind == "correct" else []
    return [kind, _pack_entity(gold), _pack_entity(predicted), unusable, wrong]


def _pack_entity(entity: Entity | None) -> list[Any] | None:
    if entity is None:
        return None
    fields: list[Any] = [*entity.key, entity.score]
    if entity.attributes or entity.code:
        fields += [list(entity.attributes.items()), entity.code, entity.term, entity.code_score]
    return fields
