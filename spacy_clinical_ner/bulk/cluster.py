"""Annotating on Ray Data: one task reads, a pool of actors annotates, and this process writes.

Reading and writing stay on this machine, so order, resuming and bad rows work as in a plain run.
"""

import json
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ..core.errors import InputError
from ..core.extras import require_extra
from ..core.records import Record
from ..formats.notes.source import Batch, Source
from ..formats.rows import BadRow
from .annotator import Annotator, ModelInfo, Result, Task
from .workers import Runner, usable_cores


@contextmanager
def ray_cluster(address: str, source: Source, task: Task, workers: int | None) -> Iterator[Runner]:
    """Connect to the cluster at ``address``, or start one here if that is "local"."""
    require_extra("ray")
    if source.is_stream:
        raise InputError("--ray reads files, not standard input.")
    model = Annotator(task, one_thread=False).model
    # Ray's processes have another working folder.
    source = replace(source, path=source.path.absolute())
    code, terms = (path and path.absolute() for path in (task.code, task.terms))
    task = replace(task, code=code, terms=terms)
    if Path(task.model).exists():
        task = replace(task, model=str(Path(task.model).absolute()))

    def annotate(_: Iterator[Batch], skipped: int) -> Iterator[Result]:
        dataset = _plan(source, skipped, task, model, workers)
        for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            for row in block.to_pylist():
                if row["error"]:
                    raise InputError(row["error"])
                notes, bad_rows, input_digest = json.loads(row["summary"])
                yield Result(row["data"], notes, [BadRow(*bad) for bad in bad_rows], input_digest)

    with _connection(address, workers):
        yield Runner(model, annotate)


@contextmanager
def _connection(address: str, workers: int | None) -> Iterator[None]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Despite its name this holds on Linux too. Ray then listens on the loopback address only.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import psutil
    import ray
    from ray._private.node import Node

    earlier = set(psutil.Process().children(recursive=True))
    local: dict[str, Any] = {"num_cpus": workers or usable_cores(), "include_dashboard": False}
    try:
        # Even with the dashboard and usage statistics off, Ray starts a server that asks cloud
        # metadata addresses where it is running. Nothing here needs it, and no option stops it.
        with patch.object(Node, "start_api_server"):
            ray.init(address, logging_level=logging.ERROR, **(local if address == "local" else {}))
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    try:
        yield
    except ray.exceptions.RayError as error:
        raise InputError(f"Ray stopped with {type(error).__name__}. See its logs.") from None
    finally:
        started = set(psutil.Process().children(recursive=True)) - earlier
        ray.shutdown()
        # On a busy machine, Ray's agents outlive it.
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _plan(source: Source, skipped: int, task: Task, model: ModelInfo, workers: int | None) -> Any:
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    # A row is a whole batch of notes. Each should travel at once, as a block of its own.
    context.target_max_block_size = context.target_min_block_size = 1
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    size = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
    # max_task_retries is deprecated without a successor. Without it, a batch that kills every
    # worker is tried for ever.
    warnings.filterwarnings("ignore", message="`ray_remote_args` is deprecated")
    seed: Any = ray.data.from_items([0])
    return seed.map_batches(
        _read, fn_args=(source, skipped), batch_size=None, num_cpus=0, label_selector=here
    ).map_batches(
        _Actor,
        fn_constructor_args=(task, model),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=1,
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size),
        max_task_retries=3,
    )


def _row(data: bytes = b"", summary: str = "", error: str = "") -> Any:
    """Errors travel as data, since Ray may log the block on which a function raised."""
    import pyarrow

    return pyarrow.table({"data": [data], "summary": [summary], "error": [error]})


def _read(_: Any, source: Source, skipped: int) -> Iterator[Any]:
    try:
        for batch in islice(source.batches(), skipped, None):
            rows = [(r.source, r.id, r.text, r.meta) if isinstance(r, Record) else r for r in batch]
            yield _row(json.dumps(rows).encode("ascii"))
    except (InputError, OSError) as error:
        yield _row(error=str(error))


class _Actor:
    def __init__(self, task: Task, model: ModelInfo) -> None:
        self.error = ""
        try:
            self.annotator = Annotator(task, one_thread=True)
            if self.annotator.model != model:
                self.error = f"A Ray worker has another model at {task.model}."
        except InputError as error:
            self.error = f"On a Ray worker: {error}"

    def __call__(self, block: Any) -> Iterator[Any]:
        for row in block.to_pylist():
            try:
                if problem := self.error or row["error"]:
                    raise InputError(problem)
                result = self.annotator([_restore(*item) for item in json.loads(row["data"])])
                yield _row(result.data, json.dumps(result[1:]))
            except InputError as error:
                yield _row(error=str(error))


def _restore(source: str, *fields: Any) -> Record | BadRow:
    if len(fields) == 1:
        return BadRow(source, *fields)
    note_id, text, meta = fields
    return Record(note_id, text, meta=meta, source=source)
