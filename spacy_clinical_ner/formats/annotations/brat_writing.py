"""Writing a brat folder, with the configuration that declares its labels and attributes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ...core.errors import InputError
from ...core.records import Entity, Record
from ..reporting import report
from .brat import NO_TERMINOLOGY, SWITCHED_ON
from .drafts import is_code

_WITHIN_A_LINE = re.compile(r"[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")
# The configuration separates with these characters, and has no way to escape them.
_DECLARABLE = re.compile(r"[^\s,|#\[][^\s,|]*")
_REFERENCE = re.compile(r"[^\s:]+:\S+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_CONFIGURATION = """[entities]
{labels}

[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
{attributes}"""


def write(records: Sequence[Record], folder: Path) -> None:
    """Write a new folder. Attributes and codes that brat cannot spell are counted in a warning."""
    entities = [entity for record in records for entity in record.entities]
    labels = sorted({entity.label for entity in entities})
    for label in labels:
        if len(label.split()) > 1:
            raise InputError(f"brat allows no space in a label. Rename {label!r}.")
    values = defaultdict(set)
    for entity in entities:
        for name, value in _attributes(entity).items():
            values[name].add(value)
    switches = {name for name in values if values[name] == {SWITCHED_ON}}
    declarations = "".join(
        f"{name}\tArg:<ENTITY>"
        + ("\n" if name in switches else f", Value:{'|'.join(sorted(values[name]))}\n")
        for name in sorted(values)
    )
    folder.mkdir()
    configuration = _CONFIGURATION.format(labels="\n".join(labels), attributes=declarations)
    (folder / "annotation.conf").write_bytes(configuration.encode())
    for record, name in zip(records, _file_names(records), strict=True):
        (folder / f"{name}.txt").write_bytes(record.text.encode())
        (folder / f"{name}.ann").write_bytes("".join(_lines(record, switches)).encode())
    report(
        "Attributes and codes left out, as brat allows no space in them, nor , or | in attributes",
        [
            record.source
            for record in records
            for entity in record.entities
            for _ in range(_unwritable_details(entity))
        ],
    )


def _attributes(entity: Entity) -> dict[str, str]:
    return {
        name: value
        for name, value in entity.attributes.items()
        if _DECLARABLE.fullmatch(name) and _DECLARABLE.fullmatch(value)
    }


def _code(entity: Entity) -> str | None:
    return entity.code if entity.code and entity.code.split() == [entity.code] else None


def _unwritable_details(entity: Entity) -> int:
    return len(entity.attributes) - len(_attributes(entity)) + (_code(entity) != entity.code)


def _lines(record: Record, switches: set[str]) -> Iterator[str]:
    attribute_numbers = count(1)
    for number, entity in enumerate(record.entities, 1):
        fragments = list(_WITHIN_A_LINE.finditer(record.text, entity.start, entity.end))
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        quote = " ".join(fragment[0] for fragment in fragments)
        yield f"T{number}\t{entity.label} {offsets}\t{quote}\n"
        for name, value in _attributes(entity).items():
            stated = "" if name in switches else f" {value}"
            yield f"A{next(attribute_numbers)}\t{name} T{number}{stated}\n"
        if not (code := _code(entity)):
            continue
        if _REFERENCE.fullmatch(code) and not code.startswith(NO_TERMINOLOGY):
            yield f"N{number}\tReference T{number} {code}\t{quote}\n"
        elif is_code(code):
            # Annotators can edit a comment, with no terminology installed in brat.
            yield f"#{number}\tAnnotatorNotes T{number}\t{code}\n"
        else:
            yield f"N{number}\tReference T{number} {NO_TERMINOLOGY}{code}\t{quote}\n"


def _file_names(records: Sequence[Record]) -> Iterator[str]:
    """The ids, as names that are safe and distinct on every file system."""
    taken = set()
    for number, record in enumerate(records, 1):
        name = re.sub(r"[^\w.-]|^\.|\.$", "_", str(record.id)[:60])
        if not name or _WINDOWS_DEVICE.match(name):
            name = f"_{name}"
        while name.casefold() in taken:
            name = f"{name}-{number}"
        taken.add(name.casefold())
        yield name
