"""Mention replacement (Dai and Adel 2020): the same context around another mention."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..core.records import Entity, Record, in_text_order


class Phrase(NamedTuple):
    """A stretch of text that can stand anywhere, with the entities in it."""

    text: str
    entities: tuple[Entity, ...] = ()


def join_phrases(phrases: Iterable[Phrase], like: Record) -> Record:
    """A note of these phrases, which looked for the same labels as ``like``."""
    text, entities = "", list[Entity]()
    for phrase in phrases:
        entities += _shift(phrase.entities, len(text))
        text += phrase.text
    return Record(like.id, text, entities, looked_for=like.looked_for)


def split_phrases(record: Record) -> Iterator[Phrase]:
    """The whole note, as runs of overlapping entities and the text before, between and after."""
    run: list[Entity] = []
    position = end = 0
    for entity in (*in_text_order(record.entities), None):
        if run and (entity is None or entity.start >= end):
            start = run[0].start
            yield Phrase(record.text[position:start])
            yield Phrase(record.text[start:end], _shift(run, -start))
            run, position = [], end
        if entity:
            run.append(entity)
            end = max(end, entity.end)
    yield Phrase(record.text[position:])


def mention_label(phrase: Phrase) -> str | None:
    """The label of the entity that is all of the phrase, if there is one."""
    whole = phrase.entities and phrase.entities[0].end == len(phrase.text)
    return phrase.entities[0].label if whole else None


def collect_mentions(records: Iterable[Record]) -> dict[frozenset | None, dict[str, list[Phrase]]]:
    """The outermost mentions, by the labels that their notes looked for and then by label.

    A mention may only move among notes that looked for the same, or what lies within it might be
    marked in one and not in the other.
    """
    mentions: dict = defaultdict(lambda: defaultdict(list))
    for record in records:
        for phrase in split_phrases(record):
            if label := mention_label(phrase):
                mentions[record.looked_for][label].append(phrase)
    return mentions


class MentionReplacer:
    """Swaps an outermost entity, with those inside it, for another of the same label."""

    def __init__(self, records: Iterable[Record], rate: float) -> None:
        self.rate, self.mentions = rate, collect_mentions(records if rate else ())

    def __call__(self, record: Record, rng: random.Random) -> Record:
        if not self.rate or record.unknown:
            return record
        mentions = self.mentions[record.looked_for]

        def swap(phrase: Phrase) -> Phrase:
            others = mentions.get(mention_label(phrase) or "")
            return rng.choice(others) if others and rng.random() < self.rate else phrase

        return join_phrases(map(swap, split_phrases(record)), record)


def _shift(entities: Iterable[Entity], by: int) -> tuple[Entity, ...]:
    return tuple(
        replace(entity, start=entity.start + by, end=entity.end + by) for entity in entities
    )
