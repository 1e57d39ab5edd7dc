"""What ``clinical_context`` and ``clinical_linker`` share. Each adds to entities that exist."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from ..core.records import Entity, Record
from ..formats.docs import read_gold
from ..recognition.storage import WEIGHTS, Files, loading, seal, unseal, write_files
from ..text.batching import batched
from .annotations import register_extensions
from .examples import notes_of

_BATCH_TOKENS = 8_192
_OPENING = threading.Lock()


class Follower[Worker](Pipe):
    """A subclass wraps a ``Worker``, which needs no spaCy, and which a user's ``file`` shapes.

    The file is read at first use, since a saved pipeline holds its content and it may be long gone.
    """

    SETTINGS: ClassVar[str]  # The name of the saved JSON file.

    def __init__(self, name: str, *, lang: str, file: str | None, spans_key: str) -> None:
        self.name, self.lang, self.file, self.spans_key = name, lang, file, spans_key
        self._worker: Worker | None = None
        self._is_open = False
        register_extensions()

    @property
    def worker(self) -> Worker:
        """If nothing has brought one yet, it is made from the settings."""
        if not self._is_open:
            with _OPENING:
                if not self._is_open:
                    self.worker = self._open()
        return self._worker  # type: ignore[return-value]

    @worker.setter
    def worker(self, worker: Worker) -> None:
        self._worker, self._is_open = worker, True

    def annotate(self, texts: Sequence[str], found: Sequence[list[Entity]]) -> list[list[Entity]]:
        """Each text's entities, with what this component adds. It needs no Docs."""
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_docs([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        register_extensions()  # A spawned worker has none yet.
        for docs in batched(stream, size=_BATCH_TOKENS, most=batch_size):
            try:
                self._annotate_docs(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpora: Any = None,
        start_from: str | None = None,
    ) -> None:
        """Learn from the annotations, in one go. ``start_from`` is an earlier model's folder."""
        if start_from:
            self.from_disk(start_from)
        if corpora is None or nlp is None or not nlp.config["paths"].get("train", True):
            notes = [read_gold(example.reference, self.spans_key) for example in get_examples()]
            self._learn(notes, [])
        else:
            parts = corpora["train"], corpora["dev"]
            self._learn(*(notes_of(corpus, nlp, self.spans_key) for corpus in parts))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._to_files())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(srsly.msgpack_loads(data), "the given bytes")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(self._to_files(), Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with loading(str(path)):
            files = {name: Path(path, name).read_bytes() for name in (self.SETTINGS, WEIGHTS)}
        return self._restore(files, str(path))

    def _to_files(self) -> Files:
        fields, weights = self._dump()
        return seal({WEIGHTS: weights}, fields | {"file": self.file}, self.SETTINGS)

    def _restore(self, files: Files, source: str) -> Self:
        with loading(source):
            fields = unseal(files, self.SETTINGS)
            # A setting that differs from the saved one was given at load time, and wins.
            is_new = self.file not in (None, fields["file"])
            self.worker = self._load(
                fields, files[WEIGHTS], Path(self.file or "") if is_new else None
            )
        return self

    def _open(self) -> Worker:
        raise NotImplementedError

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def _learn(self, train: Sequence[Record], dev: Sequence[Record]) -> None:
        raise NotImplementedError

    def _dump(self) -> tuple[dict[str, Any], bytes]:
        raise NotImplementedError

    def _load(self, fields: dict[str, Any], weights: bytes, new_file: Path | None) -> Worker:
        raise NotImplementedError
