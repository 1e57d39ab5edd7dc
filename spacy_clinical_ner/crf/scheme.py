"""The tags: begin, inside, end and single for each label, and outside.

They are ordered ``B... O S... E... I...``. The tags that may open a stretch (B, O, S) and those
that close one (O, S, E) are then two unbroken ranges, and any closing tag may precede any opening
tag. The only other legal moves are from B or I to I or E of the same label. A note is read as if
an O stood on either side of it.
"""

import numpy as np

from ..core.jit import kernel

UNKNOWN = -1


def count_tags(labels: int) -> int:
    return 4 * labels + 1


@kernel
def tag_offsets(tags: int) -> tuple[int, int, int, int]:
    """The O tag, and the first S, E and I tag. Label ``k`` has the B tag ``k``."""
    labels = tags // 4
    return labels, labels + 1, 2 * labels + 1, 3 * labels + 1


def tags_of(label_ids: np.ndarray, labels: int) -> np.ndarray:
    """O and the tags of the given labels, in the order that they would have on their own."""
    outside, single, end, inside = tag_offsets(count_tags(labels))
    return np.hstack([label_ids, outside, single + label_ids, end + label_ids, inside + label_ids])


@kernel
def write_entity(tags: np.ndarray, first: int, last: int, label: int, labels: int) -> None:
    """Tag the tokens ``first:last`` as one entity."""
    _, single, end, inside = tag_offsets(4 * labels + 1)
    tags[first:last] = inside + label
    tags[first] = label
    tags[last - 1] = (single if last - first == 1 else end) + label
