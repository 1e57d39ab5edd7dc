"""Annotation speed beside spaCy's ``ner``, on several kinds of notes and numbers of labels.

python -m benchmarks.annotation DATA [--prepare]

DATA holds the corpora's folders. The models are trained briefly, since only their speed counts,
and kept under output/annotation. ``--prepare`` stops there, as the timing needs an idle machine.
"""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import srsly
import typer

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.corpus.public import load_public
from spacy_clinical_ner.corpus.writing import write_notes

from .pages import fill, markdown_table
from .process import measure
from .runs import COMMAND, FOLDERS, Bench
from .speed import CASES

OUTPUT = Path("output/annotation")
SPEEDS = OUTPUT / "results.json"
FIRST_NOTE = "import spacy, sys; spacy.load(sys.argv[1])(sys.argv[2])"
WARM_UP_NOTES = 100
BRIEFLY = "--settings.epochs", 5, "--initialize.after_init.evaluations", 1
ROWS = {
    "pipe": "`nlp.pipe`",
    "one note": "`nlp(text)`, taking turns",
    "sentences": "short sentences",
    "huge note": "a note of a million characters",
}


class Suite(NamedTuple):
    """The models of ``bench``, timed on its test notes after a warm-up on its dev notes."""

    bench: Bench
    presets: tuple[str, ...] = ("fast",)
    cases: tuple[str, ...] = CASES[:3]


def make_suites(data: Path) -> dict[str, Suite]:
    def public(corpus: str) -> dict[str, list[Record]]:
        return load_public(corpus, data / FOLDERS.get(corpus, corpus))

    def bench(
        name: str, lang: str, train: list[Record], dev: list[Record], test: list[Record]
    ) -> Bench:
        paths = [OUTPUT / name / f"{split}.jsonl" for split in ("train", "dev", "test")]
        for notes, path in zip((train, dev[:WARM_UP_NOTES], test), paths, strict=True):
            write_notes(notes, path)
        return Bench(lang, OUTPUT / name, *paths)

    yidu, cantemist, spaccc = public("yidu"), public("cantemist"), public("spaccc")["train"]
    lines = [
        line
        for path in sorted((data / "zh-text").glob("*.txt"))
        for line in path.read_text("utf-8").split("\n")
    ]
    passages = [Record(i, line) for i, line in enumerate(random.Random(0).sample(lines, 1600))]
    chinese = bench("yidu", "zh", **yidu)
    lay = bench("zh-text", "zh", [], passages, passages[WARM_UP_NOTES:])
    five_labels = [*_with_own_labels(spaccc[::2]), *_with_own_labels(cantemist["train"][:150])]
    return {
        "Yidu-S4K": Suite(chinese, ("fast", "accurate", "idcnn-bilstm-highway"), CASES),
        "Lay Chinese": Suite(replace(chinese, dev=lay.dev, test=lay.test)),
        "CANTEMIST": Suite(
            bench("cantemist", "es", **cantemist), ("fast", "accurate", "parallel-attention"), CASES
        ),
        "SPACCC, 5 labels": Suite(bench("spaccc", "es", five_labels, spaccc[1::4], spaccc[3::4])),
        "CT-EBM-SP, 23 labels": Suite(bench("ct-ebm-sp", "es", **public("ct-ebm-sp"))),
    }


def _with_own_labels(notes: list[Record]) -> list[Record]:
    labels = frozenset(entity.label for note in notes for entity in note.entities)
    return [replace(note, looked_for=labels) for note in notes]


def prepare(suite: Suite) -> None:
    bench = suite.bench
    if not bench.model("ner").exists():
        bench.run(
            "benchmarks.baseline",
            bench.lang,
            bench.train,
            bench.dev,
            bench.folder / "ner",
            "--epochs",
            2,
        )
    for preset in suite.presets:
        if not bench.model(preset).exists():
            data = bench.train, "--dev", bench.dev, "--lang", bench.lang
            length = BRIEFLY if preset == "fast" else ("--training.max_steps", 300, *BRIEFLY)
            bench.run(
                COMMAND, "train", *data, "-o", bench.folder / preset, "--preset", preset, *length
            )


def time_suite(suite: Suite) -> dict[str, dict[str, float]]:
    """Characters a second, by preset and case. Only the first preset runs every case."""
    bench, output = suite.bench, suite.bench.folder / "speed.json"

    def run(presets: tuple[str, ...], cases: tuple[str, ...]) -> dict[str, dict[str, float]]:
        models = [f"{name}={bench.model(name)}" for name in ("ner", *presets)]
        options = [word for case in cases for word in ("--case", case)]
        bench.run("benchmarks.speed", bench.dev, bench.test, output, *models, *options)
        return srsly.read_json(output)

    rates = run(suite.presets, suite.cases[:1])
    for name, others in run(suite.presets[:1], suite.cases[1:]).items() if suite.cases[1:] else ():
        rates[name] |= others
    return rates


def time_start(bench: Bench) -> float:
    """How much later than ``ner`` a fresh process has loaded ``fast`` and annotated a note."""
    text = next(iter(srsly.read_jsonl(bench.test)))["text"]
    theirs, ours = (
        min(measure("-c", FIRST_NOTE, bench.model(name), text).seconds for _ in range(3))
        for name in ("ner", "fast")
    )
    return ours - theirs


def speed_table(results: dict[str, Any]) -> str:
    def ratios(preset: str, case: str) -> list[str]:
        return [
            f"{rates[preset][case] / rates['ner'][case]:.1f}×"
            if case in rates.get(preset, ())
            else ""
            for rates in results.values()
        ]

    presets = dict.fromkeys(name for rates in results.values() for name in rates if name != "ner")
    rows = [["`ner`, characters a second", *(f"{r['ner']['pipe']:,.0f}" for r in results.values())]]
    for preset in presets:
        for case, name in ROWS.items():
            if any(cells := ratios(preset, case)):
                rows.append([f"`{preset}`, {name}", *cells])
    return markdown_table(["Against `ner`", *results], rows)


def main(data: Path, prepare_only: bool = typer.Option(False, "--prepare")) -> None:
    suites = make_suites(data)
    for suite in suites.values():
        prepare(suite)
    if prepare_only:
        return
    results = {name: time_suite(suite) for name, suite in suites.items()}
    srsly.write_json(SPEEDS, results)
    fill(Path("docs/benchmarks.md"), {"annotation": speed_table(results)})
    print(f"The first note comes {time_start(suites['Yidu-S4K'].bench):+.1f} s later than ner's.")


if __name__ == "__main__":
    typer.run(main)
