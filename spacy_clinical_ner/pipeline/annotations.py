"""Predictions on a Doc: writing them beside other components' entities, and reading them back."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import srsly
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span, SpanGroup

from ..core.records import Entity, Place, in_text_order
from ..formats.details import ATTRIBUTES, CODE_SCORE, CONFIDENCE, DETAILS, TERM, stored
from ..formats.docs import covering_spans

_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3
_SAVED_SPAN = struct.Struct(">QQQllll")


def register_extensions() -> None:
    """Add ``span._.confidence`` and the rest. Another package's of such a name is left alone."""
    for name in DETAILS:
        if not Span.has_extension(name):
            Span.set_extension(name, getter=_GETTERS[name], setter=partial(_set, name))


def write_entities(doc: Doc, entities: Sequence[Entity], *, key: str, overwrite: bool) -> None:
    """All go to ``doc.spans[key]`` and the outermost to ``doc.ents``. They come in text order."""
    is_fresh = not doc.has_annotation("ENT_IOB")
    if is_fresh:
        # Ten times as fast as the ``default="outside"`` of set_ents.
        outside: Any = np.empty(len(doc), np.uint64)
        outside.fill(_OUTSIDE)
        doc.from_array(ENT_IOB, outside)
    if not entities and (is_fresh or not overwrite):
        doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": [], CONFIDENCE: {}})
        return
    spans: dict[Place, Span] = {}
    scores: dict[Place, float] = {}
    for span, entity in zip(covering_spans(doc, entities), entities, strict=True):
        place, score = (span.start_char, span.end_char, entity.label), entity.score or 0.0
        # Coarse tokens can make one span of two entities.
        if score >= scores.get(place, 0.0):
            spans[place], scores[place] = span, score
    values = list(scores.values())
    # "scores" is spaCy's own convention.
    doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": values}, spans=list(spans.values()))
    write_detail(doc, CONFIDENCE, list(scores), values, key)

    # Of two labels on one span, the more confident goes to ``doc.ents``.
    ranking = sorted([(place[0], -place[1], -score, place) for place, score in scores.items()])
    ranked = [spans[place] for _, _, _, place in ranking]
    if is_fresh:
        doc.set_ents(_free(ranked, bytearray(len(doc))), default="unmodified")
    elif overwrite:
        doc.set_ents(_free([*ranked, *doc.ents], bytearray(len(doc))), default="outside")
    else:
        taken = bytearray(np.isin(doc.to_array(ENT_IOB), (_INSIDE, _BEGIN)).tobytes())
        doc.set_ents(_free(ranked, taken), default="unmodified")


def write_detail(
    doc: Doc, name: str, places: Sequence[Place], values: Sequence[Any], key: str | None
) -> None:
    """Keep a value for each of these entities, in the Doc and in any group ``key``."""
    user_data: dict[Any, Any] = doc.user_data
    is_ours, by_place = Span.get_extension(name)[2] is _GETTERS[name], {}
    for (start, end, label), value in zip(places, values, strict=True):
        # spaCy keys an attribute by offsets alone, so each label gets a name of its own.
        user_data["._.", f"{name}:{label}", start, end] = by_place[f"{start}:{end}:{label}"] = value
        if is_ours:  # ``Doc.to_json`` looks only under the attribute's own name.
            user_data["._.", name, start, end] = value
    if (group := doc.spans.get(key)) is not None:  # type: ignore[arg-type]
        group.attrs.setdefault(name, {}).update(by_place)


def write_codes(doc: Doc, entities: Sequence[Entity], key: str) -> None:
    """Give the Doc's spans at these entities' places their codes."""
    if not entities:
        return
    codes = {entity.key: entity.code or "" for entity in entities}

    def coded(spans: Iterable[Span]) -> Iterator[tuple[int, Span]]:
        for number, span in enumerate(spans):
            if code := codes.get((span.start_char, span.end_char, span.label_)):
                yield number, Span(doc, span.start, span.end, span.label, kb_id=code)

    group = doc.spans.get(key)
    for number, span in coded(group or ()):
        group[number] = span  # type: ignore[index]
    doc.set_ents([span for _, span in coded(doc.ents)], default="unmodified")
    write_detail(doc, TERM, list(codes), [entity.term for entity in entities], key)
    write_detail(doc, CODE_SCORE, list(codes), [entity.code_score for entity in entities], key)


def find_places(doc: Doc, key: str) -> list[Place]:
    """Where the entities of ``doc.ents`` and of this span group are."""
    return list(_codes_by_place(doc, [key], with_ents=True))


def read_entities(
    doc: Doc, keys: Iterable[str], *, with_ents: bool, details: bool = True
) -> list[Entity]:
    """The entities in these span groups, and ``with_ents`` in ``doc.ents`` too."""
    entities = []
    for place, code in _codes_by_place(doc, keys, with_ents=with_ents).items():
        values = (stored(doc, name, *place) if details else None for name in DETAILS)
        score, attributes, term, code_score = values
        code_name = doc.vocab.strings[code] or None
        entities.append(Entity(*place, score, attributes or {}, code_name, term, code_score))
    return in_text_order(entities)


def _codes_by_place(doc: Doc, keys: Iterable[str], *, with_ents: bool) -> dict[Place, int]:
    """A ruler's patterns give their ``id`` as the code."""
    codes = _codes_of(doc.ents if with_ents else ())
    for group in (doc.spans[key] for key in keys if key in doc.spans):
        for place, code in _codes_of_group(group).items():
            codes[place] = codes.get(place) or code
    return codes


def _codes_of(spans: Iterable[Span]) -> dict[Place, int]:
    return {(s.start_char, s.end_char, s.label_): s.kb_id or s.id for s in spans}


def _codes_of_group(group: SpanGroup) -> dict[Place, int]:
    """A group's spans point at the wrong tokens once a later component has merged some.

    Its saved form still has their characters, but takes longer to read than a note to annotate.
    """
    with suppress(IndexError):
        codes, written = _codes_of(group), group.attrs.get(CONFIDENCE, ())
        if all(f"{start}:{end}:{label}" in written for start, end, label in codes):
            return codes
    strings, saved = group.doc.vocab.strings, srsly.msgpack_loads(group.to_bytes())["spans"]
    return {
        (start, end, strings[label]): kb_id or span_id
        for span_id, kb_id, label, _, _, start, end in map(_SAVED_SPAN.unpack, saved)
    }


def _get(name: str, span: Span) -> Any:
    value = stored(span.doc, name, span.start_char, span.end_char, span.label_)
    return {} if value is None and name == ATTRIBUTES else value


def _set(name: str, span: Span, value: Any) -> None:
    write_detail(span.doc, name, [(span.start_char, span.end_char, span.label_)], [value], None)


_GETTERS = {name: partial(_get, name) for name in DETAILS}


def _free(spans: Iterable[Span], taken: bytearray) -> list[Span]:
    """Each span whose tokens are not yet taken, in order of precedence."""
    chosen = []
    for span in spans:
        start, end = span.start, span.end
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append(span)
    return chosen
