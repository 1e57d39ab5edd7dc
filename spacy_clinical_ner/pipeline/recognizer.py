"""A model together with its labels and calibration: what is trained, saved and loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from spacy.tokens import Doc
from spacy.util import minibatch, registry
from spacy.vocab import Vocab
from thinc.api import Model, set_dropout_rate

from ..architectures.bridge import shim_of
from ..architectures.tagger import Notes
from ..errors import InputError
from ..layers.embedder import fit_embedders
from ..layers.vectors import Vectors
from ..records import MAX_NESTING, Entity, Record, fingerprint
from ..tokens import Tokens, tokenize
from .calibration import Calibration
from .storage import STATE, TOK2VEC, WEIGHTS, State, loading, read_state
from .targets import align, gold_tags


@dataclass
class Recognizer:
    model: Model
    state: State

    def find(self, docs: list[Doc], threshold: float | None) -> list[list[Entity]]:
        """Each Doc's entities in text order, an outer one before those inside it."""
        tokens = self._tokenize([doc.text for doc in docs])
        spans, probabilities = self.model.predict(Notes(docs, tokens, self.state.by_character))
        calibration = self.state.calibration
        scores = calibration.apply(probabilities)
        order = np.lexsort((-scores, -spans[:, 1], spans[:, 0]))
        order = order[scores[order] >= (calibration.threshold if threshold is None else threshold)]
        first, last, labels = spans[order].T
        notes = tokens.bounds.searchsorted(first, side="right") - 1
        origins = tokens.origins[notes]
        columns = notes, tokens.starts[first] - origins, tokens.ends[last - 1] - origins, labels
        found: list[list[Entity]] = [[] for _ in docs]
        rows = zip(*(column.tolist() for column in (*columns, scores[order])), strict=True)
        for note, start, end, label, score in rows:
            found[note].append(Entity(start, end, self.state.labels[label], score))
        return found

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
        return files | {TOK2VEC: tok2vec.to_bytes() for tok2vec in self.model.layers}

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
