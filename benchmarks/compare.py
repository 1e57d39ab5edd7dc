"""Every preset beside spaCy's ``ner``: accuracy, training time and memory, as tables.

python -m benchmarks.compare [--data DIR] [--only PATTERN]

Finished runs are kept under output/benchmarks, so the command can be stopped and continued.
The chart also needs the speeds that ``benchmarks.annotation`` measures.
"""

from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import srsly
import typer

from .annotation import SPEEDS
from .cells import time_cells
from .report import write_report
from .runs import NAMES, SEEDS, Bench, cached

OUTPUT = Path("output/benchmarks")
PAPERS = {"zh": "idcnn-bilstm-highway", "es": "parallel-attention"}


def plan(corpus: str, bench: Bench, vectors: str) -> dict[str, Callable[[str], dict[str, Any]]]:
    def ours(*options: object) -> Callable[[str], dict[str, Any]]:
        return lambda name: bench.ours(name, *options)

    paper = PAPERS[bench.lang]
    runs = {
        **{
            f"{preset}-{seed}": ours("--preset", preset, "--seed", seed)
            for preset in ("fast", "accurate")
            for seed in SEEDS
        },
        paper: ours("--preset", paper),
    }
    if corpus != "resume":
        runs |= {f"ner-{seed}": partial(_ner, bench, seed) for seed in SEEDS}
        runs[f"{paper}+vectors"] = ours("--preset", paper, "--vectors", vectors)
    if corpus == "yidu":
        runs["cells"] = lambda _: time_cells()
    return runs


def _ner(bench: Bench, seed: int, name: str) -> dict[str, Any]:
    return bench.ner(name, "--seed", seed)


def main(
    data: Annotated[
        Path | None,
        typer.Option(help="Holds yidu-s4k, cantemist and resume-ner. Else they are downloaded."),
    ] = None,
    only: Annotated[str, typer.Option(help="The runs to make, such as 'yidu/fast-*'.")] = "*",
    zh_vectors: str = "zh_core_web_md",
    es_vectors: str = "es_core_news_md",
) -> None:
    results: dict[str, dict[str, Any]] = {}
    missing = []
    for corpus in NAMES:
        bench = Bench.public(corpus, data, OUTPUT)
        vectors = zh_vectors if bench.lang == "zh" else es_vectors
        for name, run in plan(corpus, bench, vectors).items():
            saved = bench.folder / f"{name}.json"
            if saved.exists() or fnmatch(f"{corpus}/{name}", only):
                results.setdefault(corpus, {})[name] = cached(saved, partial(run, name))
            else:
                missing.append(f"{corpus}/{name}")
    if missing or not SPEEDS.exists():
        print(f"The report waits for {len(missing)} more runs, or for benchmarks.annotation.")
        return
    write_report(results, srsly.read_json(SPEEDS), Path("docs"))


if __name__ == "__main__":
    typer.run(main)
