"""Gold entities as tags on our tokens."""

from collections.abc import Sequence

import numpy as np

from ..core.records import Entity, Record, nesting_layers
from ..crf.scheme import UNKNOWN, write_entity
from ..text.tokens import Tokens


def align(
    records: Sequence[Record], tokens: Tokens
) -> tuple[list[list[Entity]], list[tuple[int, int]]]:
    """The entities that lie on tokens, by nesting layer, and the doubtful stretches of tokens.

    Offsets in both count the tokens of the whole batch. Edge whitespace falls away here.
    """
    offsets, labels = [], []
    for record, origin in zip(records, tokens.origins.tolist(), strict=True):
        length = len(record.text)
        for start, end in (*(entity.offsets for entity in record.entities), *record.doubtful):
            offsets.append((origin + min(max(start, 0), length), origin + min(max(end, 0), length)))
        labels += [entity.label for entity in record.entities]
        labels += [""] * len(record.doubtful)
    covered = tokens.cover(*np.array(offsets, np.int64).reshape(-1, 2).T)
    entities, doubtful = set(), []
    for label, first, last, exact in zip(labels, *(part.tolist() for part in covered), strict=True):
        if label and exact:
            entities.add(Entity(first, last, label))
        else:
            doubtful.append((first, last))
    return nesting_layers(entities, innermost_first=True), doubtful


def gold_tags(
    records: Sequence[Record], tokens: Tokens, labels: Sequence[str], layers: int
) -> np.ndarray:
    """Tags of ``(layers, tokens)``. A doubtful token outside every entity is ``UNKNOWN``."""
    nested, doubtful = align(records, tokens)
    label_ids = {label: index for index, label in enumerate(labels)}
    tags = np.full((layers, len(tokens)), len(labels))
    for first, last in doubtful:
        tags[:, first:last] = UNKNOWN
    for layer_tags, entities in zip(tags, nested, strict=False):
        for first, last, label in (entity.key for entity in entities):
            write_entity(layer_tags, first, last, label_ids[label], len(labels))
    return tags
