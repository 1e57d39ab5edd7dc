"""A training logger that shows the time left."""

import math
import time
from collections.abc import Callable
from typing import IO, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from spacy.language import Language
from spacy.util import registry


class _Logger:
    def __init__(self, nlp: Language) -> None:
        self.steps = nlp.config["training"]["max_steps"]
        columns = "Training", BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left"
        console = Console(stderr=True, highlight=False)
        self.bar = Progress(*columns, console=console, transient=True)
        self.task = self.bar.add_task("", total=self.steps + 1)
        self.bar.start()
        self.best = 0.0
        self.times: list[float] = []

    def log(self, info: dict[str, Any] | None) -> None:
        self.bar.advance(self.task)
        self.times.append(time.monotonic())
        # The first steps compile kernels, so they say nothing of the rest.
        if len(self.times) == 8 and self.steps > 8:
            minutes = (self.times[7] - self.times[2]) / 5 * self.steps / 60
            self.bar.console.print(f"Training will take about {math.ceil(minutes)} min.")
        if info and info["step"]:
            left = round(info["seconds"] * max(self.steps - info["step"], 0) / info["step"])
            f_score = info["other_scores"].get("ents_f") or 0.0
            self.best = max(self.best, f_score)
            state = f"dev F1 {100 * f_score:4.1f}, best {100 * self.best:4.1f}"
            if info["other_scores"].get("ents_per_type") == {}:
                state = "learning the held-out notes too"
            self.bar.console.print(
                f"Step {info['step']:>{len(str(self.steps))}} of {self.steps}: "
                f"{state}, {left // 60}:{left % 60:02} left"
            )

    def finish(self) -> None:
        self.bar.stop()


def _start(nlp: Language, stdout: IO | None = None, stderr: IO | None = None) -> tuple:
    logger = _Logger(nlp)
    return logger.log, logger.finish


@registry.loggers("spacy_clinical_ner.Progress.v1")
def progress() -> Callable[..., tuple]:
    """For ``[training.logger]``."""
    return _start
