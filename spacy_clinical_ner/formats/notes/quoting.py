"""Signs that a table's quoting is broken, although every row parses.

Unquoted, a note's second line passes for a row, and its first words for an id. With two stray
quotation marks, several rows pass for one note. The table's ids give both away.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..rows import BadRow, Row

_SAMPLE = 100
_CHINESE = "\u3400-\u9fff"
_LETTER = r"[^\W\d_]"
# What an id may have in common with prose. A table's ids may have any of it too, as names do.
_TRAITS = {
    "no digit": re.compile(r"\A\D+\Z"),
    "a space": re.compile(r"\S\s+\S"),
    "two words": re.compile(rf"{_LETTER}{{2}}\W*\s\W*{_LETTER}"),
    "Chinese": re.compile(f"[{_CHINESE}]"),
    "a sentence": re.compile(rf"(\s+\S+){{7}}|[{_CHINESE}]{{12}}|[，。；：]"),
}
_PLAINLY_PROSE = re.compile(rf"[{_CHINESE}]{{2}}|({_LETTER}{{2}}\S*\s.*?){{2}}{_LETTER}")
# A word, or anything with a space in it. Hashes can be all letters by chance.
_PERHAPS_PROSE = re.compile(rf"\A(?![a-fA-F-]+\Z)\D*{_LETTER}{{3}}\D*\Z|\S\s+\S|[{_CHINESE}]")
_LONGEST_ID = 200
_DIGITS = re.compile(r"\d+")


class ParsedRow(NamedTuple):
    """A row, and what its lines show about its quoting."""

    row: Row | BadRow
    # The cell where the id should be. Even a bad row has one.
    id_cell: str
    # If any cell is quoted, the row's writer knew to quote.
    quoted: bool = False


def without_prose_ids(
    rows: Iterator[ParsedRow], id_name: str, text_name: str, *, id_comes_first: bool, is_id: bool
) -> Iterator[Row | BadRow]:
    """Turn each row whose id reads like prose, unlike the table's other ids, into a bad row.

    Another column may stand in for the id, but is judged only if its values are plain codes.
    """
    head = list(islice(rows, _SAMPLE))
    usual = _usual_traits(head, id_comes_first)
    if usual and not is_id:
        yield from (parsed.row for parsed in chain(head, rows))
        return
    for row, id_cell, quoted in chain(head, rows):
        if isinstance(row, Row) and not id_cell.isdigit():
            runs_on = "\n" in id_cell.strip() or "\r" in id_cell.strip()
            if runs_on or (not quoted and _is_prose(id_cell, row.fields[text_name], usual)):
                row = BadRow(
                    row.source,
                    f'"{id_name.strip()}" reads like a part of a note. A note with line breaks '
                    "must be in quotation marks: without them, the note beside this line is cut",
                )
        yield row


def _traits(note_id: str) -> set[str]:
    start = note_id.strip()[:_LONGEST_ID]
    return {name for name, pattern in _TRAITS.items() if pattern.search(start)}


def _usual_traits(head: list[ParsedRow], id_comes_first: bool) -> set[str]:
    """Those of the cells that are surely ids.

    A majority would not do: a note has many lines, and only one id.
    """
    filled = [parsed for parsed in head if parsed.id_cell.strip()]
    sure = [parsed for parsed in filled if parsed.quoted and isinstance(parsed.row, Row)]
    if id_comes_first:
        sure += filled[:1]  # Nothing stands above it that it could be the rest of.
    if sure:
        return {trait for parsed in sure for trait in _traits(parsed.id_cell)}
    # Some of these are ids, so what all of them have is usual. If that is no digit, they are names.
    traits = [_traits(parsed.id_cell) for parsed in filled if isinstance(parsed.row, Row)]
    shared = set.intersection(*traits) if traits else set()
    are_names = "no digit" in shared and sum("two words" in one for one in traits) > len(traits) / 2
    return shared | {"a space", "two words"} if are_names else shared


def _is_prose(id_cell: str, text: str, usual: set[str]) -> bool:
    note_id = id_cell.strip()[:_LONGEST_ID]
    if not _PERHAPS_PROSE.search(note_id) or _traits(note_id) <= usual:
        return False
    # A word or two may be an odd id. But prose has a space after its commas, and a note's rest
    # seldom starts with a capital as a note does.
    return bool(_PLAINLY_PROSE.search(note_id)) or id_cell[0] == " " or not text[:1].isupper()


def holds_rows(lines: list[str], separator: str, width: int, id_position: int) -> bool:
    """Whether each of the lines that were parsed as one row looks like a row of its own."""
    if any('""' in line for line in lines):  # Only a writer that knows to quote doubles the mark.
        return False
    rows = [line.split(separator) for line in lines if line.strip()]
    if len(rows) < 2 or any(len(cells) < width for cells in rows):
        return False
    own, *others = (cells[id_position].strip().strip('"') for cells in rows)
    if not all(_alike(own, other) for other in others):
        return False
    if not (own.isdigit() and len(own) < 4):
        return True
    # A note may start its lines with small numbers too: in a numbered list, or as in "38,5".
    is_list = others == [str(number) for number in range(1, len(others) + 1)] and own != "0"
    return not is_list and not (separator == "," and _all_run_on(rows[1:], id_position))


def _alike(first: str, second: str) -> bool:
    if _DIGITS.sub("0", first) == _DIGITS.sub("0", second):
        return abs(len(first) - len(second)) <= 1 or len(first) > 4 < len(second)
    if not (first and second) or first.isdigit() or second.isdigit():
        return False
    traits = _traits(first)
    return traits == _traits(second) and (len(first) == len(second) or "two words" in traits)


def _all_run_on(rows: Iterable[list[str]], position: int) -> bool:
    """Whether a digit or a space follows the comma beside each id, as in a number or a sentence."""
    return all(re.match(r"[\d ]", cells[max(position, 1)]) for cells in rows)
