"""Tables that several commands print."""

from typing import Any

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from ..evaluation.metrics import EXPOSURES, caveats, figure
from ..evaluation.outcomes import ERRORS


def print_scores(scores: dict[str, Any]) -> None:
    """Print spaCy's ``ents_p``, ``ents_r``, ``ents_f`` and ``ents_per_type`` as percentages."""
    table = score_table("Label", "Precision", "Recall", "F1")
    for label, row in sorted((scores["ents_per_type"] or {}).items()):
        # As Text, so that Rich reads no markup in a label.
        table.add_row(Text(label), *(percent(row[key]) for key in "prf"))
    table.add_section()
    table.add_row("All", *(percent(scores[f"ents_{key}"]) for key in "prf"), style="bold")
    Console().print(table)


def print_summary(summary: dict[str, Any]) -> None:
    """Print what ``evaluate`` found."""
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
    _print_details(console, summary)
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


def _print_details(console: Console, summary: dict[str, Any]) -> None:
    if summary["attributes"]:
        table = score_table("Attributes of found entities", "Gold", "Precision", "Recall", "F1")
        for name, values in summary["attributes"].items():
            for value, row in values.items():
                scores = (percent(row[key] if row["gold"] else None) for key in "prf")
                table.add_row(Text(f"{name}: {value}"), f"{row['gold']:,}", *scores)
        console.print(table)
    if codes := summary["codes"]:
        precision, recall, f_score = (percent(codes["end_to_end"][key]) for key in "prf")
        console.print(f"Codes, accuracy on the gold entities: {percent(codes['accuracy'])}.")
        console.print(f"Codes, end to end: precision {precision}, recall {recall}, F1 {f_score}.")


def score_table(name: str, *figures: str) -> Table:
    """An empty table with a column of names and columns of figures."""
    columns = (Column(figure, justify="right", no_wrap=True) for figure in figures)
    return Table(Column(name, overflow="fold"), *columns, box=box.HORIZONTALS)


def percent(fraction: float | None) -> str:
    """With one decimal, or a dash for no figure."""
    return "-" if fraction is None else f"{100 * fraction:.1f}"
