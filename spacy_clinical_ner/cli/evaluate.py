"""``clinical-ner evaluate``: score a model against gold notes, and show where it is wrong."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import track

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Entity, Record, fingerprint
from ..corpus.reading import ReadOptions, read_notes
from ..evaluation.details import attribute_scores, code_scores, find_scope
from ..evaluation.mapping import parse_map
from ..evaluation.metrics import summarize
from ..evaluation.outcomes import compare
from ..evaluation.report import render_report
from ..text.languages import require_language
from .options import Annotator, Code, EmptyNotes, Encoding, Format, GpuId, Model, OffsetUnit, Terms
from .tables import print_summary

if TYPE_CHECKING:
    from spacy.language import Language


def evaluate(
    model: Model,
    gold: Annotated[Path, typer.Argument(help="The annotated notes: a file or a folder.")],
    more_pairs: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    json_path: Annotated[
        Path | None, typer.Option("--json", help="Write the scores to this .json file.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the errors and the notes to this .html file.")
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="MODEL_LABEL=GOLD_LABEL ...",
            help="Score the model's labels as the gold's. Labels that share one are merged.",
        ),
    ] = None,
    terms: Terms = None,
    gpu_id: GpuId = -1,
    code: Code = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Score a model on annotated notes."""
    if more_pairs and not pairs:
        raise typer.BadParameter(f"Got an unexpected argument: {more_pairs[0]}")
    _check_output(json_path, ".json", gold)
    _check_output(report, ".html", gold)
    records = read_notes(gold, ReadOptions(format, encoding, annotator, empty_notes, offset_unit))

    from ..pipeline import loading
    from ..recognition.storage import is_bundled

    nlp = loading.load_pipeline(model, gpu_id, code)
    loading.add_followers(nlp, terms)
    require_language((note.text for note in records), loading.model_language(nlp), str(gold))
    if json_path and nlp.path and json_path.resolve().is_relative_to(nlp.path.resolve()):
        raise InputError(f"{json_path} is among the model's own files. Write somewhere else.")
    known, used = loading.known_labels(nlp), _labels_of(records)
    found: Iterable[list[Entity]] = loading.find_entities(nlp, (note.text for note in records))
    asked_as = {label: label for label in used}
    if pairs:
        labels = parse_map([*pairs, *(more_pairs or ())], known, used)
        if left_out := sorted((known - labels.model.keys()) | (used - labels.gold.keys())):
            print(f"Not scored, as --map leaves them out: {', '.join(left_out)}.")
        records, found = list(map(labels.of_gold, records)), map(labels.of_predictions, found)
        known, asked_as = (
            set(labels.model.values()),
            {new: old for old, new in labels.model.items()},
        )
    elif known and used and known.isdisjoint(used):
        raise InputError(
            f"The model and {gold} have no label in common. The model has "
            f"{', '.join(sorted(known))}, and the gold {', '.join(sorted(used))}. "
            "Say which are the same with --map MODEL_LABEL=GOLD_LABEL."
        )
    else:
        _leave_out_unused(records, known, known if is_bundled(model) else loading.kept_labels(nlp))
    exposures = dict.fromkeys(loading.dev_fingerprints(nlp), "dev")
    exposures |= dict.fromkeys(loading.training_fingerprints(nlp), "training")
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
    has_codes = any(entity.code for note in notes for entity in note.predicted)
    scope = find_scope(
        notes, loading.attribute_names(nlp), has_codes or bool(loading.linker_of(nlp))
    )
    summary = summarize(notes, known) | {
        "attributes": attribute_scores(notes, scope),
        "codes": code_scores(notes, scope, _link_gold(nlp, records, asked_as)),
    }
    print_summary(summary)
    if json_path:
        _write(json_path, json.dumps(summary, ensure_ascii=False, indent=2) + "\n")
    if report:
        names = {"model": model, "gold": str(gold), "lang": nlp.lang or ""}
        _write(report, render_report(notes, summary, scope, **names))


def _labels_of(records: list[Record]) -> set[str]:
    return {entity.label for note in records for entity in (*note.entities, *note.unusable)}  # type: ignore[attr-defined]


def _link_gold(nlp: Language, records: list[Record], asked_as: dict[str, str]) -> list[bool]:
    """For each coded gold entity, whether the linker's best code is right, however weak."""
    from ..linking.memory import coded_mentions
    from ..pipeline.loading import linker_of

    if not (linker := linker_of(nlp)):
        return []
    mentions = coded_mentions(records)
    links = linker.worker.link([(mention.text, asked_as[mention.label]) for mention in mentions])
    return [
        bool(link and link.code == gold.code) for link, gold in zip(links, mentions, strict=True)
    ]


def _leave_out_unused(records: list[Record], known: set[str], inherited: set[str]) -> None:
    """The ``inherited`` labels come from other people's notes: a bundled model's, or those from
    before a fine-tuning. Gold that never uses such a label did not look for it.
    """
    used = _labels_of(records)
    if unused := inherited - used:
        print(f"Not scored, as these notes do not use them: {', '.join(sorted(unused))}.")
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
