"""Reading brat's standoff format: a folder with a ``.txt`` and an ``.ann`` for each note."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ...core.errors import InputError
from ...core.records import Record
from ..decoding import BOM, decode
from .drafts import RELATIONS, Draft, Mention, is_code, with_details

# The value of an attribute that is only on or off.
SWITCHED_ON = "true"
# An N line must name a terminology. This stands in for it, and is not part of the code.
NO_TERMINOLOGY = "code:"

# A quote may hold U+2028, a form feed or a carriage return, and its line goes on after them.
_LINE_END = re.compile(r"\r*\n|\r+(?=[TREAMN#*]\S*\t|T\d+ |\Z)")
_ENTITY = re.compile(
    r"(T\S*)\s+(\S+)\s+(\d{1,15}\s\d{1,15}(?:; ?\d{1,15} \d{1,15})*)(?:\s(.*))?", re.DOTALL
)
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+)\s+(\S+)(.*)")
_NORMALISATION = re.compile(r"N\S*\s+\S+\s+(\S+)\s+(\S+)")
_COMMENT = re.compile(r"#\S*\s+AnnotatorNotes\s+(\S+)(.*)")
_EVENT = re.compile(r"(E\S*)\s+\S+:(\S+)")
# Relations, events, attributes, normalisations, equivalences and comments.
_OTHER_LINE = re.compile(r"[REAMN]\d\S*\s|[*#]")


def read(files: Sequence[Path], root: Path, encoding: str) -> list[Draft]:
    """Notes of the same name and text in several subfolders are copies, one per annotator."""
    pairs: dict[Path, dict[str, Path]] = defaultdict(dict)
    for file in files:
        if file.suffix.lower() in (".txt", ".ann"):
            pairs[file.with_suffix("")][file.suffix.lower()] = file
    drafts = []
    texts_by_name = defaultdict(set)
    for stem, pair in pairs.items():
        if ".ann" not in pair:
            drafts.append(Draft.unannotated(str(pair[".txt"])))
            continue
        if ".txt" not in pair:
            raise InputError(f"{pair['.ann']}: brat needs the note beside it, in {stem.name}.txt.")
        # brat counts a BOM, so it stays in the text unless the quotes show otherwise.
        text = decode(pair[".txt"].read_bytes(), encoding, pair[".txt"])
        record = Record(stem.name, text, source=str(pair[".ann"]))
        mentions, unread = _read_annotations(pair[".ann"], encoding)
        folder = stem.parent.relative_to(root).as_posix()
        drafts.append(Draft(record, mentions, (stem.name, text), folder, unread=unread))
        texts_by_name[record.id].add(text)
    for draft in drafts:
        if len(texts_by_name[draft.record.id]) > 1:
            draft.record.id = f"{draft.annotator}/{draft.record.id}"
    return drafts


def _read_annotations(path: Path, encoding: str) -> tuple[list[Mention], list[str]]:
    """The mentions, and the kind of each line that was not read."""
    content = decode(path.read_bytes(), encoding, path).removeprefix(BOM)
    entities: list[list[str]] = []
    others = []
    for number, line in enumerate(
        _LINE_END.split(content) if "\r" in content else content.split("\n"), 1
    ):
        line = line.lstrip()
        if entity := _ENTITY.fullmatch(line):
            entities.append(list(entity.groups("")))
        elif _OTHER_LINE.match(line):
            others.append(line)
        elif line and entities and _missing_characters(*entities[-1][2:]) >= len(line.strip()):
            entities[-1][3] += f"\n{line}"  # Some converters leave a quote's line breaks in.
        elif line:
            raise InputError(
                f"{path}, line {number}: expected a brat line such as T1<tab>DRUG 0 7<tab>aspirin."
            )
    details = _details(others, {name for name, *_ in entities})
    unread = [RELATIONS] * (len(others) - sum(map(len, details.values())))
    return [
        with_details(_mention(*fields), details[name], unread)
        if name in details
        else _mention(*fields)
        for name, *fields in entities
    ], unread


def _mention(label: str, offsets: str, quote: str) -> Mention:
    gaps: tuple[tuple[int, int], ...] = ()
    if ";" in offsets:
        fragments = sorted(tuple(map(int, part.split())) for part in offsets.split(";"))
        start, end = fragments[0][0], fragments[-1][1]
        gaps = tuple((before[1], after[0]) for before, after in pairwise(fragments))
        length = sum(last - first + 1 for first, last in fragments) - 1
    else:
        start, end = map(int, offsets.split())
        length = end - start
    # brat allows a comment after the quote.
    if quote[length : length + 1].isspace():
        quote = quote[:length]
    return Mention(start, end, label, quote if quote.strip() else None, gaps)


def _missing_characters(offsets: str, quote: str) -> int:
    """How many characters the quote is short of what its offsets cover."""
    mention = _mention("", offsets, quote)
    return mention.end - mention.start - len(quote) if quote else 0


def _details(lines: list[str], entities: set[str]) -> dict[str, list[tuple[str | None, str]]]:
    """The attributes and codes of each entity. An event's belong to the entity that triggers it."""
    triggers = {
        event[1]: event[2] for line in lines if line[0] == "E" and (event := _EVENT.match(line))
    }
    details = defaultdict(list)
    for line in lines:
        name: str | None = None
        if line[0] in "AM" and (found := _ATTRIBUTE.match(line)):
            name, target, value = found[1], found[2], found[3].strip() or SWITCHED_ON
        elif line[0] == "N" and (found := _NORMALISATION.match(line)):
            target, value = found[1], found[2].removeprefix(NO_TERMINOLOGY)
        elif line[0] == "#" and (found := _COMMENT.match(line)) and is_code(found[2].strip()):
            target, value = found[1], found[2].strip()
        else:
            continue
        target = triggers.get(target, target)
        if value and target in entities:
            details[target].append((name, value))
    return details
