"""What one epoch shows: the notes cut into pieces, shuffled and augmented."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..core.records import Record
from ..text.rules import TextRules
from .layouts import Layouts
from .mentions import MentionReplacer
from .pieces import Cutter

# The share of the pieces without entities that an epoch shows. They teach little, and calibration
# undoes the bias.
EMPTY_PIECES = 0.3
_TOKENS_FOR_USUAL_LISTS, _MOST_LIST_BOOST = 400_000, 4


class Recipe(NamedTuple):
    """The settings of ``Corpora.v1`` that shape an epoch."""

    piece_length: int
    replace_mentions: float
    vary_layout: float


class Epochs:
    """Draws epochs from the training notes."""

    def __init__(self, notes: Sequence[Record], rules: TextRules, recipe: Recipe) -> None:
        self.notes, self.rules, self.recipe = [note.trimmed() for note in notes], rules, recipe
        self.cutters = [Cutter(note, rules) for note in self.notes]

    @property
    def tokens(self) -> int:
        """How many the notes have."""
        return sum(cutter.length for cutter in self.cutters)

    @cached_property
    def _augmenters(self) -> tuple[MentionReplacer, Layouts]:
        replace_mentions = MentionReplacer(self.notes, self.recipe.replace_mentions)
        rate = self.recipe.vary_layout
        # Layout takes a few thousand lists to learn, however short the training is.
        boost = min(max(_TOKENS_FOR_USUAL_LISTS / self.tokens, 1), _MOST_LIST_BOOST)
        return replace_mentions, Layouts(self.notes, self.rules, rate=rate, list_rate=rate * boost)

    def draw(self, rng: random.Random) -> Iterator[Record]:
        """One epoch."""
        replace_mentions, vary_layout = self._augmenters
        length = self.recipe.piece_length
        pieces = [(cutter, span) for cutter in self.cutters for span in cutter.ranges(length, rng)]
        rng.shuffle(pieces)
        for cutter, span in pieces:
            piece = cutter.piece(*span)
            if piece.entities or rng.random() < EMPTY_PIECES:
                yield from vary_layout(replace_mentions(piece, rng), rng)
