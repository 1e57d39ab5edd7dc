"""Annotating one batch. The main process, local workers and Ray workers all run this."""

import gc
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import InputError
from ..core.records import Record
from ..formats.notes.source import Batch
from ..formats.outputs.jsonl import json_line
from ..formats.outputs.output_format import OutputFormat
from ..formats.rows import BadRow
from ..text.languages import describe_language, is_foreign

if TYPE_CHECKING:
    from spacy.language import Language


@dataclass(frozen=True)
class Task:
    """What a worker must know."""

    model: str
    output: OutputFormat
    gpu_id: int = -1
    # A Python file that registers the pipeline's own components.
    code: Path | None = None
    terms: Path | None = None
    # The least confidence to write, in place of the model's own.
    threshold: float | None = None

    def load(self) -> Language:
        """The pipeline, as this task wants it."""
        from ..pipeline.loading import add_followers, components, load_pipeline

        nlp = load_pipeline(self.model, self.gpu_id, self.code)
        add_followers(nlp, self.terms)
        for component in components(nlp) if self.threshold is not None else ():
            component.threshold = self.threshold
        return nlp


class ModelInfo(NamedTuple):
    """What the main process must know of the model that a worker loaded."""

    digest: str
    lang: str | None
    attributes: list[str]


class Result(NamedTuple):
    """An annotated batch: its encoded output, and how many notes that holds."""

    data: bytes
    notes: int
    bad_rows: list[BadRow]
    input_digest: str


class Annotator:
    """Loads the model once, and is then called with each batch."""

    def __init__(self, task: Task, *, one_thread: bool) -> None:
        import torch

        from ..pipeline.loading import attribute_names, model_digest, model_language

        if one_thread:
            torch.set_num_threads(1)
        self.nlp = task.load()
        code_digest = hashlib.sha256(task.code.read_bytes()).hexdigest() if task.code else ""
        digest = model_digest(self.nlp) + code_digest
        self.model = ModelInfo(digest, model_language(self.nlp), attribute_names(self.nlp))
        self.output = task.output
        # Each batch's entities set off a full collection, which need not walk torch and spaCy.
        gc.freeze()

    def __call__(self, batch: Batch) -> Result:
        rows = list(map(self._unless_foreign, batch))
        notes = [row for row in rows if isinstance(row, Record)]
        annotated = self._annotate(notes)
        done = [row for row in annotated if isinstance(row, Record)]
        if len(notes) > 1 and not done:
            # The fault is the model's or the machine's: going on would only drop more notes.
            raise InputError(f"{annotated[0]}, as on the notes after it.")
        bad_rows = [row for row in (*rows, *annotated) if isinstance(row, BadRow)]
        data = self.output.encode(done, self.model.attributes)
        return Result(data, len(done), bad_rows, batch_digest(batch))

    def _unless_foreign(self, row: Record | BadRow) -> Record | BadRow:
        lang = self.model.lang
        if lang and isinstance(row, Record) and is_foreign(row.text, lang):
            return BadRow(row.source, f"the note is not in {describe_language(lang)}")
        return row

    def _annotate(self, notes: list[Record]) -> Batch:
        from ..pipeline.loading import find_entities

        try:
            # Otherwise the vocabulary keeps every word it meets.
            with self.nlp.memory_zone():
                found = list(find_entities(self.nlp, [note.text for note in notes]))
            for note, entities in zip(notes, found, strict=True):
                note.entities = entities
            return list(notes)
        except InputError:
            raise
        except Exception as error:
            # Only the kind is kept: the message may quote the note.
            cause = f"the model failed with {type(error).__name__}"
        if len(notes) == 1:
            return [BadRow(notes[0].source, cause)]
        return [row for note in notes for row in self._annotate([note])]


def batch_digest(batch: Batch) -> str:
    """Changes when the batch's input does."""
    rows = [(row.id, row.text, row.meta) if isinstance(row, Record) else None for row in batch]
    return hashlib.sha256(json_line(rows)).hexdigest()[:16]
