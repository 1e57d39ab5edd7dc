"""Mentions in, codes out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..recognition.calibration import Calibration, fit_calibration
from ..text.batching import batched
from .candidates import (
    ALL,
    CODE,
    ENTRY_COVERED,
    EXACT,
    MENTION,
    SIMILARITY,
    TERM,
    Candidates,
    find_candidates,
)
from .catalogue import Catalogue, TermList
from .memory import NO_MEMORY, Coded, Memory, remember
from .ranker import Ranker

# A mention's text and its label.
Mention = tuple[str, str]
# The least score by default: a likeness with a list alone, and a probability once trained.
LEAST_LIKENESS, LEAST_PROBABILITY = 0.75, 0.5
MOST_EXAMPLES = 20_000
_BATCH, _MOST_CACHED = 128, 200_000


class Link(NamedTuple):
    """``term`` is None for a code that the list lacks."""

    code: str
    term: str | None
    score: float


class Linker:
    """Threads may share one. The ``ranker`` and its ``calibration`` come with a ``memory``."""

    def __init__(
        self,
        listed: TermList,
        memory: Memory = NO_MEMORY,
        ranker: Ranker | None = None,
        calibration: Calibration | None = None,
    ) -> None:
        self.listed, self.memory, self.ranker = listed, memory, ranker
        self.calibration = calibration or Calibration()
        self.catalogue = Catalogue(listed, memory)
        self.threshold = LEAST_PROBABILITY if ranker else LEAST_LIKENESS
        self._cache: dict[Mention, Link | None] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}}  # It holds text from notes.

    def link(self, mentions: Sequence[Mention]) -> list[Link | None]:
        """Each mention's best code, however weak. None only if no code is for its label."""
        if len(self._cache) > _MOST_CACHED:
            self._cache = {}
        cache = self._cache
        new = [mention for mention in dict.fromkeys(mentions) if mention not in cache]
        for batch in batched(new, size=_BATCH, length=lambda _: 1):
            cache.update(zip(batch, self._link_new(batch), strict=True))
        return [cache[mention] for mention in mentions]

    def with_learnt(self, mentions: Sequence[Coded]) -> Linker:
        """A linker that knows these annotations too."""
        listed = self.listed
        wordings = listed.read([mention.text for mention in mentions])
        memory = remember(mentions, wordings, listed.wordings, self.memory)
        linker = Linker(listed, memory, Ranker(), self.calibration)
        with torch.random.fork_rng(devices=[]):
            linker._fit_ranker()
        return linker

    def calibrate(self, mentions: Sequence[Coded]) -> None:
        """Fit the scores to annotations that were not learnt."""
        self.calibration, self._cache = Calibration(), {}
        links = self.link([(mention.text, mention.label) for mention in mentions])
        pairs = [(link, gold.code) for link, gold in zip(links, mentions, strict=True) if link]
        evidence = _evidence(np.array([link.score for link, _ in pairs]))
        right = np.array([link.code == code for link, code in pairs], bool)
        self.calibration, self._cache = fit_calibration(evidence, right, 1.0), {}

    def _link_new(self, mentions: Sequence[Mention]) -> list[Link | None]:
        texts, labels = zip(*mentions, strict=True)
        catalogue = self.catalogue
        wordings = (self.listed.read if self.ranker else self.listed.broadened)(texts)
        candidates = find_candidates(catalogue.index, wordings, catalogue.number_labels(labels))
        rows, measures, bounds = candidates
        if self.ranker:
            merit = self.ranker.predict(measures, catalogue.differences(wordings, rows), bounds)
        else:
            merit = measures[:, SIMILARITY] + measures[:, EXACT]
        best = _best_rows(candidates, merit)
        if self.ranker:
            scores = self.calibration.apply(_evidence(merit[best]))
        else:
            scores = _likeness(candidates, best)
        links: list[Link | None] = [None] * len(mentions)
        for row, score in zip(rows[best].tolist(), scores.tolist(), strict=True):
            term = self.listed.terms[row[TERM]].text if row[TERM] >= 0 else None
            links[row[MENTION]] = Link(catalogue.codes[row[CODE]], term, round(score, 4))
        return links

    def _fit_ranker(self) -> None:
        """Each wording is an example as if it were new, and again if other notes had it too."""
        assert self.ranker
        memory, index, first = self.memory, self.catalogue.index, len(self.listed.terms)
        entries = np.concatenate([np.arange(len(memory.notes)), np.flatnonzero(memory.notes > 1)])
        codes = index.codes[first + entries]
        hidden = np.where(np.arange(len(entries)) < len(memory.notes), ALL, codes)
        sample = torch.randperm(len(entries))[:MOST_EXAMPLES].numpy()
        wordings, labels = memory.wordings.select(entries[sample]), index.labels[first + entries]
        candidates = find_candidates(index, wordings, labels[sample], hidden[sample])
        rows = candidates.rows
        right = rows[:, CODE] == codes[sample][rows[:, MENTION]]
        self.ranker.fit(candidates, self.catalogue.differences(wordings, rows), right)


def _best_rows(candidates: Candidates, merit: np.ndarray) -> np.ndarray:
    """For each mention that has any. Of equal codes, the one whose term the list has first."""
    rows, _, bounds = candidates
    order = np.lexsort((rows[:, TERM], -merit, rows[:, MENTION]))
    return order[bounds[:-1][bounds[:-1] < bounds[1:]]]


def _likeness(candidates: Candidates, best: np.ndarray) -> np.ndarray:
    """From 0 to 1. A wrong code mostly comes from a term that says more than the mention does, or
    that another code's term matches nearly as well. So both lower it.
    """
    rows, measures, bounds = candidates
    others = measures[:, SIMILARITY].copy()
    others[best] = 0
    second = np.maximum.reduceat(others, bounds[rows[best, MENTION]])
    first, covered = measures[best, SIMILARITY].clip(max=1), measures[best, ENTRY_COVERED]
    closeness = ((1 - first) / (1 - second).clip(min=1e-6)).clip(max=1)
    likeness = (first * covered).clip(max=1) ** (0.25 + 0.5 * closeness)
    return np.where(measures[best, EXACT], 1.0, likeness)


def _evidence(chances: np.ndarray) -> np.ndarray:
    """As a ``Calibration`` takes it: the log-odds, a 1, and nothing else."""
    chances, evidence = chances.clip(1e-6, 1 - 1e-6), np.zeros((len(chances), 4))
    evidence[:, 0], evidence[:, 1] = np.log(chances / (1 - chances)), 1
    return evidence
