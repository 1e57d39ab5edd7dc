"""The ``clinical_linker`` component: spaCy's view of a linker."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..core.errors import InputError
from ..core.records import Entity, Record
from ..formats.term_lists import read_terms
from ..linking.catalogue import TermList
from ..linking.linker import Link, Linker, Mention
from ..linking.memory import coded_mentions
from ..linking.storage import dump_linker, load_linker
from .annotations import read_entities, write_codes
from .followers import Follower
from .tokenizer import text_of


class ClinicalLinker(Follower[Linker]):
    """Gives each entity that has no code its best one, if that is good enough."""

    SETTINGS = "linker.json"

    def __init__(self, name: str, *, threshold: float | None, **settings: Any) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must lie between 0 and 1, but is {threshold}.")
        super().__init__(name, **settings)
        self.threshold = threshold
        # A training may rightly find no codes. Without one, having none is a mistake.
        self.was_trained = False

    @property
    def has_codes(self) -> bool:
        """Whether a list or annotations have given it any."""
        return bool(self.worker.catalogue.codes)

    def use_terms(self, path: Path) -> None:
        """Take this list in place of the one that it has. What was learnt stays."""
        old = self.worker
        listed = TermList(read_terms(path), self.lang)
        self.worker = Linker(listed, old.memory, old.ranker, old.calibration)

    def annotate(self, texts: Sequence[str], found: Sequence[list[Entity]]) -> list[list[Entity]]:
        links = iter(
            self._link([m for pair in zip(texts, found, strict=True) for m in _mentions(*pair)])
        )
        return [
            [e if e.code or not (link := next(links)) else e.with_code(*link) for e in entities]
            for entities in found
        ]

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        found = [
            read_entities(doc, [self.spans_key], with_ents=True, details=False) for doc in docs
        ]
        linked = self.annotate([text_of(doc) for doc in docs], found)
        for doc, entities in zip(docs, linked, strict=True):
            write_codes(doc, [e for e in entities if e.code_score is not None], self.spans_key)

    def _link(self, mentions: Sequence[Mention]) -> list[Link | None]:
        if self.was_trained and not self.has_codes:
            return [None] * len(mentions)
        if not self.has_codes:
            raise InputError(
                f"'{self.name}' has no codes to give. Add it with "
                'config={"terms": FILE}, or train it on annotations that have codes.'
            )
        least = self.worker.threshold if self.threshold is None else self.threshold
        return [
            link if link and link.score >= least else None for link in self.worker.link(mentions)
        ]

    def _open(self) -> Linker:
        return Linker(TermList(read_terms(Path(self.file)) if self.file else [], self.lang))

    def _learn(self, train: Sequence[Record], dev: Sequence[Record]) -> None:
        self.was_trained = True
        judges, start = set(map(id, dev)), self.worker
        everything = coded_mentions(train)
        apart = coded_mentions([note for note in train if id(note) not in judges])
        if apart:
            self.worker = start.with_learnt(apart)
            self.worker.calibrate(coded_mentions(dev))
        if len(apart) < len(everything):  # The dev notes were only borrowed.
            calibration = self.worker.calibration
            self.worker = start.with_learnt(everything)
            self.worker.calibration = calibration

    def _dump(self) -> tuple[dict[str, Any], bytes]:
        fields, weights = dump_linker(self.worker)
        return fields | {"was_trained": self.was_trained}, weights

    def _load(self, fields: dict[str, Any], weights: bytes, new_file: Path | None) -> Linker:
        self.was_trained = fields["was_trained"]
        return load_linker(fields, weights, read_terms(new_file) if new_file else None)


def _mentions(text: str, entities: Sequence[Entity]) -> list[Mention]:
    return [(text[e.start : e.end], e.label) for e in entities if not e.code]
