"""Predictions on a Doc: writing them beside other components' entities, and reading them back.

A confidence is kept in two places, since neither survives everything. The span group's ``attrs``
survive a default DocBin. ``doc.user_data`` survives a filtered group, and spaCy moves its keys
along when it joins or cuts Docs.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import srsly
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span, SpanGroup

from ..core.records import Entity, in_text_order
from ..formats.docs import covering_spans, stored_confidence

_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3


def register_extensions() -> None:
    """Add ``span._.confidence``. Another package's attribute of that name is left alone."""
    if not Span.has_extension("confidence"):
        Span.set_extension("confidence", getter=confidence, setter=_set_confidence)


def write_entities(doc: Doc, entities: Sequence[Entity], *, key: str, overwrite: bool) -> None:
    """All go to ``doc.spans[key]`` and the outermost to ``doc.ents``. They come in text order."""
    is_fresh = not doc.has_annotation("ENT_IOB")
    if is_fresh:
        # Ten times as fast as the ``default="outside"`` of set_ents.
        outside: Any = np.empty(len(doc), np.uint64)
        outside.fill(_OUTSIDE)
        doc.from_array(ENT_IOB, outside)
    if not entities and (is_fresh or not overwrite):
        doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": [], "confidence": {}})
        return
    spans: dict[str, Span] = {}
    scores: dict[str, float] = {}
    ranking = []
    store = _storing(doc)
    for span, entity in zip(covering_spans(doc, entities), entities, strict=True):
        start, end, score = span.start_char, span.end_char, entity.score or 0.0
        name = f"{start}:{end}:{entity.label}"
        # Coarse tokens can make one span of two entities.
        if score >= scores.get(name, 0.0):
            spans[name], scores[name] = span, score
            ranking.append((start, -end, -score, name))
            store(start, end, entity.label, score)
    # "scores" is spaCy's own convention.
    attrs = {"scores": list(scores.values()), "confidence": scores}
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=list(spans.values()))

    # Of two labels on one span, the more confident goes to ``doc.ents``.
    ranked = [spans[name] for _, _, _, name in sorted(ranking)]
    if is_fresh:
        doc.set_ents(_free(ranked, bytearray(len(doc))), default="unmodified")
    elif overwrite:
        doc.set_ents(_free([*ranked, *doc.ents], bytearray(len(doc))), default="outside")
    else:
        taken = bytearray(np.isin(doc.to_array(ENT_IOB), (_INSIDE, _BEGIN)).tobytes())
        doc.set_ents(_free(ranked, taken), default="unmodified")


def confidence(span: Span) -> float | None:
    """The getter of ``span._.confidence``. None for a span that we did not predict."""
    return stored_confidence(span.doc, span.start_char, span.end_char, span.label_)


def read_entities(doc: Doc, keys: Iterable[str], *, with_ents: bool) -> list[Entity]:
    """The entities in these span groups, and ``with_ents`` in ``doc.ents`` too."""
    strings = doc.vocab.strings
    # Each as (start, end, label, code). A ruler's patterns give their ``id`` as the code.
    stated = [(s.start_char, s.end_char, s.label, s.kb_id or s.id) for s in doc.ents if with_ents]
    for key in keys:
        # A group's spans point at the wrong tokens once a later component has merged some, but its
        # saved form still has their characters.
        for packed in (
            srsly.msgpack_loads(doc.spans[key].to_bytes())["spans"] if key in doc.spans else ()
        ):
            span_id, kb_id, label, _, _, start, end = struct.unpack(">QQQllll", packed)
            stated.append((start, end, label, kb_id or span_id))
    codes: dict[tuple[int, int, str], str | None] = {}
    for start, end, label, code in stated:
        place = start, end, strings[label]
        codes[place] = codes.get(place) or strings[code] or None
    return in_text_order(
        Entity(*place, stored_confidence(doc, *place), code=code) for place, code in codes.items()
    )


def _set_confidence(span: Span, score: float | None) -> None:
    _storing(span.doc)(span.start_char, span.end_char, span.label_, score)


def _storing(doc: Doc) -> Callable[[int, int, str, float | None], None]:
    user_data: dict[Any, Any] = doc.user_data
    is_ours = Span.get_extension("confidence")[2] is confidence

    def store(start: int, end: int, label: str, score: float | None) -> None:
        # spaCy keys an attribute by offsets alone, so each label gets a name of its own.
        user_data["._.", "confidence:" + label, start, end] = score
        if is_ours:  # ``Doc.to_json`` looks only under the attribute's own name.
            user_data["._.", "confidence", start, end] = score

    return store


def _free(spans: Iterable[Span], taken: bytearray) -> list[Span]:
    """Each span whose tokens are not yet taken, in order of precedence."""
    chosen = []
    for span in spans:
        start, end = span.start, span.end
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append(span)
    return chosen
