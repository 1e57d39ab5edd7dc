"""``clinical-ner convert``"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..core.errors import InputError
from ..corpus.reading import ReadOptions, read_notes
from ..corpus.writing import output_format, write_notes
from .options import Annotator, EmptyNotes, Encoding, Format, OffsetUnit


def convert(
    data: Annotated[list[Path], typer.Argument(help="Annotated files or folders, to be joined.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file or folder to write.")],
    to: Annotated[
        Literal["jsonl", "spacy", "brat", "doccano"] | None,
        typer.Option(help="By default from the output's suffix: .jsonl, .spacy, or none for brat."),
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language code, for a DocBin.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output file if it exists.")
    ] = False,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Write annotated notes in another format."""
    for path in data:
        if _would_replace(output, path):
            raise InputError(f"{output} is also read, as {path}. Write somewhere else.")
    name = output_format(output, to, lang)
    if output.is_file() and not overwrite:
        raise InputError(f"{output} exists already. Choose another output, or pass --overwrite.")
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    records = [record for path in data for record in read_notes(path, options)]
    write_notes(records, output, name, lang)
    entities = sum(len(record.entities) for record in records)
    typer.echo(f"Wrote {len(records):,} notes with {entities:,} entities to {output} as {name}.")


def _would_replace(output: Path, source: Path) -> bool:
    if not (output.exists() and source.exists()):
        return False
    # Naming either file of a brat pair reads both.
    pair = source.is_file() and {output.suffix, source.suffix} == {".ann", ".txt"}
    target = (output.with_suffix(source.suffix) if pair else output).resolve()
    return any(place.exists() and place.samefile(source) for place in (target, *target.parents))
