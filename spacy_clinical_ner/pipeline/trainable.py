"""A Thinc tagger together with its state: what is trained, saved and loaded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model, set_dropout_rate

from ..architectures.bridge import TorchShim, shim_of
from ..architectures.tagger import Embedded, Notes, tok2vec_of
from ..architectures.tok2vec import Tok2VecVectors
from ..core.errors import InputError
from ..core.records import MAX_NESTING, Record, fingerprint
from ..crf.scheme import LabelGroup
from ..layers.embedder import fit_embedders
from ..layers.vectors import Vectors
from ..layers.widening import widen
from ..learning.adversarial import uphill
from ..learning.tagging import TaggingLoss
from ..learning.targets import group_labels, tag_layers
from ..recognition import storage
from ..recognition.calibration import Calibration
from ..recognition.recognizer import BATCH_CHARACTERS, Recognizer
from ..recognition.state import State
from ..recognition.storage import KEPT, STATE, TOK2VEC, WEIGHTS, Files
from ..recognition.weights import round_rows
from ..text.alignment import align
from ..text.batching import batched
from ..text.tokens import Tokens, tokenize


class Trainable:
    """``kept`` is the model from before a fine-tuning. It is frozen, and finds the kept labels."""

    def __init__(self, model: Model, state: State, kept: Trainable | None = None) -> None:
        self.model, self.state, self.kept = model, state, kept
        self.needs_calibration = False

    @classmethod
    def from_files(cls, files: Files, source: str, model: Model | None = None) -> Trainable:
        """Load into ``model``, or else into the architecture that was saved."""
        state = storage.read_state(files, source)
        with storage.loading(source):
            loaded = cls(model or build_model(state.architecture), state)
            if tok2vec := tok2vec_of(loaded.model):
                tok2vec.from_bytes(files[TOK2VEC])
            loaded.shim.module = None
            if files[WEIGHTS]:
                loaded.shim.create(rules=state.rules, groups=state.groups)
                loaded.shim.from_bytes(files[WEIGHTS])
        if state.kept_labels:
            own = {name[len(KEPT) :]: files[name] for name in files if name.startswith(KEPT)}
            loaded.kept = cls.from_files(own, f"{source}/{KEPT}")
        return loaded

    def to_files(self) -> Files:
        """The saved form."""
        files = {WEIGHTS: self.shim.to_bytes()}
        if tok2vec := tok2vec_of(self.model):
            files[TOK2VEC] = tok2vec.to_bytes()
        if self.kept:
            files |= {KEPT + name: data for name, data in self.kept.to_files().items()}
        return storage.seal(files, self.state.to_fields(), STATE)

    @property
    def shim(self) -> TorchShim:
        """The holder of the torch network, which is None until there are weights."""
        return shim_of(self.model)

    @property
    def token_vectors(self) -> Tok2VecVectors | None:
        """The embedder, if it is a spaCy tok2vec."""
        tok2vec = tok2vec_of(self.model)
        if tok2vec is None:
            return None
        return Tok2VecVectors(tok2vec, self.state.rules.by_character, self.shim.device)

    @cached_property
    def recognizer(self) -> Recognizer:
        """Predicts with the weights as they are now. Call ``weights_changed`` when they change."""
        if self.shim.module is None:
            raise InputError("clinical_ner has not been trained. Call nlp.initialize first.")
        if not self.state.groups:
            raise InputError("This model is only pretrained. Give it to train --from, with notes.")
        kept = self.kept.recognizer if self.kept else None
        vectors = self.token_vectors.predict if self.token_vectors else None
        return Recognizer(self.shim.module, self.state, kept=kept, token_vectors=vectors)

    def weights_changed(self) -> None:
        """Drop the engine that was derived from the earlier weights."""
        vars(self).pop("recognizer", None)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Predict with the running average of the weights, as a checkpoint would."""
        with self.shim.averaged():
            self.weights_changed()
            yield
        self.weights_changed()

    def __getstate__(self) -> dict[str, Any]:
        # An engine cannot be pickled, and is soon derived again.
        return {name: value for name, value in vars(self).items() if name != "recognizer"}

    def prepare(
        self,
        records: Sequence[Record],
        labels: Sequence[str],
        vocab: Vocab | None,
        unlabelled: Sequence[str] = (),
    ) -> None:
        """Size the network for these notes and raw texts, and for ``labels`` besides theirs."""
        state = self.state
        used = {entity.label for record in records for entity in record.entities}
        looked_for = used.union(*{record.looked_for or () for record in records})
        wanted = [*labels, *(label for label in state.labels if label in looked_for), *sorted(used)]
        if not wanted:
            raise InputError("The training notes hold no entities, so there is nothing to learn.")
        self._keep([label for label in state.labels if label not in wanted])
        parts = list(batched(records, size=BATCH_CHARACTERS, length=lambda note: len(note.text)))

        def batches() -> Iterator[Tokens]:
            texts = [[record.text for record in part] for part in parts]
            texts += batched(unlabelled, size=BATCH_CHARACTERS)
            return (tokenize(some, state.rules) for some in texts)

        depths = dict.fromkeys(group_labels(list(dict.fromkeys(wanted)), records), 1)
        for part, tokens in zip(parts, batches(), strict=False):
            placed = align(part, tokens).placed
            depths = {own: max(most, len(tag_layers(placed, own))) for own, most in depths.items()}
        self._relabel([LabelGroup(own, min(depth, MAX_NESTING)) for own, depth in depths.items()])
        if self.shim.module is None:
            self.shim.create(rules=state.rules, groups=state.groups)
        if vocab is not None:
            self._copy_vectors(vocab)
        fit_embedders(self.shim.module, batches)
        state.calibration, state.int8 = Calibration(), True
        state.training_notes = _with_fingerprints(state.training_notes, records)

    def take_weights(self, start: Trainable) -> None:
        """Take the text rules, embedder and encoder of a model like this one, or narrower."""
        start.forget_labels()
        self.state.rules = start.state.rules
        self.shim.create(rules=self.state.rules, groups=[])
        if start.shim.module.width < self.shim.module.width:
            widen(start.shim.module, self.shim.module)
        else:
            self.shim.module.load_state_dict(start.shim.module.state_dict())

    def forget_labels(self) -> None:
        """Keep only the embedder and the encoder."""
        state = self.state
        self.kept, state.kept_labels, state.calibration = None, [], Calibration()
        state.training_notes, state.dev_notes = [], []
        self._relabel([])
        if self.shim.module is None:
            self.shim.create(rules=state.rules, groups=[])

    def round_weights(self) -> None:
        """Round the large tensors, so that they are saved in a byte a number."""
        for parameter in self.shim.module.parameters():
            if parameter.ndim > 1 and parameter.numel() > 10_000:
                parameter.data = round_rows(parameter.data)
        self.weights_changed()

    def add_label(self, label: str) -> None:
        """Make room for another label, and keep what was learnt."""
        *others, last = self.state.groups or [LabelGroup(())]
        self._relabel([*others, last._replace(labels=(*last.labels, label))])

    def learn(self, docs: Sequence[Doc], records: Sequence[Record], dropout: float) -> float:
        """Accumulate the gradients for one batch, and return its loss.

        With the tagger's ``adversarial``, a second pass sees the embeddings moved uphill by that
        fraction of their size.
        """
        state = self.state
        if new := {e.label for record in records for e in record.entities} - {*state.labels}:
            raise InputError(
                f"The model does not know the labels {sorted(new)}. Add them with add_label, or "
                "initialize a component whose `path` setting names the model to start from."
            )
        tokens = tokenize([record.text for record in records], state.rules)
        if not len(tokens):
            return 0.0
        objective = TaggingLoss(records, tokens, state.groups, crf=self.shim.module.crf)
        set_dropout_rate(self.model, dropout)
        embed, score = self.model.layers

        def descend(embedded: Embedded) -> tuple[float, torch.Tensor]:
            scores, backprop = score.begin_update(embedded)
            loss, d_scores = objective(scores)
            return loss, backprop(d_scores)

        embedded, backprop_embed = embed.begin_update(Notes(tokens, docs))
        loss, d_vectors = descend(embedded)
        if size := self.model.attrs["adversarial"]:
            moved = embedded.vectors + size * uphill(embedded.vectors, d_vectors, tokens.bounds)
            d_vectors = d_vectors + descend(embedded._replace(vectors=moved))[1]
        backprop_embed(d_vectors)
        self.needs_calibration = True
        return loss

    def calibrate(self, records: Sequence[Record], docs: Sequence[Doc | None]) -> None:
        """Fit the confidences and the threshold to dev notes. Only a tok2vec reads their Docs."""
        self.state.calibration = self.recognizer.fit_calibration(records, docs)
        self.state.dev_notes = _with_fingerprints(self.state.dev_notes, records)
        self.needs_calibration = False

    def _keep(self, labels: list[str]) -> None:
        """Leave these labels to a frozen copy: notes without them would wear them away."""
        if set(labels) & set(self.state.own_labels):
            self.kept = Trainable.from_files(self.to_files(), "memory")
        elif not labels:
            self.kept = None
        self.state.kept_labels = labels

    def _relabel(self, groups: list[LabelGroup]) -> None:
        self.state.groups = groups
        if self.shim.module is not None:
            self.shim.module.relabel(groups)
        self.shim.optimizer = None
        self.weights_changed()

    def _copy_vectors(self, vocab: Vocab) -> None:
        """The model keeps its own copy, so it does not depend on the pipeline it is put in."""
        vectors = vocab.vectors
        if not vectors.size or vectors.mode != "default":
            return
        known = [(key, row) for key, row in vectors.key2row.items() if key in vocab.strings]
        words, rows = [vocab.strings[key] for key, _ in known], np.array([row for _, row in known])
        for layer in self.shim.module.modules():
            if isinstance(layer, Vectors) and not len(layer.keys):
                layer.fill(words, rows, self.model.ops.to_numpy(vectors.data))


def build_model(architecture: dict[str, Any]) -> Model:
    """The Thinc model that a config's ``model`` section describes."""
    return registry.resolve({"model": architecture})["model"]


def _with_fingerprints(known: list[int], records: Sequence[Record]) -> list[int]:
    return sorted({*known, *(fingerprint(record.text) for record in records)})
