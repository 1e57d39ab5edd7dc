"""Annotating on this machine: in this process, or in several with one thread each."""

import math
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..formats.notes.source import Batch
from .annotator import Annotator, ModelInfo, Result, Task


class Runner(NamedTuple):
    """A model that is ready to run: in this process, in several, or on Ray."""

    model: ModelInfo
    # Takes the batches that remain and the number before them. Gives results in their order.
    annotate: Callable[[Iterator[Batch], int], Iterator[Result]]


def usable_cores() -> int:
    """The cores this process may run on, or fewer under a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        limits.append(math.ceil(int(quota) / int(period)))
    return min(limits)


@contextmanager
def this_process(task: Task, *, one_thread: bool) -> Iterator[Runner]:
    """Annotate without workers."""
    annotator = Annotator(task, one_thread=one_thread)
    yield Runner(annotator.model, lambda batches, _: map(annotator, batches))


@contextmanager
def process_pool(task: Task, size: int) -> Iterator[Runner]:
    """Each worker has its own pipe, so either side notices at once when the other dies.

    The standard pools share one, and hang if a worker is killed while it writes there.
    """
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def on_idle_worker(batch: Batch) -> Result:
        worker = idle.get()
        try:
            return worker.annotate(batch)
        finally:
            idle.put(worker)

    def annotate(batches: Iterator[Batch], _: int) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        for batch in batches:
            pending.append(threads.submit(on_idle_worker, batch))
            while pending and (pending[0].done() or len(pending) > 3 * size):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(size)
        stack.callback(threads.shutdown, cancel_futures=True)
        workers = [_Worker(task) for _ in range(size)]
        for worker in workers:
            stack.callback(worker.close)
            idle.put(worker)
        model = workers[0].wait_for_model()
        for worker in workers[1:]:
            worker.wait_for_model(model)
        yield Runner(model, annotate)


class _Worker:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.closed = False
        self._start()

    def wait_for_model(self, expected: ModelInfo | None = None) -> ModelInfo:
        try:
            self.model: ModelInfo = self._receive()
        except EOFError, OSError:
            raise InputError(
                "A worker died while loading the model. Try fewer --workers."
            ) from None
        if expected not in (None, self.model):
            self.close()
            raise InputError(f"{self.task.model} changed during the run.")
        return self.model

    def annotate(self, batch: Batch) -> Result:
        with suppress(EOFError, OSError):
            return self._ask(batch)
        if not self.closed:
            self.process.kill()
            self._start()
            self.wait_for_model(self.model)
            with suppress(EOFError, OSError):
                return self._ask(batch)
        raise InputError(
            f"{batch[0].source}: a worker died twice on the "
            f"{len(batch):,} rows from here. If memory ran out, try fewer --workers."
        )

    def close(self) -> None:
        self.closed = True
        self.process.kill()
        self.process.join()

    def _start(self) -> None:
        # Forking is not safe once torch has threads, and Windows cannot fork.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.task, far_end), daemon=True)
        self.process.start()
        far_end.close()

    def _ask(self, batch: Batch) -> Result:
        self.pipe.send(batch)
        return self._receive()

    def _receive(self) -> Any:
        answer = self.pipe.recv()
        if isinstance(answer, InputError):
            raise answer
        return answer


def _serve(task: Task, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's business.
    # The numerical libraries read these when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    with suppress(EOFError, ConnectionError):  # The main process is gone.
        try:
            annotator = Annotator(task, one_thread=True)
            pipe.send(annotator.model)
            while True:
                pipe.send(annotator(pipe.recv()))
        except InputError as error:
            while True:
                pipe.send(error)
                pipe.recv()
