"""``clinical-ner evaluate``: score a model against gold notes, and show where it is wrong."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.panel import Panel
from rich.progress import track
from rich.table import Table
from rich.text import Text

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Record, fingerprint
from ..corpus.reading import ReadOptions, read_notes
from ..evaluation.metrics import EXPOSURES, caveats, figure, summarize
from ..evaluation.outcomes import ERRORS, compare
from ..evaluation.report import render_report
from ..text.languages import require_language
from .options import Annotator, Code, EmptyNotes, Encoding, Format, GpuId, OffsetUnit
from .tables import percent, score_table


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's folder or package, or zh or es.")],
    gold: Annotated[Path, typer.Argument(help="The annotated notes: a file or a folder.")],
    json_path: Annotated[
        Path | None, typer.Option("--json", help="Write the scores to this .json file.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the errors and the notes to this .html file.")
    ] = None,
    gpu_id: GpuId = -1,
    code: Code = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Score a model on annotated notes."""
    _check_output(json_path, ".json", gold)
    _check_output(report, ".html", gold)
    records = read_notes(gold, ReadOptions(format, encoding, annotator, empty_notes, offset_unit))

    from ..pipeline import loading

    nlp = loading.load_pipeline(model, gpu_id, code)
    require_language((note.text for note in records), loading.model_language(nlp), str(gold))
    if json_path and nlp.path and json_path.resolve().is_relative_to(nlp.path.resolve()):
        raise InputError(f"{json_path} is among the model's own files. Write somewhere else.")
    _leave_out_kept_labels(records, loading.known_labels(nlp), loading.kept_labels(nlp))
    exposures = dict.fromkeys(loading.dev_fingerprints(nlp), "dev")
    exposures |= dict.fromkeys(loading.training_fingerprints(nlp), "training")
    found = loading.find_entities(nlp, (record.text for record in records))
    progress = Console(stderr=True)
    notes = [
        compare(record, predicted, exposures.get(fingerprint(record.text), "unseen"))
        for record, predicted in track(
            zip(records, found, strict=True),
            "Annotating",
            total=len(records),
            console=progress,
            transient=True,
            disable=not progress.is_terminal,
        )
    ]
    summary = summarize(notes, loading.known_labels(nlp))
    _print_summary(summary)
    if json_path:
        _write(json_path, json.dumps(summary, ensure_ascii=False, indent=2) + "\n")
    if report:
        page = render_report(notes, summary, model=model, gold=str(gold), lang=nlp.lang or "")
        _write(report, page)


def _leave_out_kept_labels(records: list[Record], known: set[str], kept: set[str]) -> None:
    """Gold that is like the notes of a fine-tuning says nothing of the labels that those lacked."""
    used = {entity.label for record in records for entity in record.entities}
    if unused := kept - used:
        print(f"Not scored, as these notes do not use them either: {', '.join(sorted(unused))}.")
        for record in records:
            record.looked_for = record.looked_for or frozenset((known | used) - unused)


def _check_output(path: Path | None, suffix: str, gold: Path) -> None:
    if path is None:
        return
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"{path}: give the name of a file that ends in {suffix}.")
    if path.exists() and gold.exists() and path.samefile(gold):
        raise InputError(f"{path} holds the gold notes. Choose another name for the output.")


def _write(path: Path, content: str) -> None:
    with atomic_output(path) as staged:
        staged.write_bytes(content.encode("utf-8", "backslashreplace"))
    print(f"Wrote {path}.")


def _print_summary(summary: dict[str, Any]) -> None:
    console = Console(highlight=False)
    for title, scores in (("Strict", summary), ("Overlap", summary["overlap"])):
        table = score_table(title, "Gold", "Precision", "Recall", "F1", "F1, 95% interval")
        for label, count in summary["gold_per_type"].items():
            _add_row(table, label, count, scores, label)
        table.add_section()
        _add_row(table, "All", summary["gold"], scores)
        console.print(table)
    errors = (f"{ERRORS[kind].lower()} {count:,}" for kind, count in summary["errors"].items())
    console.print(f"Notes: {summary['notes']:,}. Errors: {', '.join(errors)}.")
    if (nested := summary["nested"])["gold"]:
        console.print(f"Recall on nested entities: {percent(nested['r'])} of {nested['gold']:,}.")
    # Last, where the eye rests.
    for caveat in caveats(summary):
        console.print(Panel(Text(caveat), style="bold", border_style="yellow"))
    if summary["seen_notes"]:
        table = score_table("Strict", "Notes", "Precision", "Recall", "F1", "F1, 95% interval")
        for name, part in summary["by_exposure"].items():
            _add_row(table, EXPOSURES[name], part["notes"], part)
        console.print(table)


def _add_row(
    table: Table, name: str, count: int, scores: dict[str, Any], label: str | None = None
) -> None:
    values = [percent(figure(scores, key, label)) for key in "prf"]
    bounds = figure(scores["interval"], "f", label) if scores["interval"] else [None]
    table.add_row(Text(name), f"{count:,}", *values, " to ".join(map(percent, bounds)))
