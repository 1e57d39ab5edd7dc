"""One pretraining, which can be stopped and continued.

Until it ends, the output folder holds ``unfinished/``: the settings, the teacher's vectors and a
checkpoint. That is deleted once ``start/``, the model, is written.
"""

import json
import math
import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from thinc.api import fix_random_seed

from ..core.errors import InputError
from ..core.files import atomic_output, sole_writer
from ..core.interrupts import postponed_interrupts, stop_if_interrupted
from ..layers.embedder import fit_embedders
from ..learning.schedule import warm_up_and_decay
from ..pipeline.trainable import Trainable
from ..recognition.storage import write_files
from .passages import Passages
from .student import Student
from .teacher import teacher_vectors

START, UNFINISHED = "start", "unfinished"
FEWEST_TOKENS = 1_000
# Without --epochs: enough passes to see this many tokens, but no more than this many passes.
USUAL_TOKENS, MOST_EPOCHS = 30_000_000, 20
USUAL_STEPS, SMALLEST_BATCH, LARGEST_BATCH = 10_000, 2_048, 32_768
PEAK_RATE = 0.005
_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class Plan:
    """What must be the same for a pretraining to be continued."""

    notes_digest: str
    # Digest of the model that it starts from, or of its architecture.
    model_digest: str
    teacher: str | None
    epochs: float | None
    seed: int


class Report(Protocol):
    """Told of each stage, and then of the tokens done in it."""

    def begin(self, stage: str, tokens: int) -> None: ...

    def advance(self, tokens: int, loss: float | None = None) -> None: ...


def pretrain(
    model: Trainable,
    read_texts: Callable[[], Iterable[str]],
    plan: Plan,
    output: Path,
    report: Report,
    *,
    overwrite: bool = False,
) -> None:
    """Pretrain the model's embedder and encoder, and save them in ``output/start``."""
    with sole_writer(output, lock=output / ".pretraining.lock"):
        if (output / START).exists() and not overwrite and not (output / UNFINISHED).exists():
            raise InputError(
                f"{output} already holds a model. Choose another -o, or add --overwrite."
            )
        passages = Passages(read_texts, model.state.rules)
        if passages.tokens < FEWEST_TOKENS:
            raise InputError(f"The notes have {passages.tokens:,} tokens, too few to pretrain on.")
        folder = _open_folder(output / UNFINISHED, plan, overwrite)
        with postponed_interrupts():
            targets = None
            if plan.teacher:
                report.begin("The teacher reads", passages.tokens)
                device = model.shim.device
                targets = teacher_vectors(plan.teacher, passages, folder, device, report.advance)
            _learn(model, passages, targets, plan, folder / "checkpoint.safetensors", report)
        del targets  # Windows cannot delete a file that is still mapped.
        model.round_weights()
        write_files(model.to_files(), output / START)
        shutil.rmtree(folder)


def _open_folder(folder: Path, plan: Plan, overwrite: bool) -> Path:
    saved = folder / "plan.json"
    if saved.exists() and json.loads(saved.read_bytes()) == asdict(plan):
        return folder
    if folder.exists() and not overwrite:
        raise InputError(
            f"{folder} is from a pretraining with other notes or settings. Repeat that command to "
            "continue it, or start again with --overwrite."
        )
    with atomic_output(folder) as staged:
        staged.mkdir()
        (staged / saved.name).write_text(json.dumps(asdict(plan)), "utf-8")
    return folder


def _learn(
    model: Trainable,
    passages: Passages,
    targets: np.ndarray | None,
    plan: Plan,
    checkpoint: Path,
    report: Report,
) -> None:
    fix_random_seed(plan.seed)
    fit_embedders(model.shim.module, lambda: passages.in_order(200_000))
    student = Student(model.shim.module, len(passages.vocabulary), targets)
    epochs = plan.epochs or min(MOST_EPOCHS, math.ceil(USUAL_TOKENS / passages.tokens))
    total = round(epochs * passages.tokens)
    # Long runs take larger steps, which is what lets a GPU be faster.
    size = int(np.clip(total // USUAL_STEPS, SMALLEST_BATCH, LARGEST_BATCH))
    seen = student.restore(checkpoint.read_bytes()) if checkpoint.exists() else 0
    report.begin("Pretraining", total)
    report.advance(seen)
    saved_at, steps = time.monotonic(), 0

    def save() -> None:
        with atomic_output(checkpoint) as staged:
            staged.write_bytes(student.to_bytes(seen))

    try:
        while seen < total:
            epoch, skip = divmod(seen, passages.tokens)
            for batch in passages.epoch(size, [plan.seed, epoch], skip=skip):
                stop_if_interrupted()
                seen, steps = seen + len(batch.tokens), steps + 1
                loss = student.learn(batch, PEAK_RATE * warm_up_and_decay(seen / total, 0.03))
                # Reading the loss makes the processor wait for a GPU.
                report.advance(len(batch.tokens), None if steps % 20 else loss.item())
                if seen >= total:
                    break
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    save()
                    saved_at = time.monotonic()
    except KeyboardInterrupt:
        save()
        raise
