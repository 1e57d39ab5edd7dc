"""Gold entities as the tags that each token may have."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.records import Entity, Record, nesting_layers
from ..crf.scheme import LabelGroup, require_entity
from ..text.alignment import align
from ..text.tokens import Tokens


def group_labels(labels: Sequence[str], records: Iterable[Record]) -> list[tuple[str, ...]]:
    """Put together the labels that the same notes looked for."""
    scopes = {record.looked_for for record in records} - {None}
    groups = defaultdict(list)
    for label in labels:
        groups[tuple(label in (scope or ()) for scope in scopes)].append(label)
    return [tuple(group) for group in groups.values()]


def tag_layers(entities: Iterable[Entity], labels: Sequence[str]) -> list[list[Entity]]:
    """The entities of one group's labels, by their layer of tags."""
    own = (entity for entity in entities if entity.label in labels)
    return nesting_layers(own, innermost_first=True)


def allowed_tags(
    records: Sequence[Record], tokens: Tokens, groups: Sequence[LabelGroup]
) -> list[np.ndarray]:
    """For each group, booleans of ``(layers, tokens, tags)``: the tags that agree with the gold.

    A token outside every entity may be O, or part of an entity whose label its note did not look
    for. A doubtful one may be anything.
    """
    placed, _, doubtful = align(records, tokens)
    targets = []
    for group in groups:
        allowed = np.zeros((group.layers, len(tokens), group.tags), bool)
        allowed[:, :, group.outside] = True
        for record, first, last in zip(records, tokens.bounds, tokens.bounds[1:], strict=False):
            if unknown := [label for label in group.labels if not record.looked_for_label(label)]:
                allowed[:, first:last, group.tags_of(unknown)] = True
        for first, last in doubtful:
            allowed[:, first:last] = True
        for layer, entities in zip(allowed, tag_layers(placed, group.labels), strict=False):
            for entity in entities:
                require_entity(layer, entity.start, entity.end, group.labels.index(entity.label))
        targets.append(allowed)
    return targets
