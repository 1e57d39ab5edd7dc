"""Mention replacement (Dai and Adel 2020): the same context around another mention."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..core.records import Entity, Record


class MentionReplacer:
    """Swaps an outermost entity, with those inside it, for another of the same label."""

    def __init__(self, records: Iterable[Record], rate: float) -> None:
        self.rate = rate
        self.mentions: dict[str, list[tuple[str, list[Entity]]]] = defaultdict(list)
        for record in records if rate else ():
            for group, whole in _groups(record):
                if whole:
                    start, end, label = group[0].key
                    self.mentions[label].append((record.text[start:end], _shift(group, -start)))

    def __call__(self, record: Record, rng: random.Random) -> Record:
        if not self.rate or record.unknown:
            return record
        text, entities, position = "", [], 0
        for group, whole in _groups(record):
            start, end, label = group[0].key
            if whole and self.mentions[label] and rng.random() < self.rate:
                mention, inner = rng.choice(self.mentions[label])
                text += record.text[position:start]
                entities += _shift(inner, len(text))
                text, position = text + mention, end
            else:
                entities += _shift(group, len(text) - position)
        return Record(record.id, text + record.text[position:], entities)


def _groups(record: Record) -> Iterator[tuple[list[Entity], bool]]:
    """Entities that overlap each other, and whether the first of them holds all the others."""
    group: list[Entity] = []
    end = 0
    for entity in sorted(record.entities, key=lambda entity: (entity.start, -entity.end)):
        if group and entity.start >= end:
            yield group, group[0].end == end
            group = []
        group.append(entity)
        end = max(end, entity.end)
    if group:
        yield group, group[0].end == end


def _shift(entities: list[Entity], by: int) -> list[Entity]:
    return [Entity(entity.start + by, entity.end + by, entity.label) for entity in entities]
