"""The sentence around an entity, for a person who checks a table."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ..core.records import Entity

# So many characters at most on each side, since some notes have no full stops.
LONGEST_SIDE = 500
# Before a small letter, a full stop is an abbreviation's and a line break is a wrap.
_END = re.compile(r"[。！？]+|[.!?]+(?=\s++[^a-zß-ÿ]|[A-Z][a-z])|\n(?![a-zß-ÿ])")


def sentence_ranges(text: str, entities: Sequence[Entity]) -> list[tuple[int, int]]:
    """For each entity, the start and the end of the sentences that it touches."""
    cuts = [0, *(end.end() for end in _END.finditer(text)), len(text)] if entities else []
    return [
        (
            max(cuts[bisect_right(cuts, entity.start) - 1], entity.start - LONGEST_SIDE),
            min(cuts[bisect_left(cuts, entity.end)], entity.end + LONGEST_SIDE),
        )
        for entity in entities
    ]


def sentences(text: str, entities: Sequence[Entity]) -> list[str]:
    """The same as text, without the whitespace at its edges."""
    return [text[start:end].strip() for start, end in sentence_ranges(text, entities)]
