"""Records as spaCy Docs and back, without losing an entity to the tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH
from spacy.tokens import Doc, Span, SpanGroup

from ..core.records import Entity, Record, Unusable, nesting_layers
from .details import ATTRIBUTES, CONFIDENCE, stored

SPANS_KEY = "clinical_ner"


def token_offsets(doc: Doc) -> tuple[np.ndarray, np.ndarray]:
    """Where each of the Doc's tokens starts and ends, in characters."""
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    return starts, starts + lengths


def covering_spans(doc: Doc, entities: Sequence[Entity]) -> list[Span]:
    """Each entity as the fewest tokens that hold it. None may be blank."""
    if not entities:
        return []
    starts, ends = token_offsets(doc)
    firsts = ends.searchsorted([entity.start for entity in entities], side="right").tolist()
    lasts = starts.searchsorted([entity.end for entity in entities]).tolist()
    return [
        Span(doc, first, last, entity.label, kb_id=entity.code or "")
        for first, last, entity in zip(firsts, lasts, entities, strict=True)
    ]


def add_gold(doc: Doc, record: Record) -> Doc:
    """Annotate a fresh Doc of the record's text.

    Spans must lie on tokens, so the exact gold goes along in the span group's ``attrs``, which
    survive a DocBin. In ``doc.ents``, tokens under an entity that does not fit are missing.
    """
    spans = {}
    doubtful = record.doubtful
    for entity, trimmed in zip(record.entities, record.trimmed().entities, strict=True):
        span = doc.char_span(*trimmed.key, entity.code or "")
        if span is not None and len(span):
            spans[entity] = span
        else:
            doubtful.append((entity.start, entity.end))
    outermost = [spans[entity] for layer in nesting_layers(spans)[:1] for entity in layer]
    missing = []
    if doubtful:
        starts, ends = token_offsets(doc)
        unjudged = np.zeros(len(doc), bool)
        for start, end in doubtful:
            unjudged[ends.searchsorted(start, side="right") : starts.searchsorted(end)] = True
        for span in outermost:
            unjudged[span.start : span.end] = False
        missing = [doc[first:last] for first, last in _runs(unjudged)]
    doc.set_ents(outermost, missing=missing, default="outside")
    gold = {
        "id": record.id,
        "meta": record.meta,
        "entities": [_stored(entity) for entity in record.entities],
        "unusable": [tuple(entity) for entity in record.unusable],
        "unknown": record.unknown,
        "looked_for": None if record.looked_for is None else sorted(record.looked_for),
        "written": _annotations(doc, list(spans.values())),
    }
    doc.spans[SPANS_KEY] = SpanGroup(
        doc, name=SPANS_KEY, attrs={"gold": gold}, spans=[*spans.values()]
    )
    return doc


def read_gold(doc: Doc, spans_key: str = SPANS_KEY) -> Record:
    """The exact gold that ``add_gold`` stored, or else the Doc's own ``ents`` and span group.

    A span's ``kb_id_`` is its code. If a model made the group, its entities have their scores.
    """
    group = doc.spans.get(spans_key, doc.spans.get(SPANS_KEY))
    present = _annotations(doc, list(group or ()))
    gold = group.attrs.get("gold") if group is not None else None
    record = Record("", doc.text)
    if gold:
        record.id, record.meta = gold["id"], dict(gold["meta"])
        record.entities = [Entity(*entity) for entity in gold["entities"]]
        if gold.get("looked_for") is not None:
            record.looked_for = frozenset(gold["looked_for"])
        # Someone may have corrected the spans since: then theirs are the gold.
        if [tuple(entity) for entity in gold["written"]] == present:
            record.unusable = [Unusable(*entity) for entity in gold["unusable"]]
            record.unknown = [(start, end) for start, end in gold["unknown"]]
            return record
    attributes = {entity.key: entity.attributes for entity in record.entities}
    scores = {} if group is None else _scores(group)
    record.entities = [
        Entity(
            start,
            end,
            label,
            scores.get((start, end, label)) or stored(doc, CONFIDENCE, start, end, label),
            attributes.get((start, end, label))
            or dict(stored(doc, ATTRIBUTES, start, end, label) or {}),
            *code,
        )
        for start, end, label, *code in present
    ]
    if group is None or doc.has_annotation("ENT_IOB"):
        starts, ends = token_offsets(doc)
        missing = _runs(doc.to_array(ENT_IOB) == 0)
        record.unknown = [(int(starts[first]), int(ends[last - 1])) for first, last in missing]
    return record


def _stored(entity: Entity) -> tuple[Any, ...]:
    """The arguments that make the entity again."""
    if entity.score is None and not entity.attributes and entity.code is None:
        return entity.key
    return (
        *entity.key,
        entity.score,
        dict(entity.attributes),
        entity.code,
        entity.term,
        entity.code_score,
    )


def _annotations(doc: Doc, spans: list[Span]) -> list[tuple[Any, ...]]:
    """The start, end and label of each entity on the Doc, and then its code if it has one."""
    codes: dict[tuple[int, int, str], str] = {}
    for span in (*spans, *doc.ents):
        key = span.start_char, span.end_char, span.label_
        # spaCy's entity linker says NIL when it finds no concept.
        codes[key] = codes.get(key) or ("" if span.kb_id_ == "NIL" else span.kb_id_)
    return sorted((*key, code) if code else key for key, code in codes.items())


def _scores(group: SpanGroup) -> dict[tuple[int, int, str], float]:
    """The score of each span, where the group has spaCy's list of them."""
    scores = group.attrs.get("scores")
    # The list no longer matches once spans are added or removed.
    if scores is None or len(scores) != len(group):
        return {}
    return {
        (span.start_char, span.end_char, span.label_): float(score)
        for span, score in zip(group, scores, strict=True)
    }


def _runs(flags: np.ndarray) -> list[list[int]]:
    """The ``[first, last]`` range of each run of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
