"""``clinical-ner fetch``, and the way that the workflow learns a corpus's language."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from ..core.files import atomic_output
from ..corpus.public import CORPORA, find_corpus, load_public
from ..formats.annotations import jsonl

# Made-up notes for the workflow's last step.
_EXAMPLES = {
    "zh": "患者右下腹疼痛两天，伴恶心，无发热。腹部CT提示急性阑尾炎，予头孢曲松，拟行阑尾切除术。",
    "es": "Varón con tos y dolor de espalda. La biopsia confirma un adenocarcinoma de pulmón.",
}


def fetch(
    corpus: Annotated[str, typer.Argument(help=f"One of {', '.join(CORPORA)}.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Gets train.jsonl, dev.jsonl and test.jsonl.")
    ],
    data: Annotated[
        str, typer.Option(help="The folder that holds the corpus. Else it is downloaded.")
    ] = "",
) -> None:
    """Write a public corpus's splits as JSONL."""
    # On Windows, the workflow's quotation marks arrive with the value.
    folder = data.strip('"')
    splits = load_public(corpus, Path(folder).expanduser() if folder else None)
    source = Path(folder or f"assets/{corpus}").expanduser()
    if output.exists() and source.exists() and output.samefile(source):
        raise InputError(f"{output} holds the corpus itself. Choose another -o.")
    print(f"{find_corpus(corpus).credit}.")
    for split, records in splits.items():
        path = output / f"{split}.jsonl"
        with atomic_output(path) as staged:
            jsonl.write(records, staged)
        entities = sum(len(record.entities) + len(record.unusable) for record in records)
        print(f"{path}: {len(records):,} notes with {entities:,} entities.")


def fill_in(corpus: str, arguments: list[str]) -> list[str]:
    """Replace the arguments ``{lang}`` and ``{example}`` with the corpus's."""
    lang = find_corpus(corpus).lang
    values = {"{lang}": lang, "{example}": _EXAMPLES[lang]}
    return [values.get(argument, argument) for argument in arguments]


# A variable in project.yml cannot depend on another, so the steps that need the language run as
# ``python -m spacy_clinical_ner.cli.fetch CORPUS COMMAND ...``.
if __name__ == "__main__":
    from .app import main

    try:
        sys.argv[1:] = fill_in(sys.argv[1], sys.argv[2:])
    except InputError as error:
        sys.exit(f"Error: {error}")
    main()
