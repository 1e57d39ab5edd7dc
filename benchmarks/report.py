"""The comparison's tables, written between the markers of docs/benchmarks.md, and its chart."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from matplotlib.figure import Figure

from .pages import BLUE, GREY, fill, markdown_table, tidy
from .runs import NAMES, SEEDS

TIMED = ("yidu", "cantemist")
PAPERS = ("idcnn-bilstm-highway", "parallel-attention")
Runs = dict[str, Any]


def write_report(results: dict[str, Runs], speeds: dict[str, Runs], docs: Path) -> None:
    tables = {
        "accuracy": accuracy(results),
        "training": training(results),
        "resources": resources(results),
        "cells": markdown_table(
            ["Cell", "Milliseconds"],
            ([cell.upper(), f"{1000 * at:.1f}"] for cell, at in results["yidu"]["cells"].items()),
        ),
    }
    fill(docs / "benchmarks.md", tables)
    chart(results, speeds).savefig(docs / "benchmarks.png", dpi=130)


def table(
    title: str,
    results: dict[str, Runs],
    corpora: Collection[str],
    rows: dict[str, Callable[[Runs], str]],
) -> str:
    """A cell stays empty where the corpus has no such run."""

    def cell(row: Callable[[Runs], str], corpus: str) -> str:
        try:
            return row(results[corpus])
        except KeyError:
            return ""

    cells = ([name, *(cell(row, corpus) for corpus in corpora)] for name, row in rows.items())
    return markdown_table([title, *map(NAMES.get, corpora)], cells)


def seeded(runs: Runs, model: str) -> list[Runs]:
    """A paper's model has one run, and the others have one for each seed."""
    return [runs[model]] if model in runs else [runs[f"{model}-{seed}"] for seed in SEEDS]


def mean_of(runs: Runs, model: str, key: str) -> float:
    return mean(run[key] for run in seeded(runs, model))


def accuracy(results: dict[str, Runs]) -> str:
    def f1(model: str, runs: Runs) -> str:
        scores = [100 * run["ents_f"] for run in seeded(runs, model)]
        return f"{mean(scores):.1f}" + (f" ± {stdev(scores):.1f}" if scores[1:] else "")

    rows = {"spaCy `ner`": partial(f1, "ner")}
    rows |= {f"`{preset}`": partial(f1, preset) for preset in ("fast", "accurate")}
    for preset in PAPERS:
        rows[f"`{preset}`"] = partial(f1, preset)
        rows[f"`{preset}` with vectors"] = partial(f1, f"{preset}+vectors")
    return table("Strict test F1", results, NAMES, rows)


def training(results: dict[str, Runs]) -> str:
    def epochs(model: str, runs: Runs) -> str:
        seconds = mean_of(runs, model, "seconds")
        if "ner-0" not in runs:
            return f"{seconds:.0f} s"
        return f"{seconds:.0f} s ({seconds / mean_of(runs, 'ner', 'epoch_seconds'):.1f})"

    def to_best(runs: Runs) -> tuple[float, float, float]:
        peaks = [max(run["curve"], key=lambda point: point["f"]) for run in seeded(runs, "ner")]
        best = mean(peak["f"] for peak in peaks)
        reached = (
            min(point["seconds"] for point in run["curve"] if point["f"] >= best)
            for run in seeded(runs, "fast")
        )
        return 100 * best, mean(peak["cpu_seconds"] for peak in peaks), mean(reached)

    def ours_to_best(runs: Runs) -> str:
        _, theirs, ours = to_best(runs)
        return f"{ours:.0f} s (1/{theirs / ours:.0f})"

    rows = {
        "spaCy `ner`, one epoch": lambda runs: f"{mean_of(runs, 'ner', 'epoch_seconds'):.0f} s",
        "`fast` (in epochs of `ner`)": partial(epochs, "fast"),
        **{f"`{preset}`": partial(epochs, preset) for preset in ("accurate", *PAPERS)},
        "spaCy `ner`, to its best dev F1": lambda runs: "{1:.0f} s ({0:.1f})".format(
            *to_best(runs)
        ),
        "`fast`, to that F1": ours_to_best,
    }
    return table("Training", results, NAMES, rows)


def resources(results: dict[str, Runs]) -> str:
    def figure(name: str, key: str, unit: float, digits: int) -> Callable[[Runs], str]:
        return lambda runs: f"{runs[name][key] / unit:,.{digits}f}"

    rows = {}
    for preset, name in (("fast", "fast-0"), ("accurate", "accurate-0")):
        rows |= {
            f"`{preset}`, peak memory in training, MB": figure(name, "training_memory", 1e6, 0),
            f"`{preset}`, peak memory in annotation, MB": figure(name, "annotation_memory", 1e6, 0),
            f"`{preset}`, saved size, MB": figure(name, "size", 1e6, 1),
            f"`{preset}`, expected calibration error": figure(name, "ece", 1, 3),
        }
    for preset, name in (("fast", "fast-0"), ("accurate", "accurate-0"), (PAPERS[1], PAPERS[1])):
        rows[f"`{preset}`, recall on inner entities"] = lambda runs, name=name: (
            f"{100 * runs[name]['nested']['r']:.0f}%" if runs[name]["nested"]["gold"] else ""
        )
    return table("", results, NAMES, rows)


def chart(results: dict[str, Runs], speeds: dict[str, Runs]) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, 2), TIMED, strict=True):
        runs, rates = results[corpus], speeds[NAMES[corpus]]
        for model in rates:
            f1 = 100 * mean_of(runs, model, "ents_f")
            point = rates[model]["pipe"] / rates["ner"]["pipe"], f1
            axes.scatter(*point, color=GREY if model == "ner" else BLUE)
            label = "spaCy ner" if model == "ner" else model
            offset = (0, -14 if model in PAPERS else 7)
            axes.annotate(label, point, offset, textcoords="offset points", ha="center")
        axes.set(title=NAMES[corpus], xscale="log", xlim=(0.6, 45), ylabel="Strict test F1")
        axes.set_xticks([1, 2, 5, 10, 25], ["1×", "2×", "5×", "10×", "25×"])
        axes.set_xlabel("Speed of nlp.pipe against spaCy's ner, one core")
        axes.margins(y=0.15)
        tidy(axes)
    return figure
