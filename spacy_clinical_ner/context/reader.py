"""Texts and their entities in, each entity's attributes out."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from ..core.records import Place, Record
from ..layers.bag import Bags
from ..text.rules import TextRules
from ..text.tokens import tokenize
from .evidence import hash_evidence
from .items import find_items
from .learnt import BUILT_IN, Attribute, AttributeModel, find_attributes
from .lexicon import NO_CUES, load_lexicon
from .scopes import ASSERTION, ASSERTIONS, EXPERIENCER, EXPERIENCERS, judge


class Learnt(NamedTuple):
    """``in_use`` names the model's attributes that no later training has replaced."""

    model: AttributeModel
    in_use: list[str]


class ContextReader:
    """The language's cues, a user's ``more_cues``, and what was learnt. Threads may share one."""

    def __init__(self, lang: str, more_cues: str = "", learnt: Sequence[Learnt] = ()) -> None:
        self.lang, self.more_cues, self.learnt = lang, more_cues, list(learnt)
        self.rules, self.lexicon = TextRules.for_language(lang), load_lexicon(lang, more_cues)
        self.attributes: list[Attribute] = [
            attribute
            for model, in_use in learnt
            for attribute in model.attributes
            if attribute.name in in_use
        ]
        replaced = {attribute.name.casefold() for attribute in self.attributes}
        built_in = [name for name in BUILT_IN if self.lexicon and name not in replaced]
        # In the order of a table's columns.
        self.names = [*built_in, *(attribute.name for attribute in self.attributes)]
        pairs = ((said, whose) for whose in EXPERIENCERS for said in ASSERTIONS)
        self._by_verdict = [
            {name: value for name, value in zip(BUILT_IN, pair, strict=True) if name in built_in}
            for pair in pairs
        ]

    def read(self, texts: Sequence[str], places: Sequence[Sequence[Place]]) -> list[dict[str, str]]:
        """The attributes of all the texts' entities, in one list."""
        if not (self.names and any(places)):
            return [{} for own in places for _ in own]
        verdicts, evidence = self._examine(texts, places, bool(self.learnt))
        found = [self._by_verdict[verdict].copy() for verdict in verdicts.tolist()]
        labels = [place[2] for own in places for place in own] if self.learnt else []
        for model, in_use in self.learnt:
            choices = model.predict(evidence, verdicts)
            for (name, values, allowed), chosen in zip(model.attributes, choices, strict=True):
                entities = np.flatnonzero(chosen) if name in in_use else chosen[:0]
                for entity, value in zip(entities.tolist(), chosen[entities].tolist(), strict=True):
                    if labels[entity] in allowed:
                        found[entity][name] = values[value]  # type: ignore[assignment]
        return found

    def with_learnt(self, notes: Sequence[Record]) -> ContextReader:
        """A reader that has also learnt these notes' attributes, in place of any of their names."""
        # What a model predicted is a guess. Such entities only stand beside the gold ones.
        entities = [entity for note in notes for entity in note.entities]
        gold = np.flatnonzero([entity.score is None for entity in entities])
        entities = [entities[number] for number in gold]
        if not (attributes := find_attributes(entities)):
            return self
        places = [[entity.key for entity in note.entities] for note in notes]
        verdicts, evidence = self._examine([note.text for note in notes], places, True)
        with torch.random.fork_rng(devices=[]):
            model = AttributeModel(attributes)
            model.fit(evidence.select(gold), verdicts[gold], entities)
        new = {attribute.name.casefold() for attribute in attributes}
        earlier = [
            Learnt(old, kept)
            for old, in_use in self.learnt
            if (kept := [name for name in in_use if name.casefold() not in new])
        ]
        learnt = Learnt(model, [attribute.name for attribute in attributes])
        return ContextReader(self.lang, self.more_cues, [*earlier, learnt])

    def _examine(
        self, texts: Sequence[str], places: Sequence[Sequence[Place]], with_evidence: bool
    ) -> tuple[np.ndarray, Bags]:
        """Each entity's verdict by the cues, as ``assertion + 3 * experiencer``, and evidence."""
        tokens, (keys, roles, reach, item) = tokenize(texts, self.rules), self.lexicon or NO_CUES
        offsets = [
            origin + offset
            for origin, own in zip(tokens.origins.tolist(), places, strict=True)
            for place in own
            for offset in place[:2]
        ]
        spans = tokens.visible_offsets(np.array(offsets, np.int64).reshape(-1, 2))
        text = tokens.chars, tokens.kinds, tokens.starts, tokens.ends, tokens.after_blank_line
        items = find_items(*text, tokens.bounds, keys, roles)
        verdicts = judge(items, spans, reach, item)
        evidence = _NO_EVIDENCE
        if with_evidence:
            labels = np.array([_hash_label(place[2]) for own in places for place in own], np.int64)
            evidence = Bags(*hash_evidence(items, tokens.chars, verdicts, labels))
        return verdicts[:, ASSERTION] + 3 * verdicts[:, EXPERIENCER], evidence


_NO_EVIDENCE = Bags(np.zeros(0, np.int64), np.zeros(1, np.int64))


@lru_cache(maxsize=1024)
def _hash_label(label: str) -> int:
    return 1 + zlib.crc32(label.encode("utf-8"))
