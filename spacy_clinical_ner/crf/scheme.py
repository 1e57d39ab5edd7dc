"""The tags: begin, inside, end and single for each label, and outside.

They are ordered ``B... O S... E... I...``. The tags that may open a stretch (B, O, S) and those
that close one (O, S, E) are then two unbroken ranges, and any closing tag may precede any opening
tag. The only other legal moves are from B or I to I or E of the same label. A note is read as if
an O stood on either side of it.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.jit import kernel


class LabelGroup(NamedTuple):
    """Labels that are tagged together, in one layer of tags for each depth of nesting.

    A model has several groups if its notes differ in the labels that they looked for. An entity's
    layer then never depends on entities that nobody marked.
    """

    labels: tuple[str, ...]
    layers: int = 1

    @property
    def tags(self) -> int:
        """How many tags each layer has."""
        return 4 * len(self.labels) + 1

    @property
    def outside(self) -> int:
        """The O tag."""
        return len(self.labels)

    def tags_of(self, labels: Iterable[str]) -> np.ndarray:
        """O and the tags of some of the labels, in the order that they would have on their own."""
        ids = np.array([self.labels.index(label) for label in labels], np.int64)
        outside, single, end, inside = tag_offsets(self.tags)
        return np.hstack([ids, outside, single + ids, end + ids, inside + ids])


def split_by_group(scores: Any, groups: Sequence[LabelGroup]) -> list[Any]:
    """From an array or tensor of ``(..., scores)`` to each group's ``(..., layers, tags)``."""
    parts, start = [], 0
    for group in groups:
        end = start + group.layers * group.tags
        parts.append(scores[..., start:end].reshape(*scores.shape[:-1], group.layers, group.tags))
        start = end
    return parts


@kernel
def tag_offsets(tags: int) -> tuple[int, int, int, int]:
    """The O tag, and the first S, E and I tag. Label ``k`` has the B tag ``k``."""
    labels = tags // 4
    return labels, labels + 1, 2 * labels + 1, 3 * labels + 1


@kernel
def require_entity(allowed: np.ndarray, first: int, last: int, label: int) -> None:
    """Let the tokens ``first:last`` of ``(tokens, tags)`` be nothing but one entity."""
    _, single, end, inside = tag_offsets(allowed.shape[1])
    for token in range(first, last):
        allowed[token] = False
        if token == last - 1:
            allowed[token, (single if token == first else end) + label] = True
        else:
            allowed[token, (0 if token == first else inside) + label] = True
