"""``clinical-ner annotate``: run a model over many notes, or show what it finds in one."""

import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..bulk.annotator import Result, Task
from ..bulk.run import annotate_file
from ..core.errors import InputError
from ..core.records import Record
from ..formats.notes.columns import Columns, fault
from ..formats.notes.source import FORMATS, Source
from ..formats.outputs.output_format import OutputFormat
from ..text.languages import require_language
from .options import Code, GpuId

# 1 is an error and 2 a mistake in the command line.
ROWS_LEFT_OUT = 3
_SECONDS_BETWEEN_LOG_LINES = 10


def annotate(
    model: Annotated[str, typer.Argument(help="A model's folder or package, or zh or es.")],
    notes: Annotated[
        Path | None,
        typer.Argument(help="Excel, CSV, TSV, JSON, Parquet, a folder, or - for standard input."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .jsonl, .csv or .parquet file.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Show this one note's entities.")] = None,
    text_column: Annotated[str, typer.Option(help="The column that holds the notes.")] = "text",
    id_column: Annotated[
        str | None, typer.Option(help="The column of ids. By default id, if there is one.")
    ] = None,
    keep_column: Annotated[
        list[str] | None, typer.Option(help="Copy this column to the output. May be repeated.")
    ] = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Write neither the notes' nor the entities' text.")
    ] = False,
    input_format: Annotated[
        str | None, typer.Option("--format", help=f"The input's format: {', '.join(FORMATS)}.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The input's, such as gb18030.")] = "utf-8",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes to use. By default, one for each core.")
    ] = None,
    gpu_id: GpuId = -1,
    code: Code = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster, or local.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start again, and replace the output.")
    ] = False,
) -> None:
    """Find the entities in notes. With JSONL output, the same command resumes a stopped run."""
    if text is not None and not (notes or output):
        _show_entities(model, text, gpu_id, code)
        return
    if text is not None or not (notes and output):
        raise InputError('Give either NOTES and -o OUTPUT, or --text "...".')
    columns = Columns(text_column, id_column, tuple(keep_column or ()))
    source = Source(notes, columns, input_format, encoding)
    task = Task(
        model, OutputFormat(output.suffix[1:].lower(), columns.kept, not no_text), gpu_id, code
    )
    progress = _Progress()
    with progress.status:
        annotate_file(
            source, output, task, progress, workers=workers, ray_address=ray, overwrite=overwrite
        )
    progress.say(f"Notes in {output}: {progress.notes:,}.")
    if progress.bad_rows:
        progress.say(f"Rows left out: {progress.bad_rows:,}, listed above.")
        raise typer.Exit(ROWS_LEFT_OUT)


class _Progress:
    """A live line in a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self.console = Console(stderr=True)
        self.status = self.console.status("Loading the model")
        self.notes = self.bad_rows = 0
        self.started = self.last_logged = time.monotonic()

    def __call__(self, result: Result) -> None:
        self.notes += result.notes
        self.bad_rows += len(result.bad_rows)
        if result.bad_rows:
            self.say("\n".join(f"{row}." for row in result.bad_rows))
        now = time.monotonic()
        line = f"Notes done: {self.notes:,} ({now - self.started:,.0f} s)"
        self.status.update(line)
        if not self.console.is_terminal and now - self.last_logged > _SECONDS_BETWEEN_LOG_LINES:
            self.say(line)
            self.last_logged = now

    def say(self, message: str) -> None:
        self.console.print(Text(message), soft_wrap=True)


def _show_entities(model: str, text: str, gpu_id: int, code: Path | None) -> None:
    if cause := fault(Record("", text)):
        raise InputError(f"--text: {cause}.")
    from ..pipeline.loading import find_entities, load_pipeline, model_language

    nlp = load_pipeline(model, gpu_id, code)
    require_language([text], model_language(nlp), "--text")
    [entities] = find_entities(nlp, [text])
    table = Table("Start", "End", "Label", "Text", "Score", box=None)
    for column in table.columns:
        column.overflow = "fold"
    for entity in entities:
        (start, end, label), score = entity.key, entity.score
        cells = (start, end, label, text[start:end], "" if score is None else f"{score:.2f}")
        table.add_row(*(Text(str(cell)) for cell in cells))
    Console().print(table if entities else "No entities found.")
