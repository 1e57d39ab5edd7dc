"""CoNLL columns: a token and its tag on each line, and a blank line after each note."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ...core.records import Record
from ..decoding import split_lines
from .drafts import Draft
from .tags import Tag, TaggedNote, is_wide, parse_tag, to_drafts

DOCUMENT_MARK = "-DOCSTART-"

_COMMENT = re.compile(r"# ?[\w. ]+ = ")
# Label Studio puts these two empty columns between each token and its tag.
_LABEL_STUDIO_FILLER = " -X- _ "
_CLAUSE_END = re.compile("[，。；！？]")


class _Line(NamedTuple):
    number: int
    # All but the tag.
    columns: list[str]
    tag: Tag
    # Spaces separate the columns, so a token with a space looks like two of them.
    by_spaces: bool


def read(text: str, path: Path) -> Iterator[Draft]:
    """Each block of lines is a note."""
    blocks = list(_blocks(text, path))
    _mend_spaced_tokens([line for _, block in blocks for line in block if line.by_spaces], path)
    column = int(all(_is_numbered(block) for _, block in blocks))
    notes = [
        TaggedNote(
            new_record(path, number, block[0].number, document),
            [line.columns[column] for line in block],
            [line.tag for line in block],
        )
        for number, (document, block) in enumerate(blocks, 1)
    ]
    _refuse_whole_sentences(notes, from_label_studio=_LABEL_STUDIO_FILLER in text)
    return to_drafts(notes)


def new_record(path: Path, number: int, line: int, document: int) -> Record:
    """The empty record of a file's note, which comes after ``document`` document marks."""
    meta = {"document": f"{path.stem}-{document}"} if document else {}
    return Record(f"{path.stem}-{number}", "", meta=meta, source=f"{path}, line {line}")


def _blocks(text: str, path: Path) -> Iterator[tuple[int, list[_Line]]]:
    """Each run of lines, and the number of document marks before it."""
    document = 0
    block: list[_Line] = []
    for number, line in enumerate([*split_lines(text), ""], 1):
        if not line.strip() or line.startswith(DOCUMENT_MARK):
            if block:
                yield document, block
            block = []
            document += line.startswith(DOCUMENT_MARK)
            continue
        columns, by_spaces = _columns(line)
        tag = parse_tag(columns.pop())
        if line[0] == "#" and (_COMMENT.match(line) or not tag):
            continue
        if not tag or not columns:
            raise InputError(
                f"{path}, line {number}: expected JSON, or CoNLL columns: a token, a space or tab, "
                "and last a tag such as O or B-DRUG."
            )
        block.append(_Line(number, columns, tag, by_spaces))


def _columns(line: str) -> tuple[list[str], bool]:
    """The line's columns, with the whole tag last, and whether spaces separate them."""
    line = line.rstrip(" \t")
    if _LABEL_STUDIO_FILLER in line:
        token, _, tag = line.rpartition(_LABEL_STUDIO_FILLER)
        return [token or " ", tag.strip()], False
    by_spaces = "\t" not in line.lstrip(" ")
    # Not split(): U+3000 and U+2028 can be tokens.
    cells = line.split(" ") if by_spaces else [cell.strip(" ") for cell in line.split("\t")]
    columns = cells if all(cells) else [cell for cell in cells if cell]
    if len(columns) == 1 and line[0] in " \t":
        return [" ", *columns], False  # The token is itself a space.
    if by_spaces and len(columns) > 2 and columns[-1] not in ("O", "o", "-"):
        # A label may hold spaces, as in "B-Drug Name": the tag starts at its prefix.
        start = max((i for i, cell in enumerate(columns) if i and _has_label(cell)), default=-1)
        columns[start:] = [" ".join(columns[start:])]
    return columns, by_spaces


def _has_label(cell: str) -> bool:
    return len(cell) > 1 and parse_tag(cell) is not None


def _mend_spaced_tokens(lines: list[_Line], path: Path) -> None:
    """A line with more columns than the others has a space in its token. No word may be lost."""
    if len({len(line.columns) for line in lines}) <= 1:
        return
    outside = Counter(len(line.columns) for line in lines if not line.tag.label)
    inside = Counter(len(line.columns) for line in lines if line.tag.label)
    widths = outside or inside
    usual = min(widths, key=lambda width: (-widths[width], width))
    # If every entity has the same further column, that is no coincidence: it may hold a code.
    entities_have_more = len(inside) == 1 and inside.total() > 2 and usual not in inside
    for number, columns, *_ in lines:
        if len(columns) == usual:
            continue
        if usual > 1 or entities_have_more or any(map(_has_label, columns[1:])):
            raise InputError(
                f"{path}, line {number}: this line has {len(columns) + 1} columns and others have "
                f"{usual + 1}. If a token or label holds a space, separate the columns with tabs."
            )
        columns[:] = [" ".join(columns)]


def _is_numbered(block: list[_Line]) -> bool:
    return all(
        len(line.columns) > 1 and line.columns[0] == str(number)
        for number, line in enumerate(block, 1)
    )


def _refuse_whole_sentences(notes: list[TaggedNote], *, from_label_studio: bool) -> None:
    """A tool that splits Chinese at spaces tags whole sentences, and the entities' places are lost.

    In other files, the text between the entities may rightly be one long token.
    """
    tokens = [
        (note, token)
        for note in notes
        for token, tag in zip(note.tokens, note.tags, strict=True)
        if tag.label or from_label_studio
    ]
    sentences = [
        note.record.source
        for note, token in tokens
        if len(token) > 3 and _is_sentence(token, alone=len(note.tokens) == 1)
    ]
    if len(sentences) > len(tokens) / 10:
        raise InputError(
            f"{sentences[0]}: the tokens are whole sentences, so the tags do not say where the "
            "entities are. Label Studio's CoNLL export splits only at spaces: export JSON instead."
        )


def _is_sentence(token: str, *, alone: bool) -> bool:
    letters = sum(char.isalpha() and is_wide(char) for char in token)
    return letters >= (3 if _CLAUSE_END.search(token) else 5 if alone else 20)
