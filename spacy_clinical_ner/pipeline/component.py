"""The ``clinical_ner`` pipeline component."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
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

from ..architectures.bridge import shim_of
from ..architectures.context import listeners, own_docs
from ..architectures.presets import DEFAULT_PRESET, load_preset
from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Entity
from ..formats.docs import read_gold
from ..recognition.recognizer import Recognizer, build_model
from ..recognition.storage import (
    BUNDLED_LANGUAGES,
    STATE,
    State,
    find_component,
    read_files,
    read_state,
)
from ..text.batching import bounded_batches
from ..text.tokens import splits_characters
from .annotations import write_entities

_LOADING = threading.Lock()


class ClinicalNER(TrainablePipe):
    """Finds flat and nested entities, and gives each a confidence.

    Its weights come from ``initialize`` or ``from_disk``. Failing those, they are read at first
    use from ``path`` or, when there is no ``model`` either, from the language's bundled model.
    """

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
        self.lang, self.path, self.threshold = lang, path, threshold
        self.spans_key, self.overwrite_ents = spans_key, overwrite_ents
        self._configured_model = None if path else model
        self._recognizer: Recognizer | None = None
        self._is_bundled = False
        self._failed_source: str | None = None
        self._added_labels: list[str] = []
        self._process = os.getpid()

    @property
    def recognizer(self) -> Recognizer:
        with _LOADING:
            if self._recognizer is None:
                self._adopt(self._initial_recognizer())
        assert self._recognizer is not None
        return self._recognizer

    @property
    def labels(self) -> tuple[str, ...]:
        if self._recognizer is not None:
            return tuple(self._recognizer.state.labels)
        # spaCy asks before it loads our weights, when a saved ``path`` may be long gone.
        with suppress(InputError):
            if folder := self._source_folder():
                return tuple(read_state(read_files(folder, [STATE]), str(folder)).labels)
        return tuple(self._added_labels)

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise InputError("A label must be a string that is not empty.")
        trained = self.path or (self._recognizer and not self._is_bundled)
        if label in (self.recognizer.state.labels if trained else self._added_labels):
            return 0
        self._intern(label)
        self._added_labels.append(label)
        if trained:
            self.recognizer.add_labels([label])
        return 1

    def predict(self, docs: Iterable[Any]) -> list[list[Entity]]:
        if self._process != os.getpid():
            # In a worker. Its siblings have the other cores, and after a fork OpenMP would hang.
            self._process = os.getpid()
            torch.set_num_threads(1)
        if shim_of(self.recognizer.model).module is None:
            raise InputError(f"'{self.name}' has not been trained. Call nlp.initialize first.")
        return self.recognizer.find(list(docs), self.threshold)

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Entity]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            write_entities(doc, entities, key=self.spans_key, overwrite=self.overwrite_ents)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in bounded_batches(stream, batch_size):
            yield from super().pipe(batch, batch_size=len(batch))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        corpora: Any = None,
    ) -> None:
        """Start a new model, or a fine-tuning of the one at ``path``. Never the bundled one.

        While it streams, spaCy shows only 100 examples here. So the presets pass the ``corpora``.
        """
        recognizer = self._initial_recognizer() if self.path else self._new_recognizer(nlp)
        if not self.path:
            for tok2vec in recognizer.model.layers:
                sample = [example.predicted for example in islice(get_examples(), 10)]
                tok2vec.initialize(X=own_docs(sample, recognizer.state.by_character))
        if corpora is not None:
            records = corpora["train"].records
        else:
            validate_get_examples(get_examples, "ClinicalNER.initialize")
            records = [read_gold(example.reference, self.spans_key) for example in get_examples()]
        recognizer.prepare(records, [*self._added_labels, *(labels or ())], self.vocab)
        self._adopt(recognizer)
        self._is_bundled = False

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
        if self._is_bundled or (self._recognizer is None and not self.path):
            raise InputError(
                f"Call nlp.initialize before training '{self.name}'. To fine-tune a bundled model, "
                'add the component with config={"path": "es"} or config={"path": "zh"}.'
            )
        # A listener must see the very Docs of its upstream. Otherwise the gold's text is the text.
        listening = bool(listeners(self.recognizer.model))
        if listening and any(eg.predicted.text != eg.reference.text for eg in examples):
            raise InputError("With a listener, an example's two Docs must have the same text.")
        docs = [eg.predicted if listening else eg.reference for eg in examples]
        records = [read_gold(example.reference, self.spans_key) for example in examples]
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + self.recognizer.learn(docs, records, drop)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def use_params(self, params: dict) -> Iterator[None]:
        # spaCy drives this as a bare generator.
        with self.recognizer.model.use_params(params):
            yield

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key, **settings) if self.scorer else {}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self.recognizer.to_files())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "ClinicalNER":
        return self._restore(srsly.msgpack_loads(data), "the given bytes")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with atomic_output(Path(path)) as folder:
            folder.mkdir()
            for name, data in self.recognizer.to_files().items():
                (folder / name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "ClinicalNER":
        return self._restore(read_files(Path(path)), str(path))

    def _restore(self, files: dict[str, bytes], source: str) -> "ClinicalNER":
        # Should this fail, no other model may take its place.
        self._recognizer, self._is_bundled, self._failed_source = None, False, source
        self._adopt(Recognizer.from_files(files, self._configured_model, source))
        return self

    def _adopt(self, recognizer: Recognizer) -> None:
        for label in recognizer.state.labels:
            self._intern(label)
        self._recognizer, self.model, self._failed_source = recognizer, recognizer.model, None

    def _intern(self, label: str) -> None:
        """A label first used inside ``nlp.memory_zone()`` must outlive the zone."""
        self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def _source_folder(self) -> Path | None:
        """Where the weights are, if neither ``initialize`` nor ``from_disk`` brings any."""
        untouched = self._configured_model is None and not self._added_labels
        source = self.path or (untouched and self.lang in BUNDLED_LANGUAGES and self.lang)
        return find_component(source) if source else None

    def _initial_recognizer(self) -> Recognizer:
        if self._failed_source:
            raise InputError(f"The model in {self._failed_source} failed to load.")
        if folder := self._source_folder():
            self._is_bundled = not self.path
            return Recognizer.from_files(read_files(folder), None, str(folder))
        if self._configured_model is None and not self._added_labels:
            raise InputError(
                f"No clinical_ner model is bundled for the language '{self.lang}'. Train one with "
                f"`clinical-ner train NOTES --lang {self.lang} -o DIR`, then add the component "
                'with config={"path": "DIR"}.'
            )
        return self._new_recognizer(None)

    def _new_recognizer(self, nlp: Language | None) -> Recognizer:
        state = State(splits_characters(self.lang))
        if self._configured_model is None:
            config = load_preset(DEFAULT_PRESET).interpolate()
            state.architecture = config["components"]["clinical_ner"]["model"]
            return Recognizer(build_model(state.architecture), state)
        if nlp is not None and self.name in nlp.component_names:
            state.architecture = nlp.config.interpolate()["components"][self.name].get("model", {})
        shim_of(self._configured_model).module = None
        return Recognizer(self._configured_model, state)
