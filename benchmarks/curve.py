"""How the score grows with the number of annotated notes, on labels that no start has seen.

python -m benchmarks.curve DATA [--only PATTERN]

Finished runs are kept under output/curve, so the command can be stopped and continued.
"""

import random
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any, NamedTuple

import srsly
import typer
from matplotlib.figure import Figure

from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.training.split import hold_out

from .pages import BLUE, GREY, ORANGE, fill, markdown_table, tidy
from .runs import SEEDS, Bench, cached

OUTPUT = Path("output/curve")
CORPORA = {"yidu": "Yidu-S4K", "ct-ebm-sp": "CT-EBM-SP"}
SIZES, FEW = (25, 50, 100, 250), 50
# None stands for all the notes.
CURVE_SIZES = (*SIZES, None)
NAMES = {
    "fast": "`fast`",
    "nothing": "`fast --from none`",
    "ner": "spaCy `ner`",
    "raw": "`fast`, the other notes as `--unlabelled`",
    "accurate": "`accurate`",
}
CURVES = {"fast": BLUE, "nothing": ORANGE, "ner": GREY}
AT_FEW = ("nothing", "fast", "raw", "accurate")


class Run(NamedTuple):
    corpus: str
    model: str
    size: int | None
    draw: int = 0

    @property
    def name(self) -> str:
        return f"{self.model}-{self.size or 'all'}-{self.draw}"


def measure(run: Run, whole: Bench) -> dict[str, Any]:
    """The notes that are drawn are all that a training sees, so its dev notes are among them."""
    notes = read_notes(whole.train, ReadOptions(empty_notes="keep"))
    notes = random.Random(run.draw).sample(notes, len(notes))
    drawn, others = notes[: run.size], notes[run.size or len(notes) :]
    folder = whole.folder / run.name
    bench = replace(whole, train=folder / "train.jsonl", dev=None)
    if run.model == "ner":
        bench.dev = folder / "dev.jsonl"
        drawn, dev = hold_out(drawn, None)
        write_notes(dev, bench.dev)
    write_notes(drawn, bench.train)
    if run.model == "ner":
        return {"f": bench.ner(run.name)["ents_f"], "notes": run.size or len(notes)}
    if run.model == "raw":
        srsly.write_jsonl(folder / "raw.jsonl", ({"text": note.text} for note in others))
    options = {
        "nothing": ("--from", "none"),
        "raw": ("--unlabelled", folder / "raw.jsonl"),
        "accurate": ("--preset", "accurate"),
    }
    bench.fit(run.name, "--seed", run.draw, "--empty-notes", "keep", *options.get(run.model, ()))
    return {"f": bench.evaluate(run.name, bench.test)["ents_f"], "notes": len(drawn)}


def few_notes_table(results: dict[Run, dict[str, Any]]) -> str:
    def cell(corpus: str, model: str) -> str:
        scores = [100 * results[Run(corpus, model, FEW, draw)]["f"] for draw in SEEDS]
        return f"{mean(scores):.1f} ± {stdev(scores):.1f}"

    rows = ([NAMES[model], *(cell(corpus, model) for corpus in CORPORA)] for model in AT_FEW)
    return markdown_table([f"Strict test F1 with {FEW} notes", *CORPORA.values()], rows)


def curve_table(results: dict[Run, dict[str, Any]]) -> str:
    rows = (
        [
            f"{name}, {NAMES[model]}",
            *(f"{100 * results[Run(corpus, model, size)]['f']:.1f}" for size in CURVE_SIZES),
        ]
        for (corpus, name), model in product(CORPORA.items(), CURVES)
    )
    return markdown_table(["Notes", *map(str, SIZES), "All"], rows)


def chart(results: dict[Run, dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (corpus, name) in zip(figure.subplots(1, 2), CORPORA.items(), strict=True):
        for model, color in CURVES.items():
            points = [results[Run(corpus, model, size)] for size in CURVE_SIZES]
            sizes, scores = [p["notes"] for p in points], [100 * p["f"] for p in points]
            axes.plot(sizes, scores, "o-", color=color, label=NAMES[model].replace("`", ""))
        axes.set(title=name, xscale="log", xlabel="Annotated notes", ylabel="Strict test F1")
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.legend(frameon=False, loc="lower right")
        tidy(axes)
    return figure


def main(
    data: Path,
    only: Annotated[str, typer.Option(help="The runs to make, such as 'yidu/fast-*'.")] = "*",
) -> None:
    runs = [Run(*parts) for parts in product(CORPORA, AT_FEW, [FEW], SEEDS)]
    runs += [Run(*parts) for parts in product(CORPORA, CURVES, CURVE_SIZES)]
    results = {}
    for run in runs:
        whole = Bench.public(run.corpus, data, OUTPUT)
        saved = whole.folder / f"{run.name}.json"
        if saved.exists() or fnmatch(f"{run.corpus}/{run.name}", only):
            results[run] = cached(saved, partial(measure, run, whole))
    if missing := len(set(runs) - set(results)):
        print(f"The report waits for {missing} more runs.")
        return
    picture = "![Test F1 against the number of annotated notes](curve.png)\n\n"
    tables = {"few-notes": few_notes_table(results), "curve": picture + curve_table(results)}
    fill(Path("docs/benchmarks.md"), tables)
    chart(results).savefig("docs/curve.png", dpi=130)


if __name__ == "__main__":
    typer.run(main)
