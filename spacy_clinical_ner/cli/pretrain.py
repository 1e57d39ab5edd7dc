"""``clinical-ner pretrain``: learn from raw notes, before any are annotated."""

import hashlib
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from ..core.errors import InputError
from ..core.records import Record
from ..formats.notes.columns import Columns
from ..formats.notes.source import Source
from .options import Code, GpuId, Lang, NotesEncoding, NotesFormat, Seed, StartFrom, TextColumn
from .overrides import parse_overrides

_SECONDS_BETWEEN_LOG_LINES = 30


def pretrain(
    context: typer.Context,
    notes: Annotated[Path, typer.Argument(help="Raw notes, as annotate reads them.")],
    lang: Lang,
    output: Annotated[Path, typer.Option("--output", "-o", help="Gets the folder start.")],
    teacher: Annotated[
        str | None, typer.Option(help="A Hugging Face encoder to learn from: a name or a folder.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="fast (the default), accurate, or a config file.")
    ] = None,
    start_from: StartFrom = None,
    epochs: Annotated[
        float | None, typer.Option(min=0.01, help="Passes over the notes. Else by their size.")
    ] = None,
    text_column: TextColumn = "text",
    input_format: NotesFormat = None,
    encoding: NotesEncoding = "utf-8",
    seed: Seed = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model.")] = False,
    gpu_id: GpuId = -1,
    code: Code = None,
) -> None:
    """Pretrain a model on raw notes. The same command continues a run that was stopped."""
    source = Source(notes, Columns(text_column), input_format, encoding)
    if source.is_stream:
        raise InputError("pretrain reads the notes several times, so it needs a file, not a pipe.")
    from ..pipeline.devices import use_device
    from ..pipeline.loading import import_code
    from ..pretraining import run
    from ..pretraining.beginning import model_to_pretrain
    from ..training.configuring import configure

    use_device(gpu_id)
    import_code(code)
    overrides = {"system.seed": seed, **parse_overrides(context.args, "pretrain")}
    model = model_to_pretrain(configure(preset, lang, start_from, overrides))
    digest = hashlib.sha256(b"".join(model.to_files().values())).hexdigest()
    plan = run.Plan(f"{source.digest()} {text_column} {encoding}", digest, teacher, epochs, seed)
    report, bad_rows = _Report(), set()

    def read_texts() -> Iterator[str]:
        for row in source.notes():
            if isinstance(row, Record):
                yield row.text
            elif row not in bad_rows:
                bad_rows.add(row)
                report.bar.console.print(f"{row}. It is left out.", markup=False)

    try:
        with report.bar:
            run.pretrain(model, read_texts, plan, output, report, overwrite=overwrite)
    except KeyboardInterrupt:
        print("Interrupted. The same command will go on from here.")
        raise typer.Exit(130) from None
    print(f"Saved {output / run.START}. Next, train it on annotated notes:")
    print(f"  clinical-ner train NOTES --lang {lang} --from {shlex.quote(str(output))} -o my-model")


class _Report:
    """A bar in a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        self.bar = Progress(*columns, console=Console(stderr=True, highlight=False), transient=True)
        self.task = self.bar.add_task("Reading the notes", total=None)
        self.logged, self.losses = time.monotonic(), list[float]()

    def begin(self, stage: str, tokens: int) -> None:
        self.bar.reset(self.task, description=stage, total=tokens)
        self.bar.console.print(f"{stage}: {tokens:,} tokens.")

    def advance(self, tokens: int, loss: float | None = None) -> None:
        self.bar.advance(self.task, tokens)
        self.losses += [] if loss is None else [loss]
        if time.monotonic() - self.logged > _SECONDS_BETWEEN_LOG_LINES:
            [task] = self.bar.tasks
            line = f"{task.description}: {task.percentage:.0f}%"
            line += f", loss {sum(self.losses) / len(self.losses):.2f}" if self.losses else ""
            line += f", {task.time_remaining / 60:.1f} min left" if task.time_remaining else ""
            self.bar.console.print(line)
            self.logged, self.losses = time.monotonic(), []
