"""Records as spaCy Docs and back, without losing an entity to the tokens."""

from collections.abc import Sequence

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH
from spacy.tokens import Doc, Span, SpanGroup

from ..core.records import Entity, Record, Unusable, nesting_layers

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
        Span(doc, first, last, entity.label)
        for first, last, entity in zip(firsts, lasts, entities, strict=True)
    ]


def add_gold(doc: Doc, record: Record) -> Doc:
    """Annotate a fresh Doc of the record's text.

    Spans must lie on tokens, so the exact gold goes along in the span group's ``attrs``, which
    survive a DocBin. In ``doc.ents``, tokens under an entity that does not fit are missing.
    """
    spans = {}
    doubtful = record.doubtful
    for entity in record.entities:
        quote = record.text[entity.start : entity.end]
        start = entity.end - len(quote.lstrip())
        span = doc.char_span(start, start + len(quote.strip()), entity.label)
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
        "entities": [entity.key for entity in record.entities],
        "unusable": [tuple(entity) for entity in record.unusable],
        "unknown": record.unknown,
        "written": _annotations(doc, list(spans.values())),
    }
    doc.spans[SPANS_KEY] = SpanGroup(
        doc, name=SPANS_KEY, attrs={"gold": gold}, spans=[*spans.values()]
    )
    return doc


def read_gold(doc: Doc, spans_key: str = SPANS_KEY) -> Record:
    """The exact gold that ``add_gold`` stored, or else the Doc's own ``ents`` and span group."""
    group = doc.spans.get(spans_key, doc.spans.get(SPANS_KEY))
    present = _annotations(doc, list(group or ()))
    gold = group.attrs.get("gold") if group is not None else None
    # Someone may have corrected the spans since: then theirs are the gold.
    if gold and [tuple(entity) for entity in gold["written"]] == present:
        return Record(
            gold["id"],
            doc.text,
            [Entity(*entity) for entity in gold["entities"]],
            [Unusable(*entity) for entity in gold["unusable"]],
            [(start, end) for start, end in gold["unknown"]],
            meta=dict(gold["meta"]),
        )
    record = Record(gold["id"] if gold else "", doc.text, [Entity(*found) for found in present])
    if group is None or doc.has_annotation("ENT_IOB"):
        starts, ends = token_offsets(doc)
        missing = _runs(doc.to_array(ENT_IOB) == 0)
        record.unknown = [(int(starts[first]), int(ends[last - 1])) for first, last in missing]
    return record


def _annotations(doc: Doc, spans: list[Span]) -> list[tuple[int, int, str]]:
    return sorted({(span.start_char, span.end_char, span.label_) for span in (*doc.ents, *spans)})


def _runs(flags: np.ndarray) -> list[list[int]]:
    """The ``[first, last]`` range of each run of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
