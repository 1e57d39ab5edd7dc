"""``clinical-ner fetch``: write a public corpus's splits."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from ..core.files import atomic_output
from ..corpus.public import CORPORA, find_corpus, load_public
from ..formats.annotations import jsonl


def fetch(
    corpus: Annotated[str, typer.Argument(help=f"One of {', '.join(CORPORA)}.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="Gets train.jsonl, dev.jsonl and any test.jsonl."),
    ],
    data: Annotated[
        str, typer.Option(help="The folder that holds the corpus. Else it is downloaded.")
    ] = "",
) -> None:
    """Write a public corpus's splits as JSONL."""
    folder = _data_folder(data)
    splits = load_public(corpus, folder)
    source = folder or Path("assets", corpus)
    if output.exists() and source.exists() and output.samefile(source):
        raise InputError(f"{output} holds the corpus itself. Choose another -o.")
    print(f"{find_corpus(corpus).credit}.")
    for split, records in splits.items():
        path = output / f"{split}.jsonl"
        with atomic_output(path) as staged:
            jsonl.write(records, staged)
        entities = sum(len(record.entities) + len(record.unusable) for record in records)
        print(f"{path}: {len(records):,} notes with {entities:,} entities.")
    if "test" not in splits:
        print("This corpus has no test split.")


def _data_folder(data: str) -> Path | None:
    # On Windows, the workflow's quotation marks arrive with the value.
    name = data.strip('"')
    if not name:
        return None
    folder = Path(name).expanduser()
    if not folder.is_dir():
        # The workflow reads the \t of C:\temp as a tab.
        advice = "" if name.isprintable() else " Write --vars.data with forward slashes."
        raise InputError(f"--data {name}: there is no such folder.{advice}")
    return folder
