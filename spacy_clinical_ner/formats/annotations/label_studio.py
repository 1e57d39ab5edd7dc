"""Label Studio's JSON and JSON_MIN exports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .drafts import Draft, Mention
from .objects import Row

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"([a-z][a-z0-9-]*://|/data/)\S+")


class _Task(NamedTuple):
    row: Row
    data: dict[str, Any]
    # Each annotator's name and mentions.
    annotations: list[tuple[str, list[Mention]]]


def recognises(row: Row) -> bool:
    fields = row.fields
    return "entities" not in fields and (
        isinstance(fields.get("data"), dict)
        or "annotation_id" in fields
        or bool(_region_lists(row))
    )


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    tasks = [_full(row) if isinstance(row.fields.get("data"), dict) else _flat(row) for row in rows]
    annotated = [task for task in tasks if task.annotations]
    name = _text_field(annotated) if annotated else ""
    for row, data, annotations in tasks:
        if not annotations:
            yield Draft.unannotated(row.source)
        for annotator, mentions in annotations:
            text = row.get(name, str, data)
            if _ADDRESS.fullmatch(text):
                raise row.error(
                    "the task holds the address of its text, which is never fetched. "
                    "Put the text itself in the export"
                )
            note = row._replace(fields={**data, "id": row.fields.get("id")})
            record = note.record(text, [name])
            yield Draft(record, mentions, (record.id, text), annotator, submitted=True)


def _full(row: Row) -> _Task:
    name = "completions" if "completions" in row.fields else "annotations"
    done = [
        annotation
        for annotation in (row.objects(name) if row.fields.get(name) else ())
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    annotations = []
    for annotation in [annotation for annotation in done if annotation.get("ground_truth")] or done:
        results = [
            result
            for result in row.objects("result", annotation)
            if result.get("type") in ("labels", "hypertextlabels")
        ]
        if len({str(result.get("to_name")) for result in results}) > 1:
            raise row.error("the task has entities in more than one text")
        regions = [row.get("value", dict, result) for result in results]
        annotations.append((_user(annotation.get("completed_by")), _mentions(row, regions)))
    return _Task(row, row.get("data", dict), annotations)


def _flat(row: Row) -> _Task:
    """JSON_MIN does not tell a skipped task from one without entities, so neither is used."""
    names = _region_lists(row)
    data = {key: value for key, value in row.fields.items() if key not in (*names, *_BOOKKEEPING)}
    mentions = _mentions(row, [region for name in names for region in row.objects(name)])
    return _Task(row, data, [(_user(row.fields.get("annotator")), mentions)] if names else [])


def _region_lists(row: Row) -> list[str]:
    return [
        name
        for name in row.fields
        if row.first_has(name, "labels") or row.first_has(name, "hypertextlabels")
    ]


def _user(user: Any) -> str:
    return str(user.get("email", user.get("id")) if isinstance(user, dict) else user)


def _mentions(row: Row, regions: list[dict[str, Any]]) -> list[Mention]:
    mentions = []
    for region in regions:
        if "startOffset" in region or "hypertextlabels" in region:
            raise row.error("HyperText and Paragraphs regions have no offsets into a plain text")
        labels = [row.label(label, "labels") for label in row.get("labels", list, region)]
        mention = row.mention({**region, "label": "?"}, "start", "end", "label", "text")
        # Label Studio escapes the line breaks in a quote.
        if mention.quote and len(mention.quote) > mention.end - mention.start:
            mention = mention._replace(quote=mention.quote.replace("\\n", "\n"))
        mentions += [mention._replace(label=label) for label in labels or [""]]
    return mentions


def _text_field(tasks: list[_Task]) -> str:
    """The project names this field, and the export does not: it is the one that is quoted."""
    quoted: Counter[str] = Counter()
    for _, data, annotations in tasks:
        quotes = [mention.quote for _, found in annotations for mention in found if mention.quote]
        for name, value in data.items():
            if isinstance(value, str):
                quoted[name] += sum(quote in value for quote in quotes)
    names = [name for name, count in quoted.items() if count == max(quoted.values())]
    if len(names) != 1 and "text" not in names:
        raise tasks[0].row.error('cannot tell which field holds the note. Name it "text"')
    return "text" if "text" in names else names[0]
