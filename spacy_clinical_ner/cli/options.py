"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..formats.notes.source import FORMATS

_READING = "Reading annotations"

Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="Overrule the recognised format: jsonl, brat, conll, doccano, label-studio, prodigy, "
        "pubtator, iob, tokens, spacy, yidu, cmeee or cmedqaner.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[
    str,
    typer.Option(
        "--encoding",
        help="The files' encoding, such as gb18030 or cp1252.",
        rich_help_panel=_READING,
    ),
]
Annotator = Annotated[
    str | None,
    typer.Option(
        "--annotator",
        help="Whose copy to take where annotators disagree. Several: ana,wei in order of trust.",
        rich_help_panel=_READING,
    ),
]
EmptyNotes = Annotated[
    Literal["keep", "drop"] | None,
    typer.Option(
        "--empty-notes",
        help="Notes without entities: keep them if they have none, drop them if nobody looked.",
        rich_help_panel=_READING,
    ),
]
OffsetUnit = Annotated[
    str | None,
    typer.Option(
        "--offset-unit",
        help="What offsets count: code-points, utf-16 (the default for doccano) or graphemes.",
        rich_help_panel=_READING,
    ),
]
Lang = Annotated[str, typer.Option("--lang", help="The notes' language code, such as zh or es.")]
TextColumn = Annotated[
    str, typer.Option("--text-column", help="The column that holds the raw notes.")
]
NotesFormat = Annotated[
    str | None, typer.Option("--format", help=f"The input's format: {', '.join(FORMATS)}.")
]
NotesEncoding = Annotated[str, typer.Option("--encoding", help="The input's, such as gb18030.")]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, help="The random seed.")]
StartFrom = Annotated[
    str | None,
    typer.Option(
        "--from",
        help="A model to go on from: its folder, en, es or zh. With none, begin from nothing. "
        "By default, from the language's pretrained start.",
    ),
]
Model = Annotated[str, typer.Argument(help="A model's folder or package, or en, es or zh.")]
Terms = Annotated[
    Path | None,
    typer.Option("--terms", help="A table of terms and their codes, to link the entities to."),
]
GpuId = Annotated[int, typer.Option("--gpu-id", help="The GPU to use, or -1 for the CPU.")]
Code = Annotated[
    Path | None,
    typer.Option("--code", help="A Python file that registers your own layers or components."),
]
