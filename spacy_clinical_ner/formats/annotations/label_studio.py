"""Label Studio's JSON and JSON_MIN exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from .drafts import NO_LABEL, RELATIONS, Draft, Mention, is_code, with_details
from .objects import NoteObject

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"([a-z][a-z0-9-]*://|/data/)\S+")
_LABELS = ("labels", "hypertextlabels")


class _Annotation(NamedTuple):
    annotator: str
    mentions: list[Mention]
    unread: list[str]


class _Task(NamedTuple):
    note: NoteObject
    data: dict[str, Any]
    annotations: list[_Annotation]


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    fields = note.fields
    return "entities" not in fields and (
        isinstance(fields.get("data"), dict)
        or "annotation_id" in fields
        or bool(_lists_with(note, _LABELS))
    )


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """A draft for each annotation that was submitted. Predictions are not gold."""
    tasks = [
        _full(note) if isinstance(note.fields.get("data"), dict) else _flat(note) for note in notes
    ]
    annotated = [task for task in tasks if task.annotations]
    name = _text_field(annotated) if annotated else ""
    for note, data, annotations in tasks:
        if not annotations:
            yield Draft.unannotated(note.source)
        for annotator, mentions, unread in annotations:
            text = note.get(name, str, data)
            if _ADDRESS.fullmatch(text):
                raise note.error(
                    "the task holds the address of its text, which is never fetched. "
                    "Put the text itself in the export"
                )
            flat = note._replace(fields={**data, "id": note.fields.get("id")})
            record = flat.record(text, [name])
            key = record.id, text
            yield Draft(record, mentions, key, annotator, submitted=True, unread=unread)


def _full(note: NoteObject) -> _Task:
    name = "completions" if "completions" in note.fields else "annotations"
    done = [
        annotation
        for annotation in (note.objects(name) if note.fields.get(name) else ())
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    annotations = [
        _annotation(note, annotation.get("completed_by"), note.objects("result", annotation))
        for annotation in [one for one in done if one.get("ground_truth")] or done
    ]
    return _Task(note, note.get("data", dict), annotations)


def _flat(note: NoteObject) -> _Task:
    """JSON_MIN does not tell a skipped task from one without entities, so neither is used."""
    labelled, chosen = _lists_with(note, _LABELS), _lists_with(note, ("choices",))
    used = (*labelled, *chosen, *_BOOKKEEPING)
    data = {key: value for key, value in note.fields.items() if key not in used}
    results = [
        {"type": "labels" if name in labelled else "choices", "from_name": name, "value": region}
        for name in dict.fromkeys((*labelled, *chosen))
        for region in note.get(name, list)
    ]
    annotations = [_annotation(note, note.fields.get("annotator"), results)] if labelled else []
    return _Task(note, data, annotations)


def _lists_with(note: NoteObject, keys: tuple[str, ...]) -> list[str]:
    """The fields that list regions, of which at least one has one of ``keys``."""
    return [
        name
        for name, items in note.fields.items()
        if isinstance(items, list)
        and any(isinstance(item, dict) and not item.keys().isdisjoint(keys) for item in items)
    ]


def _annotation(note: NoteObject, user: Any, results: list[dict[str, Any]]) -> _Annotation:
    regions = [result for result in results if result.get("type") in _LABELS]
    if len({str(region.get("to_name")) for region in regions}) > 1:
        raise note.error("the task has entities in more than one text")
    keys = set(map(_region_key, regions))
    details: dict[Hashable, list[tuple[str | None, str]]] = defaultdict(list)
    unread = []
    for result in results:
        found = _details(result) if _region_key(result) in keys else []
        details[_region_key(result)] += found
        if not found and result.get("type") not in _LABELS:
            unread.append(RELATIONS)
    mentions = [
        with_details(mention, details[_region_key(region)], unread)
        for region in regions
        for mention in _mentions(note, note.get("value", dict, region))
    ]
    name = user.get("email", user.get("id")) if isinstance(user, dict) else user
    return _Annotation(str(name), mentions, unread)


def _region_key(result: dict[str, Any]) -> Hashable:
    """What the results about one region share. JSON_MIN has only their offsets."""
    if result.get("id") is not None or not isinstance(value := result.get("value"), dict):
        return str(result.get("id"))
    return str(value.get("start")), str(value.get("end"))


def _details(result: dict[str, Any]) -> list[tuple[str | None, str]]:
    """A choice is an attribute under its control's name, and a control named "code" is the code."""
    name, kind = str(result.get("from_name") or "choice"), result.get("type")
    if kind in _LABELS:
        return [(None, text) for text in _strings(result.get("meta"), "text") if is_code(text)]
    values = _strings(result.get("value"), "text" if kind == "textarea" else "choices")
    if name.casefold() == "code":
        return [(None, value) for value in values]
    if kind == "textarea":
        return [(None, value) for value in values if is_code(value)]
    return [(name, value) for value in values]


def _strings(fields: Any, name: str) -> list[str]:
    values = fields.get(name) if isinstance(fields, dict) else None
    values = values if isinstance(values, list) else [values]
    return [value.strip() for value in values if isinstance(value, str) and value.strip()]


def _mentions(note: NoteObject, region: dict[str, Any]) -> list[Mention]:
    """One for each of the region's labels."""
    if "startOffset" in region or "hypertextlabels" in region:
        raise note.error("HyperText and Paragraphs regions have no offsets into a plain text")
    mention = note.mention({**region, "label": NO_LABEL}, "start", "end", "label", "text")
    # Label Studio escapes the line breaks in a quote.
    if mention.quote and len(mention.quote) > mention.end - mention.start:
        mention = mention._replace(quote=mention.quote.replace("\\n", "\n"))
    if not region.get("labels"):
        return [mention]
    labels = note.get("labels", list, region)
    return [mention._replace(label=note.label(label, "labels")) for label in labels]


def _text_field(tasks: list[_Task]) -> str:
    """The project names this field, and the export does not: it is the one that is quoted."""
    quoted: Counter[str] = Counter()
    for _, data, annotations in tasks:
        quotes = [mention.quote for one in annotations for mention in one.mentions if mention.quote]
        for name, value in data.items():
            if isinstance(value, str):
                quoted[name] += sum(quote in value for quote in quotes)
    names = [name for name, count in quoted.items() if count == max(quoted.values())]
    if len(names) != 1 and "text" not in names:
        raise tasks[0].note.error('cannot tell which field holds the note. Name it "text"')
    return "text" if "text" in names else names[0]
