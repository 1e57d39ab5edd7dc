"""``clinical-ner annotate``: run a model over many notes, or show what it finds in one."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..bulk.annotator import Result, Task
from ..bulk.run import annotate_file
from ..core.errors import InputError
from ..core.records import Record
from ..formats.notes.columns import Columns, fault
from ..formats.notes.source import Source
from ..formats.outputs.output_format import OutputFormat
from ..text.languages import require_language
from .options import Code, GpuId, Model, NotesEncoding, NotesFormat, Terms, TextColumn

# 1 is an error and 2 a mistake in the command line.
ROWS_LEFT_OUT = 3
_SECONDS_BETWEEN_LOG_LINES = 10


def annotate(
    model: Model,
    notes: Annotated[
        Path | None,
        typer.Argument(help="Excel, CSV, TSV, JSON, Parquet, a folder, or - for standard input."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .jsonl, .csv or .parquet file.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Show this one note's entities.")] = None,
    text_column: TextColumn = "text",
    id_column: Annotated[
        str | None, typer.Option(help="The column of ids. By default id, if there is one.")
    ] = None,
    keep_column: Annotated[
        list[str] | None, typer.Option(help="Copy this column to the output. May be repeated.")
    ] = None,
    terms: Terms = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="The least confidence to write.")
    ] = None,
    context: Annotated[bool, typer.Option("--context", help="Add each entity's sentence.")] = False,
    to: Annotated[
        Literal["omop"] | None,
        typer.Option(help="Write the OMOP table NOTE_NLP.", case_sensitive=False),
    ] = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Write neither the notes' nor the entities' text.")
    ] = False,
    input_format: NotesFormat = None,
    encoding: NotesEncoding = "utf-8",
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
    if text is not None and not (notes or output or to):
        _show_entities(
            Task(
                model, OutputFormat("csv", (), not no_text, context), gpu_id, code, terms, threshold
            ),
            text,
        )
        return
    if text is not None or not (notes and output):
        raise InputError('Give either NOTES and -o OUTPUT, or --text "...".')
    columns = Columns(text_column, id_column, tuple(keep_column or ()))
    source = Source(notes, columns, input_format, encoding)
    written = OutputFormat(output.suffix[1:].lower(), columns.kept, not no_text, context, bool(to))
    task = Task(model, written, gpu_id, code, terms, threshold)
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


def _show_entities(task: Task, text: str) -> None:
    """The rows that a table would have, without the columns that would be empty."""
    if cause := fault(Record("", text)):
        raise InputError(f"--text: {cause}.")
    from ..pipeline.loading import attribute_names, find_entities, model_language

    nlp = task.load()
    require_language([text], model_language(nlp), "--text")
    [entities] = find_entities(nlp, [text])
    layout = task.output.table(attribute_names(nlp))
    columns = zip(layout.types, layout.columns([Record("", text, entities)]), strict=True)
    shown = {name: cells for name, cells in columns if name != "id" and set(cells) != {None}}
    names = (Text(name[:1].upper() + name[1:].replace("_", " ")) for name in shown)
    table = Table(*map(Column, names), box=None)
    for row in zip(*shown.values(), strict=True):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row)
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in cells))
    # Folded to a narrow terminal, the words would be unreadable.
    Console(width=10_000).print(table if entities else "No entities found.")
