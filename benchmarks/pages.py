"""Writing measured tables into the manual's pages."""

import re
from collections.abc import Iterable
from pathlib import Path

from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, GREY = "#0b6fa4", "#d9730d", "#2a8a57", "#777777"


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    """The first column is aligned left, and the others right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def fill(page: Path, tables: dict[str, str]) -> None:
    """Replace what stands between ``<!-- NAME -->`` and ``<!-- end -->``."""
    text = page.read_text("utf-8")
    for name, table in tables.items():
        text = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{table}\g<2>", text)
        print(table)
    page.write_text(text, "utf-8", newline="\n")


def tidy(axes: Axes) -> None:
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
