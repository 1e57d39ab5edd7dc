"""One run, from the input to the finished output."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from ..core.errors import InputError
from ..core.files import sole_writer
from ..core.records import Record
from ..formats.notes.source import Source
from ..text.languages import require_language
from .annotator import Result, Task
from .cluster import ray_cluster
from .journal import Journal, already_exists, beside
from .workers import Runner, process_pool, this_process, usable_cores

# A worker is started only if there is about as much work for it as loading the model is.
BATCHES_PER_WORKER = 16


def annotate_file(
    source: Source,
    output: Path,
    task: Task,
    report: Callable[[Result], None],
    *,
    workers: int | None = None,
    ray_address: str | None = None,
    overwrite: bool = False,
) -> None:
    """``report`` sees every batch in order, including those that an earlier run finished."""
    resumable = task.output.name == "jsonl"
    written = [output, *(beside(output, suffix) for suffix in ("partial", "journal", "lock"))]
    is_the_list = task.terms and task.terms.resolve() == output.resolve()
    if any(map(source.would_read, written)) or is_the_list or output.is_dir():
        raise InputError(f"{output} is the input or a folder. Choose another output.")
    if output.exists() and not (overwrite or (resumable and beside(output, "journal").exists())):
        raise already_exists(output)
    if task.gpu_id >= 0 and ((workers or 1) > 1 or ray_address):
        raise InputError("--gpu-id runs in one process: leave out --workers and --ray.")

    # Reading ahead shows a wrong column before the model loads, and how much work there is.
    batches = source.batches()
    head = list(islice(batches, usable_cores() * BATCHES_PER_WORKER))
    if len(head) == 1 and not any(isinstance(row, Record) for row in head[0]):
        raise InputError(f"{head[0][0]}. No row could be used.")
    batches = chain(head, batches)
    runner = _choose_runner(source, task, workers, ray_address, len(head))

    with sole_writer(output, lock=beside(output, "lock")), runner as (model, annotate):
        first_texts = (row.text for batch in head for row in batch if isinstance(row, Record))
        require_language(first_texts, model.lang, str(source.path))
        if not resumable:
            with task.output.table_writer(output, model.attributes) as write:
                for result in annotate(batches, 0):
                    write(result.data)
                    report(result)
            return
        written_parts = task.output.with_text, task.output.with_sentence
        run = {
            "release": version("spacy-clinical-ner"),
            "model": model.digest,
            "input": source.digest(),
            "options": [source.encoding, *source.columns.names, *written_parts, task.threshold],
        }
        journal, done = Journal(output, run), 0
        for result in () if overwrite else journal.replay(batches):
            report(result)
            done += 1
        if not journal.complete:
            with journal.appending():
                for result in annotate(batches, done):
                    journal.append(result)
                    report(result)


def _choose_runner(
    source: Source, task: Task, workers: int | None, ray_address: str | None, batches_seen: int
) -> AbstractContextManager[Runner]:
    if ray_address:
        return ray_cluster(ray_address, source, task, workers)
    size = workers or batches_seen // BATCHES_PER_WORKER
    if size > 1 and task.gpu_id < 0:
        return process_pool(task, size)
    return this_process(task, one_thread=workers == 1)
