"""Predictions on a Doc: writing them beside other components' entities, and reading them back."""

from collections.abc import Iterable, Sequence

import numpy as np
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span, SpanGroup

from ..core.records import Entity
from ..formats.docs import covering_spans

_INSIDE, _BEGIN = 1, 3


def write_entities(doc: Doc, entities: Sequence[Entity], *, key: str, overwrite: bool) -> None:
    """All go to ``doc.spans[key]`` and the outermost to ``doc.ents``."""
    spans: dict[str, Span] = {}
    confidence: dict[str, float] = {}
    for span, entity in zip(covering_spans(doc, entities), entities, strict=True):
        # Coarse tokens can make one span of two entities.
        name = _name(span)
        spans[name] = span
        confidence[name] = max(confidence.get(name, 0.0), entity.score or 0.0)
    # A group's attrs survive DocBin and multiprocessing. "scores" is spaCy's own convention.
    attrs = {"scores": list(confidence.values()), "confidence": confidence}
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=list(spans.values()))

    # Of two labels on one span, the more confident goes to ``doc.ents``.
    names = sorted(spans, key=lambda name: (spans[name].start, -spans[name].end, -confidence[name]))
    ours = [spans[name] for name in names]
    if not doc.has_annotation("ENT_IOB"):
        doc.set_ents(_free(ours, bytearray(len(doc))), default="outside")
    elif overwrite:
        doc.set_ents(_free([*ours, *doc.ents], bytearray(len(doc))), default="outside")
    else:
        taken = bytearray(np.isin(doc.to_array(ENT_IOB), (_INSIDE, _BEGIN)).tobytes())
        doc.set_ents(_free(ours, taken), default="unmodified")


def confidence(span: Span) -> float | None:
    """The getter of ``span._.confidence``. None for a span that we did not predict."""
    name = _name(span)
    for group in span.doc.spans.values():
        if name in group.attrs.get("confidence", ()):
            return group.attrs["confidence"][name]
    return None


def read_entities(spans: Iterable[Span]) -> list[Entity]:
    return in_text_order({Entity(s.start_char, s.end_char, s.label_, confidence(s)) for s in spans})


def in_text_order(entities: Iterable[Entity]) -> list[Entity]:
    """An outer entity comes before those inside it."""
    return sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.label))


def _name(span: Span) -> str:
    return f"{span.start_char}:{span.end_char}:{span.label_}"


def _free(spans: Iterable[Span], taken: bytearray) -> list[Span]:
    """Each span whose tokens are not yet taken, in order of precedence."""
    chosen = []
    for span in spans:
        start, end = span.start, span.end
        if 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            chosen.append(span)
    return chosen
