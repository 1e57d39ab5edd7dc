"""Prodigy: ``{"text", "spans": [{"start", "end", "label"}], "answer"}`` on each line."""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import Row

_FIELDS = ("text", "spans", "tokens", "answer")
_ANSWERS = ("accept", "reject", "ignore")


def recognises(row: Row) -> bool:
    return "entities" not in row.fields and (
        "spans" in row.fields or row.fields.get("answer") in _ANSWERS
    )


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    for row in rows:
        fields, spans = row.fields, row.optional("spans")
        # Prodigy's input files have spans and no answers.
        answer = fields.get("answer", None if spans is None else "accept")
        if answer is not None and answer not in _ANSWERS:
            raise row.error('"answer" must be accept, reject or ignore')
        # The binary view asks only whether the spans that it shows are right.
        partial = fields.get("_view_id") == "ner" or fields.get("_is_binary") is True
        if answer != "accept" or (partial and not spans):
            yield Draft.unannotated(row.source)
            continue
        text = row.get("text", str)
        internal = [name for name in fields if name.startswith("_")]
        yield Draft(
            row.record(text, [*_FIELDS, *internal]),
            [row.mention(span, "start", "end", "label", "text") for span in spans or ()],
            key=text,
            annotator=str(fields.get("_annotator_id") or fields.get("_session_id") or "unnamed"),
            submitted=True,
            partial=partial,
        )
