"""The comparison's tables, written between the markers of docs/benchmarks.md, and its chart."""

from collections.abc import Callable, Collection
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from matplotlib.figure import Figure

from .pages import BLUE, GREY, fill, markdown_table, tidy
from .runs import NAMES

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


def fast_runs(runs: Runs) -> list[Runs]:
    return [runs[f"fast-{seed}"] for seed in range(3)]


def seeds(runs: Runs) -> list[float]:
    return [100 * run["ents_f"] for run in fast_runs(runs)]


def accuracy(results: dict[str, Runs]) -> str:
    def f1(name: str) -> Callable[[Runs], str]:
        return lambda runs: f"{100 * runs[name]['ents_f']:.1f}"

    rows = {
        "spaCy `ner`": f1("ner"),
        "`fast`, three seeds": lambda runs: f"{mean(seeds(runs)):.1f} ± {stdev(seeds(runs)):.1f}",
    }
    for preset in ("accurate", *PAPERS):
        rows |= {f"`{preset}`": f1(preset), f"`{preset}` with vectors": f1(f"{preset}+vectors")}
    return table("Strict test F1", results, NAMES, rows)


def training(results: dict[str, Runs]) -> str:
    def epochs(name: str) -> Callable[[Runs], str]:
        def cell(runs: Runs) -> str:
            timed = fast_runs(runs) if name == "fast" else [runs[name]]
            seconds = mean(run["seconds"] for run in timed)
            if "ner" not in runs:
                return f"{seconds:.0f} s"
            return f"{seconds:.0f} s ({seconds / runs['ner']['epoch_seconds']:.1f})"

        return cell

    def to_best(runs: Runs) -> tuple[float, float, float]:
        best = max(runs["ner"]["curve"], key=lambda point: point["f"])
        reached = (
            min(point["seconds"] for point in run["curve"] if point["f"] >= best["f"])
            for run in fast_runs(runs)
        )
        return 100 * best["f"], best["cpu_seconds"], mean(reached)

    def ours_to_best(runs: Runs) -> str:
        _, theirs, ours = to_best(runs)
        return f"{ours:.0f} s (1/{theirs / ours:.0f})"

    rows = {
        "spaCy `ner`, one epoch": lambda runs: f"{runs['ner']['epoch_seconds']:.0f} s",
        "`fast` (in epochs of `ner`)": epochs("fast"),
        **{f"`{preset}`": epochs(preset) for preset in ("accurate", *PAPERS)},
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
    for preset, name in (("fast", "fast-0"), ("accurate", "accurate")):
        rows |= {
            f"`{preset}`, peak memory in training, MB": figure(name, "training_memory", 1e6, 0),
            f"`{preset}`, peak memory in annotation, MB": figure(name, "annotation_memory", 1e6, 0),
            f"`{preset}`, saved size, MB": figure(name, "size", 1e6, 1),
            f"`{preset}`, expected calibration error": figure(name, "ece", 1, 3),
        }
    for preset, name in (("fast", "fast-0"), ("accurate", "accurate"), (PAPERS[1], PAPERS[1])):
        rows[f"`{preset}`, recall on inner entities"] = lambda runs, name=name: (
            f"{100 * runs[name]['nested']['r']:.0f}%" if runs[name]["nested"]["gold"] else ""
        )
    return table("", results, NAMES, rows)


def chart(results: dict[str, Runs], speeds: dict[str, Runs]) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, 2), TIMED, strict=True):
        runs, rates = results[corpus], speeds[NAMES[corpus]]
        for model in rates:
            f1 = mean(seeds(runs)) if model == "fast" else 100 * runs[model]["ents_f"]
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
