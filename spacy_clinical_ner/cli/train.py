"""``clinical-ner train``."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import InputError
from ..core.records import Record, fingerprint
from .options import Annotator, EmptyNotes, Encoding, Format, GpuId, Lang, OffsetUnit
from .tables import print_scores


def train(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="The annotated notes: a file or a folder.")],
    lang: Lang,
    output: Annotated[Path, typer.Option("--output", "-o", help="Gets the folder model-best.")],
    dev: Annotated[
        Path | None, typer.Option(help="Notes that choose the model. Else some are held out.")
    ] = None,
    group_by: Annotated[
        str | None, typer.Option(help="Hold out together the notes that share this field's value.")
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="fast (the default), accurate, transformer, idcnn-bilstm-highway, "
            "parallel-attention, or a config file."
        ),
    ] = None,
    transformer: Annotated[
        str | None, typer.Option(help="The transformer preset's encoder: a name or a folder.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", help="A model to fine-tune: its folder, zh or es.")
    ] = None,
    vectors: Annotated[
        str | None, typer.Option(help="A word2vec or fastText text file, or a spaCy pipeline.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The random seed.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model.")] = False,
    gpu_id: GpuId = -1,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Train a model. Any other --section.key VALUE overrides the preset's config."""
    from ..evaluation.strict import strict_scores
    from ..pipeline.loading import find_entities, load_pipeline
    from ..training.readers import configured_corpora
    from ..training.run import configure, is_finished, run_training

    if is_finished(output) and not overwrite:
        raise InputError(f"{output} already holds a model. Choose another -o, or add --overwrite.")
    if dev and group_by:
        raise InputError("--group-by chooses the dev notes, so it cannot be used with --dev.")
    if start_from and (vectors or transformer):
        raise InputError("A model given with --from keeps its own --vectors and --transformer.")
    reading = {
        "group_by": group_by,
        "format": format,
        "encoding": None if encoding == "utf-8" else encoding,
        "annotator": annotator,
        "empty_notes": empty_notes,
        "offset_unit": offset_unit,
    }
    overrides = {"system.seed": seed, **_overrides(context.args)}
    if transformer:
        preset, overrides["settings.transformer"] = preset or "transformer", transformer
    config = configure(preset, lang, start_from, overrides)
    # Set after parsing, since a config would read a name such as 2024 as a number.
    config["paths"].update(train=str(data), dev=dev and str(dev))
    config["corpora"].update({key: value for key, value in reading.items() if value is not None})

    train_notes, dev_notes = (corpus.records for corpus in configured_corpora(config))
    _describe(train_notes, dev_notes, lang, dev)
    finished = run_training(config, output, vectors=vectors, gpu_id=gpu_id)

    model = str(output / "model-best")
    found = find_entities(load_pipeline(model, gpu_id), (note.text for note in dev_notes))
    print_scores(strict_scores(zip(dev_notes, found, strict=True)))
    print("These dev notes chose the model and its threshold, so their scores run high.")
    print(f"Saved {model}." if finished else f"Interrupted. Saved the best model so far: {model}.")
    print("Next, score it on notes that it has not seen:")
    print(f"  clinical-ner evaluate {shlex.quote(model)} TEST_NOTES --report report.html")
    if not finished:
        raise typer.Exit(130)


def _overrides(arguments: list[str]) -> dict[str, Any]:
    """``--section.key VALUE`` or ``--section.key=VALUE``, with JSON values as in spaCy."""
    overrides, words = {}, iter(arguments)
    for word in words:
        key, has_value, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or "." not in key:
            raise InputError(f"Unknown option or argument {word}. See clinical-ner train --help.")
        value = value if has_value else next(words, "")
        if not value:
            raise InputError(f"{word} needs a value.")
        try:
            overrides[key] = json.loads(value)
        except ValueError:
            overrides[key] = value
    return overrides


def _describe(train: list[Record], dev: list[Record], lang: str, dev_path: Path | None) -> None:
    from ..corpus.accounting import account

    if not any(note.entities for note in dev):
        raise InputError(f"{dev_path} holds no entities, so it cannot choose a model.")
    for name, notes in (("Training", train), ("Dev" if dev_path else "Held out as dev", dev)):
        accounting = account(notes, lang)
        advice = " (clinical-ner check lists them)" if accounting.unusable else ""
        print(f"{name}: {accounting}{advice}.")
    seen = {fingerprint(note.text) for note in train}
    if repeated := sum(fingerprint(note.text) in seen for note in dev):
        print(f"{repeated:,} dev notes are also training notes, which inflates the dev scores.")
