"""Where a Doc keeps what a Span has no field for, such as its confidence.

Each value is kept in two places, since neither survives everything. The span group's ``attrs``
survive a default DocBin. ``doc.user_data`` survives a filtered group, and spaCy moves its keys
along when it joins or cuts Docs.
"""

from typing import Any

from spacy.tokens import Doc

# Each is also the name of an extension of Span.
CONFIDENCE, ATTRIBUTES, TERM, CODE_SCORE = DETAILS = (
    "confidence",
    "attributes",
    "term",
    "code_score",
)


def stored(doc: Doc, name: str, start: int, end: int, label: str) -> Any:
    """The value that one of our components left on the Doc for this entity, or None."""
    user_data: dict[Any, Any] = doc.user_data
    # ``Doc.from_json`` sets the value through a span without a label.
    for own_name in (f"{name}:{label}", f"{name}:"):
        if (key := ("._.", own_name, start, end)) in user_data:
            return user_data[key]
    place = f"{start}:{end}:{label}"
    for group in doc.spans.values():
        if place in group.attrs.get(name, ()):
            return group.attrs[name][place]
    return None


def has_detail(doc: Doc, name: str) -> bool:
    """Whether any entity may have a value of this name."""
    keys: Any = doc.user_data
    names = {key[1] for key in keys if type(key) is tuple and len(key) == 4}
    in_user_data = any(str(own).startswith(name) for own in names)
    return in_user_data or any(name in group.attrs for group in doc.spans.values())
