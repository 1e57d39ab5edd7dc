"""Teaching layout. Annotated corpora are mostly prose, and hospital notes are full of lists.

Everything here is made of the corpus's own words, so it suits any language and any labels.
"""

import random
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..core.records import Record
from ..text.rules import TextRules
from .mentions import Phrase, join_phrases, mention_label, split_phrases

_PUNCTUATION = re.compile(r"[,;:\n，；：、。]|\.(?!\d)")
_SEPARATOR = re.compile(r"[,;，；、。]\s*|\.\s+")
# "{}" stands for the item's number.
_MARKERS = (
    *[""] * 36,  # With nothing to mark an item, a list is hardest to read.
    *("  ", "    ", "\t"),
    *("- ", "-", "• ", "* ", "· ", "– ", "● ", "+ ", "> "),
    *("{}. ", "{}.", "{}) ", "({}) ", "{}.- ", "{}、", "（{}）", "{} ", "{}\t"),
)
_CELL_BORDERS = ("\t", "\t", " | ", "|", "    ", "  ", "; ")


@dataclass
class _Material:
    """What lists are made of, from notes that looked for the same labels."""

    mentions: dict[str, list[Phrase]] = field(default_factory=lambda: defaultdict(list))
    # Short clauses without an entity. Without them, every item of a list would seem to be one.
    others: list[Phrase] = field(default_factory=lambda: [Phrase("-")])


class Layouts:
    """Gives the share ``rate`` of the pieces another layout, and follows some with a short list."""

    def __init__(
        self, records: Sequence[Record], rules: TextRules, *, rate: float, list_rate: float
    ) -> None:
        self.rate, self.list_rate, self.by_character = rate, list_rate, rules.by_character
        # About how many characters a word or two take.
        self.unit = 3 if rules.by_character else 10
        self.materials: dict[frozenset | None, _Material] = defaultdict(_Material)
        for record in records if rate else ():
            self._collect(record, self.materials[record.looked_for])

    def __call__(self, piece: Record, rng: random.Random) -> Iterator[Record]:
        if piece.unknown or rng.random() >= self.rate:
            yield piece
        else:
            yield rng.choice((self._wrap, self._wrap, self._break_at_commas, _shout))(piece, rng)
        material = self.materials[piece.looked_for]
        if material.mentions and rng.random() < self.list_rate:
            yield join_phrases(self._list(material, rng), piece)

    def _collect(self, record: Record, material: _Material) -> None:
        for phrase in split_phrases(record):
            if label := mention_label(phrase):
                material.mentions[label].append(phrase)
            elif not phrase.entities and not record.doubtful:
                # The first and the last clause touch an entity, and may be part of its phrase.
                clauses = map(str.strip, _PUNCTUATION.split(phrase.text)[1:-1])
                material.others += [Phrase(c) for c in clauses if 1 < len(c) <= 4 * self.unit]

    def _list(self, material: _Material, rng: random.Random) -> Iterator[Phrase]:
        """A heading perhaps, and some items: one to a line, in a table's cells or in one line."""
        labels, marker, case = list(material.mentions), rng.choice(_MARKERS), _choose_case(rng)
        label = rng.choice(labels) if rng.random() < 0.6 else None
        border = rng.choice(_CELL_BORDERS) if rng.random() < 0.15 else ""
        ending = rng.choice(["\n"] * 9 + ["\t"] * 4 + [".\n", ";\n", " | "])
        if self.by_character and rng.random() < 0.2:
            ending = rng.choice("  、；")
        others = rng.choice((0.0, 0.2, 0.5))
        if rng.random() < 0.6:
            yield Phrase(
                case(rng.choice(material.others).text) + rng.choice((":\n", ":\n", ": ", "\n"))
            )
        for number in range(1, rng.randint(4, 9)):
            mentions = material.mentions[label or rng.choice(labels)]
            item = rng.choice(material.others if rng.random() < others else mentions)
            cells = [item._replace(text=case(item.text))]
            for _ in range(rng.randint(1, 2) if border else 0):
                filler = rng.choice(
                    (rng.choice(material.others), Phrase(str(rng.randint(1, 2030))))
                )
                cells.insert(rng.choice((0, len(cells), len(cells))), filler)
            yield Phrase(marker.format(number))
            for cell in cells[:-1]:
                yield from (cell, Phrase(border))
            yield from (cells[-1], Phrase(ending))

    def _break_at_commas(self, piece: Record, rng: random.Random) -> Record:
        """Each clause on a line of its own."""
        marker = rng.choice(_MARKERS).format(rng.randint(1, 12))
        border = rng.choice((f"\n{marker}", f"\n{marker}", "\n", "\t"))
        phrases = split_phrases(piece)
        broken = (p if p.entities else Phrase(_SEPARATOR.sub(border, p.text)) for p in phrases)
        return join_phrases(broken, piece)

    def _wrap(self, piece: Record, rng: random.Random) -> Record:
        """Lines of one width, which break entities as they break anything else."""
        text, width = piece.text, rng.randint(3, 12) * self.unit
        if not self.by_character:
            wrapped = re.sub(rf"(\S.{{{width}}}\S+) (?=\S)", "\\1\n", text)
            return Record(piece.id, wrapped, piece.entities, looked_for=piece.looked_for)
        places = range(rng.randint(1, width), len(text), width)
        cuts = [cut for cut in places if not any(map(str.isspace, text[cut - 1 : cut + 1]))]
        # Chinese text from a PDF has a space where its line broke.
        return insert(piece, cuts, rng.choice("\n\n "))


def insert(note: Record, places: list[int], string: str) -> Record:
    """The note with ``string`` put in at each of the sorted places."""
    parts = (note.text[a:b] for a, b in zip([0, *places], [*places, None], strict=True))
    entities = [
        replace(
            entity,
            start=entity.start + len(string) * bisect_right(places, entity.start),
            end=entity.end + len(string) * bisect_left(places, entity.end),
        )
        for entity in note.entities
    ]
    return replace(note, text=string.join(parts), entities=entities)


def _shout(piece: Record, rng: random.Random) -> Record:
    """All in capitals, as some systems store their notes."""
    return replace(piece, text=_keeping_length(str.upper, piece.text))


def _keeping_length(change: Callable[[str], str], text: str) -> str:
    return changed if len(changed := change(text)) == len(text) else text


def _choose_case(rng: random.Random) -> Callable[[str], str]:
    """Items start with a capital, or are all capitals, or are as they were."""
    change = rng.choice((str, _capitalize, _capitalize, _capitalize, str, str.upper))
    return partial(_keeping_length, change)


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]
