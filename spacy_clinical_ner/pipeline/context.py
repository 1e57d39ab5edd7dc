"""The ``clinical_context`` component: spaCy's view of a context reader."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..context.lexicon import read_cue_file
from ..context.reader import ContextReader
from ..context.storage import dump_reader, load_reader
from ..core.records import Entity, Record
from ..formats.details import ATTRIBUTES, has_detail, stored
from .annotations import find_places, write_detail
from .followers import Follower
from .tokenizer import text_of


class ClinicalContext(Follower[ContextReader]):
    """Says whether each entity is present, denied, doubted or a relative's, and what it learnt."""

    SETTINGS = "context.json"

    def annotate(self, texts: Sequence[str], found: Sequence[list[Entity]]) -> list[list[Entity]]:
        places = [[(e.start, e.end, e.label) for e in entities] for entities in found]
        new = iter(self.worker.read(texts, places))
        return [
            [
                e.with_attributes(e.attributes | next(new) if e.attributes else next(new))
                for e in own
            ]
            for own in found
        ]

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        if not self.worker.names:
            return
        places = [find_places(doc, self.spans_key) for doc in docs]
        wanted = [(doc, own) for doc, own in zip(docs, places, strict=True) if own]
        texts = [text_of(doc) for doc, _ in wanted]
        new = iter(self.worker.read(texts, [own for _, own in wanted]))
        for doc, own in wanted:
            values = list(islice(new, len(own)))
            if has_detail(doc, ATTRIBUTES):
                earlier = (stored(doc, ATTRIBUTES, *place) or {} for place in own)
                values = [old | value for old, value in zip(earlier, values, strict=True)]
            write_detail(doc, ATTRIBUTES, own, values, self.spans_key)

    def _open(self) -> ContextReader:
        return ContextReader(self.lang, read_cue_file(Path(self.file)) if self.file else "")

    def _learn(self, train: Sequence[Record], dev: Sequence[Record]) -> None:
        self.worker = self.worker.with_learnt(train)

    def _dump(self) -> tuple[dict[str, Any], bytes]:
        return dump_reader(self.worker)

    def _load(self, fields: dict[str, Any], weights: bytes, new_file: Path | None) -> ContextReader:
        return load_reader(fields, weights, read_cue_file(new_file) if new_file else None)
