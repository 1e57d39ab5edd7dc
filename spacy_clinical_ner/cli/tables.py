"""Tables that several commands print."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_scores(scores: dict[str, Any]) -> None:
    """Print spaCy's ``ents_p``, ``ents_r``, ``ents_f`` and ``ents_per_type`` as percentages."""
    table = score_table("Label", "Precision", "Recall", "F1")
    for label, row in sorted((scores["ents_per_type"] or {}).items()):
        # As Text, so that Rich reads no markup in a label.
        table.add_row(Text(label), *(percent(row[key]) for key in "prf"))
    table.add_section()
    table.add_row("All", *(percent(scores[f"ents_{key}"]) for key in "prf"), style="bold")
    Console().print(table)


def score_table(name: str, *figures: str) -> Table:
    """An empty table with a column of names and columns of figures."""
    columns = (Column(figure, justify="right", no_wrap=True) for figure in figures)
    return Table(Column(name, overflow="fold"), *columns, box=box.HORIZONTALS)


def percent(fraction: float | None) -> str:
    """With one decimal, or a dash for no figure."""
    return "-" if fraction is None else f"{100 * fraction:.1f}"
