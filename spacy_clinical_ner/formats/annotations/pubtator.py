"""PubTator: the lines ``id|t|title`` and ``id|a|abstract``, then a line for each mention."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InputError
from ...core.records import Record
from ..decoding import BOM, split_lines
from .drafts import RELATIONS, Draft, Mention

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)")
# The id, the offsets, the quote, the label and perhaps a concept.
_MENTION = re.compile(r"([^\t]+)\t(\d{1,15})\t(\d{1,15})\t([^\t]*)\t *([^\t ][^\t]*)\t?([^\t]*)")
_RELATION = re.compile(r"([^\t]+)\t[^\t\d][^\t]*\t[^\t]+\t")
_NO_CONCEPT = ("", "-", "-1")


def recognises(first_line: str) -> bool:
    """Whether the file's first line gives this format away."""
    return bool(_PASSAGE.match(first_line))


def read(text: str, path: Path) -> Iterator[Draft]:
    """A note is the title, a space and the abstract. A mention's concept id is its code."""
    drafts: list[Draft] = []
    mentions: list[Mention] = []
    for number, line in enumerate(split_lines(text), 1):
        line, source = line.lstrip(BOM), f"{path}, line {number}"
        found = _MENTION.match(line) or _PASSAGE.fullmatch(line) or _RELATION.match(line)
        if not found:
            if line.strip():
                raise InputError(
                    f"{source}: expected a PubTator line: id|t|title, id|a|abstract, or the id, "
                    "start, end, text and label of a mention, with tabs between."
                )
        elif found.re is _PASSAGE and found[2] == "t":
            mentions = []
            drafts.append(Draft(Record(found[1], found[3], source=source), mentions))
        elif not drafts or drafts[-1].record.id != found[1]:
            raise InputError(f"{source}: the line's id is not that of the title above it.")
        elif found.re is _PASSAGE:
            drafts[-1].record.text += f" {found[3]}" if found[3] else ""
        elif found.re is _MENTION:
            _, start, end, quote, label, concept = map(str.strip, found.groups())
            code = None if concept in _NO_CONCEPT else concept
            mentions.append(Mention(int(start), int(end), label, quote or None, code=code))
        else:
            drafts[-1].unread.append(RELATIONS)
    return iter(drafts)
