"""A model together with its labels and calibration: what is trained, saved and loaded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.util import minibatch, registry
from spacy.vocab import Vocab
from thinc.api import Model, set_dropout_rate

from ..architectures.bridge import shim_of
from ..architectures.tagger import Notes
from ..core.errors import InputError
from ..core.records import MAX_NESTING, Entity, Record, fingerprint
from ..evaluation.strict import judged, strict_scores
from ..layers.embedder import fit_embedders
from ..layers.vectors import Vectors
from ..learning.targets import align, gold_tags
from ..text.tokens import Tokens, tokenize
from .calibration import Calibration, fit_calibration, gather_evidence
from .storage import STATE, TOK2VEC, WEIGHTS, State, loading, read_state


@dataclass
class Recognizer:
    model: Model
    state: State

    def find(self, notes: list[Doc] | list[str], threshold: float | None) -> list[list[Entity]]:
        """Each note's entities in text order, the outer first. Only a tok2vec needs Docs."""
        least = self.state.calibration.threshold if threshold is None else threshold
        found, _ = self._candidates(notes)
        return [[e for e in entities if (e.score or 0.0) >= least] for entities in found]

    def calibrate(self, docs: Iterable[Doc], gold: Sequence[Record]) -> None:
        """Fit the confidences and the threshold to dev notes."""
        batches = [self._candidates(batch) for batch in minibatch(docs, 50)]
        found = (entities for batch, _ in batches for entities in batch)
        notes = list(zip(gold, found, strict=True))
        verdicts = []
        for record, entities in notes:
            known = dict(judged(record, entities))
            verdicts += [known.get(entity, np.nan) for entity in entities]
        right = np.array(verdicts, float)
        evidence = np.concatenate([evidence for _, evidence in batches])[~np.isnan(right)]
        recall = strict_scores(notes)["ents_r"]
        self.state.calibration = fit_calibration(evidence, right[~np.isnan(right)], recall)
        seen = {fingerprint(record.text) for record in gold}
        self.state.dev_notes = sorted(seen.union(self.state.dev_notes))

    def learn(self, docs: list[Doc], records: Sequence[Record], dropout: float) -> float:
        """Accumulate the gradients for one batch, and return its loss."""
        state = self.state
        new = {entity.label for record in records for entity in record.entities} - {*state.labels}
        if new:
            raise InputError(
                f"The model does not know the labels {sorted(new)}. Add them with add_label, or "
                "initialize a component whose `path` setting names the model to start from."
            )
        tokens = self._tokenize([record.text for record in records])
        set_dropout_rate(self.model, dropout)
        _, learn = self.model.begin_update(Notes(docs, tokens, state.by_character))
        return learn(gold_tags(records, tokens, state.labels, state.layers))

    def prepare(self, records: Sequence[Record], labels: Sequence[str], vocab: Vocab) -> None:
        """Size the network for these notes. A trained one grows and keeps what it knows."""
        state, shim = self.state, shim_of(self.model)
        groups = list(minibatch(records, 200))

        def batches() -> Iterator[Tokens]:
            return (self._tokenize([record.text for record in group]) for group in groups)

        depths = [len(align(*batch)[0]) for batch in zip(groups, batches(), strict=True)]
        state.layers = min(max([state.layers, *depths]), MAX_NESTING)
        present = {entity.label for record in records for entity in record.entities}
        self.add_labels([*labels, *sorted(present)])
        if not state.labels:
            raise InputError("The training notes hold no entities, so there is nothing to learn.")
        if shim.module is None:
            self._create_network()
            self._copy_vectors(vocab)
        fit_embedders(shim.module, batches)
        state.calibration = Calibration()
        seen = {fingerprint(record.text) for record in records}
        state.training_notes = sorted(seen.union(state.training_notes))

    def add_labels(self, labels: Sequence[str]) -> None:
        self.state.labels = list(dict.fromkeys([*self.state.labels, *labels]))
        shim = shim_of(self.model)
        if shim.module is not None:
            shim.module.grow(labels=len(self.state.labels), layers=self.state.layers)
            shim.optimizer = None

    def to_files(self) -> dict[str, bytes]:
        files = {STATE: self.state.to_json(), WEIGHTS: shim_of(self.model).to_bytes()}
        if self.model.layers:
            files[TOK2VEC] = self.model.layers[0].to_bytes()
        return files

    @classmethod
    def from_files(cls, files: dict[str, bytes], model: Model | None, source: str) -> "Recognizer":
        """Without a ``model``, build the architecture that was saved."""
        state = read_state(files, source)
        with loading(source):
            loaded = cls(model or build_model(state.architecture), state)
            for tok2vec in loaded.model.layers:
                tok2vec.from_bytes(files[TOK2VEC])
            if files[WEIGHTS]:
                loaded._create_network()
                shim_of(loaded.model).from_bytes(files[WEIGHTS])
        return loaded

    def _candidates(self, docs: list[Any]) -> tuple[list[list[Entity]], np.ndarray]:
        """The entities on the best paths, and the evidence for each of them in the same order."""
        tokens = self._tokenize([doc if isinstance(doc, str) else doc.text for doc in docs])
        spans, probabilities = self.model.predict(Notes(docs, tokens, self.state.by_character))
        order = np.lexsort((-probabilities, spans[:, 2], -spans[:, 1], spans[:, 0]))
        # Two nesting layers may find the same entity.
        order = order[np.diff(spans[order], axis=0, prepend=-1).any(axis=1)]
        evidence = gather_evidence(tokens, spans[order], probabilities[order])
        first, last, labels = spans[order].T
        notes = tokens.bounds.searchsorted(first, side="right") - 1
        origins = tokens.origins[notes]
        starts, ends = tokens.starts[first] - origins, tokens.ends[last - 1] - origins
        columns = notes, starts, ends, labels, self.state.calibration.apply(evidence)
        found: list[list[Entity]] = [[] for _ in docs]
        for note, start, end, label, score in zip(*(c.tolist() for c in columns), strict=True):
            found[note].append(Entity(start, end, self.state.labels[label], score))
        return found, evidence

    def _tokenize(self, texts: Sequence[str]) -> Tokens:
        return tokenize(texts, by_character=self.state.by_character)

    def _create_network(self) -> None:
        state = self.state
        shim_of(self.model).create(
            labels=len(state.labels), layers=state.layers, by_character=state.by_character
        )

    def _copy_vectors(self, vocab: Vocab) -> None:
        """The model keeps its own copy, so it does not depend on the pipeline it is put in."""
        vectors = vocab.vectors
        if not vectors.size or vectors.mode != "default":
            return
        known = [(key, row) for key, row in vectors.key2row.items() if key in vocab.strings]
        words, rows = [vocab.strings[key] for key, _ in known], np.array([row for _, row in known])
        for layer in shim_of(self.model).module.modules():
            if isinstance(layer, Vectors):
                layer.fill(words, rows, self.model.ops.to_numpy(vectors.data))


def build_model(architecture: dict) -> Model:
    return registry.resolve({"model": architecture})["model"]
