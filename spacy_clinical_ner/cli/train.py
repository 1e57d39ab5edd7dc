"""``clinical-ner train``."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InputError
from ..core.records import Record, fingerprint
from .options import (
    Annotator,
    Code,
    EmptyNotes,
    Encoding,
    Format,
    GpuId,
    Lang,
    OffsetUnit,
    Seed,
    StartFrom,
    Terms,
    TextColumn,
)
from .overrides import parse_overrides
from .tables import print_scores

if TYPE_CHECKING:
    from spacy.language import Language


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
    start_from: StartFrom = None,
    unlabelled: Annotated[
        Path | None, typer.Option(help="Raw notes to learn from too, as annotate reads them.")
    ] = None,
    text_column: TextColumn = "text",
    terms: Terms = None,
    vectors: Annotated[
        str | None, typer.Option(help="A word2vec or fastText text file, or a spaCy pipeline.")
    ] = None,
    seed: Seed = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model.")] = False,
    gpu_id: GpuId = -1,
    code: Code = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Train a model. Any other --section.key VALUE overrides the preset's config."""
    from ..evaluation.strict import strict_scores
    from ..pipeline.loading import find_entities, import_code, load_pipeline
    from ..training.configuring import FROM_NOTHING, TERMS, configure
    from ..training.readers import configured_notes
    from ..training.run import run_training

    overrides = {"system.seed": seed, **parse_overrides(context.args, "train")}
    if "paths.train" in overrides or (dev and "paths.dev" in overrides):
        raise InputError("The notes are given twice. Leave out --paths.train or --paths.dev.")
    overrides |= {"paths.train": data, "paths.dev": dev} if dev else {"paths.train": data}
    if start_from not in (None, FROM_NOTHING) and (vectors or transformer):
        raise InputError("A model given with --from keeps its own --vectors and --transformer.")
    reading = {
        "group_by": group_by,
        "format": format,
        "encoding": None if encoding == "utf-8" else encoding,
        "annotator": annotator,
        "empty_notes": empty_notes,
        "offset_unit": offset_unit,
        "unlabelled": unlabelled,
        "text_column": None if text_column == "text" else text_column,
    }
    if transformer:
        preset, overrides["settings.transformer"] = preset or "transformer", transformer
    overrides |= {f"corpora.{key}": value for key, value in reading.items() if value is not None}
    overrides |= {TERMS: terms} if terms else {}
    import_code(code)
    config = configure(preset, lang, start_from, overrides)
    held_out = not config["paths"].get("dev")
    if group_by and not held_out:
        raise InputError("--group-by chooses the dev notes, so it cannot be used with --dev.")
    dev_notes: list[Record] = []
    borrowed = False

    def describe(nlp: Language) -> None:
        nonlocal borrowed
        dev_notes.extend(configured_notes(nlp, "dev"))
        learnt, judges = configured_notes(nlp, "train"), set(map(id, dev_notes))
        train_notes = [note for note in learnt if id(note) not in judges]
        borrowed = len(train_notes) < len(learnt)
        _describe(nlp, train_notes, dev_notes, held_out)

    finished = run_training(
        config, output, vectors=vectors, gpu_id=gpu_id, overwrite=overwrite, before_start=describe
    )

    model = str(output / "model-best")
    nlp = load_pipeline(model, gpu_id)
    if borrowed:
        print_scores(nlp.meta["performance"])
        print("These scores are rough: the dev notes are few, and were learnt too after this.")
    else:
        found = find_entities(nlp, (note.text for note in dev_notes))
        print_scores(strict_scores(zip(dev_notes, found, strict=True)))
        print("The model was tuned on these dev notes, so their scores run high.")
    print(f"Saved {model}." if finished else f"Interrupted. Saved the best model so far: {model}.")
    print("Next, score it on notes that it has not seen:")
    print(f"  clinical-ner evaluate {shlex.quote(model)} TEST_NOTES --report report.html")
    if not finished:
        raise typer.Exit(130)


def _describe(nlp: Language, train: list[Record], dev: list[Record], held_out: bool) -> None:
    from ..context.learnt import BUILT_IN
    from ..corpus.accounting import account
    from ..pipeline.examples import raw_texts_of
    from ..pipeline.loading import attribute_names, kept_labels, linker_of
    from ..training.readers import configured_corpus

    for name, notes in (("Training", train), ("Held out as dev" if held_out else "Dev", dev)):
        accounting = account(notes, nlp.lang or "xx")
        advice = " (clinical-ner check lists them)" if accounting.unusable else ""
        print(f"{name}: {accounting}{advice}.")
    if learnt := [name for name in attribute_names(nlp) if name not in BUILT_IN]:
        print(f"Attributes learnt: {', '.join(learnt)}.")
    if linker := linker_of(nlp):
        print(f"Codes, listed or annotated: {len(linker.worker.catalogue.codes):,}.")
    if raw := raw_texts_of(configured_corpus(nlp, "train"), nlp):
        print(f"Unlabelled: {len(raw):,} notes.")
    if any(note.is_predicted for note in dev):
        print("The dev notes are predictions, so their scores show only agreement with that model.")
    if kept := sorted(kept_labels(nlp)):
        print(f"Kept as they were, since these notes do not use them: {', '.join(kept)}.")
    seen = {fingerprint(note.text) for note in train}
    if repeated := sum(fingerprint(note.text) in seen for note in dev):
        print(f"{repeated:,} dev notes are also training notes, which inflates the dev scores.")
