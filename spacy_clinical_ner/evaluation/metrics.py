"""The figures of an evaluation, as ``evaluate --json`` writes them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.records import nesting_layers
from .outcomes import ERRORS, ComparedNote
from .strict import precision_recall_f, strict_scores

EXPOSURES = {"unseen": "Unseen", "training": "Trained on", "dev": "Chose the checkpoint"}
_RESAMPLES = 1000


def summarize(notes: Sequence[ComparedNote], known_labels: set[str]) -> dict[str, Any]:
    """Scores of all the notes and, if the model has met some, of each exposure apart."""
    summary = _scores(notes)
    summary["unknown_labels"] = sorted(
        label
        for label, count in summary["gold_per_type"].items()
        if count and label not in known_labels
    )
    parts = {name: [note for note in notes if note.exposure == name] for name in EXPOSURES}
    summary["seen_notes"] = len(notes) - len(parts["unseen"])
    summary["by_exposure"] = {
        name: _scores(part) for name, part in parts.items() if part and summary["seen_notes"]
    }
    return summary


def _scores(notes: Sequence[ComparedNote]) -> dict[str, Any]:
    strict = strict_scores((note.record, note.predicted) for note in notes)
    labels = list(strict["ents_per_type"])
    exact = _count(notes, labels, right=("correct",))
    loose = _count(notes, labels, right=("correct", "boundary"))
    gold = exact[:, 1:, 2].sum(axis=0).astype(int).tolist()
    kinds = Counter(outcome.kind for note in notes for outcome in note.outcomes)
    overlap = [precision_recall_f(*row) for row in loose.sum(axis=0).tolist()]
    return {
        **strict,
        "interval": _intervals(exact, labels),
        "overlap": {**_under_spacy_keys(overlap, labels), "interval": _intervals(loose, labels)},
        "nested": _nested_recall(notes),
        "notes": len(notes),
        "gold": sum(gold),
        "gold_per_type": dict(zip(labels, gold, strict=True)),
        "errors": {kind: kinds[kind] for kind in ERRORS},
    }


def _count(notes: Sequence[ComparedNote], labels: list[str], right: tuple[str, ...]) -> np.ndarray:
    """``(notes, 1 + labels, 3)``: right, predicted and gold entities, first of all labels."""
    rows = {label: row for row, label in enumerate(labels, 1)}
    counts = np.zeros((len(notes), 1 + len(labels), 3))
    for tally, note in zip(counts, notes, strict=True):
        for kind, gold, predicted, _ in note.outcomes:
            if predicted:
                tally[rows[predicted.label], 0] += kind in right
                tally[rows[predicted.label], 1] += 1
            if gold:
                tally[rows[gold.label], 2] += 1
    counts[:, 0] = counts.sum(axis=1)
    return counts


def _intervals(counts: np.ndarray, labels: list[str]) -> dict[str, Any] | None:
    """95% percentile bootstrap. It draws whole notes, since a note's errors come together."""
    notes = len(counts)
    if notes < 2:
        return None
    random = np.random.default_rng(0)
    draws = (
        np.bincount(random.integers(notes, size=notes), minlength=notes) for _ in range(_RESAMPLES)
    )
    totals = (np.tensordot(draw, counts, axes=1).tolist() for draw in draws)
    scores = [[list(precision_recall_f(*row).values()) for row in total] for total in totals]
    bounds = np.moveaxis(np.percentile(scores, [2.5, 97.5], axis=0), 0, -1).tolist()
    return _under_spacy_keys([dict(zip("prf", row, strict=True)) for row in bounds], labels)


def _under_spacy_keys(rows: list[dict[str, Any]], labels: list[str]) -> dict[str, Any]:
    overall = {f"ents_{key}": value for key, value in rows[0].items()}
    return {**overall, "ents_per_type": dict(zip(labels, rows[1:], strict=True))}


def _nested_recall(notes: Sequence[ComparedNote]) -> dict[str, Any]:
    """Strict recall on the gold entities that ``doc.ents`` has no room for."""
    found = total = 0
    for note in notes:
        kinds = {gold: kind for kind, gold, _, unusable in note.outcomes if gold and not unusable}
        for layer in nesting_layers(kinds)[1:]:
            total += len(layer)
            found += sum(kinds[gold] == "correct" for gold in layer)
    return {"gold": total, "r": found / total if total else None}


def figure(scores: dict[str, Any], key: str, label: str | None = None) -> Any:
    """Look up "p", "r" or "f" under spaCy's keys, for one label or for all."""
    return scores[f"ents_{key}"] if label is None else scores["ents_per_type"][label][key]


def caveats(summary: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the scores."""
    messages = []
    if summary["seen_notes"]:
        notes = Counter({name: part["notes"] for name, part in summary["by_exposure"].items()})
        advice = "Go by the unseen notes." if notes["unseen"] else "Evaluate on other notes."
        messages.append(
            f"These scores run high: the model has seen {summary['seen_notes']:,} of the "
            f"{summary['notes']:,} notes (trained on: {notes['training']:,}; chose its "
            f"checkpoint: {notes['dev']:,}). {advice}"
        )
    if summary["unknown_labels"]:
        messages.append(
            "The model never learnt these labels, so their entities count as missed: "
            f"{', '.join(summary['unknown_labels'])}."
        )
    return messages
