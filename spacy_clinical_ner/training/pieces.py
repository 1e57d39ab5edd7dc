"""Cutting training notes into short pieces, so that each batch mixes many notes."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from ..core.records import Entity, Record
from ..text.characters import MARK, NEWLINE
from ..text.rules import TextRules
from ..text.tokens import tokenize


class Cutter:
    """Cuts one note, elsewhere in each epoch: after punctuation if possible, never in an entity."""

    def __init__(self, record: Record, rules: TextRules) -> None:
        self.record = record
        tokens = tokenize([record.text], rules)
        self.length = len(tokens)
        allowed = np.ones(self.length + 1, bool)
        self.entities = sorted(record.entities)
        spans = np.array([entity.offsets for entity in self.entities], np.int64).reshape(-1, 2)
        # An entity's edge whitespace may lie beyond a cut, so it is placed by its first token.
        self.entity_tokens, lasts, _ = tokens.cover(*spans.T)
        for first, last in zip(self.entity_tokens, lasts, strict=True):
            allowed[first + 1 : last] = False
        pause = (tokens.kinds[tokens.ends - 1] == MARK) | (tokens.kinds[tokens.ends] == NEWLINE)
        self.allowed = np.flatnonzero(allowed).astype(np.int32)
        self.preferred = np.flatnonzero(allowed[1:] & pause).astype(np.int32) + 1
        self.offsets = np.array(
            [0, *tokens.text_offsets(tokens.starts[1:]), len(record.text)], np.int32
        )

    def ranges(self, size: int, rng: random.Random) -> Iterator[tuple[int, int]]:
        """Ranges of at most ``size`` tokens, unless an entity is longer."""
        first, limit = 0, size if self.length <= size else rng.randint(size // 3, size)
        while first < self.length:
            last = self._cut(first, limit) if limit < self.length else self.length
            yield first, last
            first, limit = last, last + size

    def piece(self, first: int, last: int) -> Record:
        """The tokens ``first:last`` as a note of their own."""
        start, end = int(self.offsets[first]), int(self.offsets[last])
        record = self.record
        inside = slice(*(bisect_left(self.entity_tokens, token) for token in (first, last)))
        entities = [
            Entity(max(entity.start, start) - start, min(entity.end, end) - start, entity.label)
            for entity in self.entities[inside]
        ]
        unknown = [
            (max(left, start) - start, min(right, end) - start)
            for left, right in record.doubtful
            if left < end and start < right
        ]
        return Record(
            record.id,
            record.text[start:end],
            entities,
            unknown=unknown,
            looked_for=record.looked_for,
        )

    def _cut(self, first: int, limit: int) -> int:
        for cuts, earliest in ((self.preferred, (first + 3 * limit) // 4), (self.allowed, first)):
            index = bisect_right(cuts, limit) - 1
            if index >= 0 and cuts[index] > earliest:
                return int(cuts[index])
        return int(self.allowed[bisect_right(self.allowed, limit)])
