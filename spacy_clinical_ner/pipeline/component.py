"""The ``clinical_ner`` pipeline component: spaCy's view of a recognizer."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..architectures.bridge import Device
from ..architectures.tok2vec import listeners
from ..core.errors import InputError
from ..core.records import Entity, Record
from ..formats.docs import read_gold
from ..recognition.storage import Files, read_files, write_files
from ..text.batching import batched
from .annotations import register_extensions, write_entities
from .examples import notes_of, raw_texts_of
from .origins import Bundled, Failed, New, Origin, Saved
from .starts import begin_from_start
from .tokenizer import text_of
from .trainable import Trainable

_OPENING = threading.Lock()


class ClinicalNER(TrainablePipe):
    """Finds flat and nested entities, and gives each a confidence."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model | None,
        name: str,
        *,
        lang: str,
        path: str | None,
        threshold: float | None,
        spans_key: str,
        overwrite_ents: bool,
        scorer: Callable | None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must lie between 0 and 1, but is {threshold}.")
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg: dict[str, Any] = {}
        # None of these is saved with the weights, so a value given at load time takes effect.
        self.threshold, self.spans_key, self.overwrite_ents = threshold, spans_key, overwrite_ents
        self.lang, self.steps_taken = lang, 0
        self.origin: Origin = Saved(path) if path else New(lang, model) if model else Bundled(lang)
        self._trainable: Trainable | None = None
        # spaCy's device belongs to a thread, and the first call may come from another.
        self._device = Device.current()
        self._process = os.getpid()
        register_extensions()

    @property
    def trainable(self) -> Trainable:
        """The model. If nothing has brought one yet, the origin is opened."""
        if self._trainable is None:
            with _OPENING, self._device.in_use():
                return self._trainable or self._adopt(self.origin.open())
        return self._trainable

    @property
    def labels(self) -> tuple[str, ...]:
        if self._trainable and self._trainable.state.labels:
            return tuple(self._trainable.state.labels)
        return self.origin.labels

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise InputError("A label must be a string that is not empty.")
        self._leave_bundled_model()
        if label in self.labels:
            return 0
        self._intern(label)
        if isinstance(self.origin, New):
            self.origin = replace(self.origin, labels=(*self.origin.labels, label))
        if self._has_weights:
            self.trainable.add_label(label)
        return 1

    def find(self, texts: Sequence[str], docs: Sequence[Doc] | None = None) -> list[list[Entity]]:
        """Each text's entities. Only a model whose embedder is a spaCy tok2vec needs the Docs."""
        if self._process != os.getpid():
            # In a worker. Its siblings have the other cores, and after a fork OpenMP would hang.
            self._process = os.getpid()
            torch.set_num_threads(1)
            register_extensions()
        return self.trainable.recognizer.find(texts, self.threshold, docs)

    def predict(self, docs: Iterable[Doc]) -> list[list[Entity]]:
        docs = list(docs)
        return self.find([text_of(doc) for doc in docs], docs)

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Entity]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            write_entities(doc, entities, key=self.spans_key, overwrite=self.overwrite_ents)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        # Small enough for the Docs to stay in the processor's cache, where the engine's batches do.
        size = 2 * self.trainable.recognizer.engine.batch_tokens
        for batch in batched(stream, size=size, most=batch_size):
            yield from super().pipe(batch, batch_size=len(batch))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        corpora: Any = None,
        preset: str | None = None,
        start: bool = True,
    ) -> None:
        """Start a new model, or a fine-tuning of the one at ``path``. Never the bundled one.

        While it streams, spaCy shows only 100 examples here, so the presets pass the ``corpora``.
        They also name the ``preset`` by which the model should later be fine-tuned. With
        ``start``, a new model begins from the language's pretrained start if one fits it.
        """
        validate_get_examples(get_examples, "ClinicalNER.initialize")
        examples = list(islice(get_examples(), 10))
        # ``spacy assemble`` has no data. It shows one made-up example, without annotations.
        assembling = len(examples) == 1 and not examples[0].reference.has_annotation("ENT_IOB")
        assembling = assembling and not examples[0].reference.spans
        if assembling and not labels and not isinstance(self.origin, New):
            return
        unlabelled: Sequence[str] = ()
        if corpora is None or nlp is None or assembling:
            records = [read_gold(example.reference, self.spans_key) for example in get_examples()]
        else:
            records = notes_of(corpora["train"], nlp, self.spans_key)
            unlabelled = raw_texts_of(corpora["train"], nlp)
        self._leave_bundled_model()
        added = [label for label in self.labels if label not in self.origin.labels]
        with self._device.in_use():
            trainable = self.origin.open()
            if isinstance(self.origin, New):
                added = list(self.origin.labels)
                self._initialize_new(trainable, nlp, [example.predicted for example in examples])
                if start:
                    begin_from_start(trainable)
            trainable.prepare(records, [*added, *(labels or ())], self.vocab, unlabelled)
        self.steps_taken = 0
        trainable.state.preset = preset or trainable.state.preset
        self._adopt(trainable)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples = list(examples)
        validate_examples(examples, "ClinicalNER.update")
        if not self._has_weights:
            raise InputError(
                f"Call nlp.initialize before training '{self.name}'. To fine-tune a bundled model, "
                f'add the component with config={{"path": "{self.lang}"}}.'
            )
        # A listener must see the very Docs of its upstream. Otherwise the gold's text is the text.
        listening = bool(listeners(self.trainable.model))
        if listening and any(eg.predicted.text != eg.reference.text for eg in examples):
            raise InputError("With a listener, an example's two Docs must have the same text.")
        docs = [eg.predicted if listening else eg.reference for eg in examples]
        records = [read_gold(example.reference, self.spans_key) for example in examples]
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + self.trainable.learn(docs, records, drop)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        self.steps_taken += 1
        self.trainable.weights_changed()

    def use_params(self, params: dict) -> Iterator[None]:
        # spaCy drives this as a bare generator.
        with self.trainable.model.use_params(params):
            self.trainable.weights_changed()
            yield
        self.trainable.weights_changed()

    def calibrate(self, nlp: Language, notes: Sequence[Record]) -> None:
        """Fit the confidences and the threshold to notes that the model was not trained on."""
        self.trainable.calibrate(notes, self.upstream_docs(nlp, [note.text for note in notes]))

    def upstream_docs(self, nlp: Language, texts: Sequence[str]) -> Sequence[Doc | None]:
        """The Docs that a spaCy tok2vec would read. No other embedder needs any."""
        if not self.trainable.token_vectors:
            return [None] * len(texts)
        return list(nlp.pipe(texts, disable=[self.name]))

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key, **settings) if self.scorer else {}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self.trainable.to_files())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> ClinicalNER:
        return self._restore(srsly.msgpack_loads(data), "the given bytes")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(self.trainable.to_files(), Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> ClinicalNER:
        return self._restore(read_files(Path(path)), str(path))

    @property
    def _has_weights(self) -> bool:
        """Whether there are weights that may be trained."""
        if isinstance(self.origin, New | Bundled):
            own = isinstance(self.origin, New) and self._trainable
            return bool(own and own.shim.module is not None)
        return True

    def _leave_bundled_model(self) -> None:
        if isinstance(self.origin, Bundled):
            self.origin, self._trainable = New(self.lang), None

    def _initialize_new(self, trainable: Trainable, nlp: Language | None, docs: list[Doc]) -> None:
        if nlp and self.name in nlp.component_names and not trainable.state.architecture:
            config = nlp.config.interpolate()["components"][self.name]
            trainable.state.architecture = config.get("model", {})
        if source := trainable.token_vectors:
            source.tok2vec.initialize(X=source.own_docs(docs))

    def _restore(self, files: Files, source: str) -> ClinicalNER:
        origin = New(self.lang) if isinstance(self.origin, Bundled | Failed) else self.origin
        # The config's own model is the one that spaCy has linked to its upstream, if it listens.
        model = origin.model if isinstance(origin, New) else None
        self.origin, self._trainable = Failed(source), None
        with self._device.in_use():
            self._adopt(Trainable.from_files(files, source, model))
        self.origin = origin
        return self

    def _adopt(self, trainable: Trainable) -> Trainable:
        for label in trainable.state.labels:
            self._intern(label)
        self._trainable, self.model = trainable, trainable.model
        return trainable

    def _intern(self, label: str) -> None:
        """A label first used inside ``nlp.memory_zone()`` must outlive the zone."""
        self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]
