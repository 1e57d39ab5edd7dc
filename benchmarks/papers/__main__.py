"""Train every variant of one paper with three seeds, and write its part of docs/papers.md.

python -m benchmarks.papers PRESET [--data DIR] [--workers N]

Finished runs are kept under output/papers, so the command can be stopped and continued.
"""

import multiprocessing
import re
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..runs import SEEDS, Bench, cached
from .report import write_report
from .studies import STUDIES
from .training import train_and_score

OUTPUT = Path("output/papers")


def main(
    preset: Annotated[str, typer.Argument(help=" or ".join(STUDIES))],
    data: Annotated[str, typer.Option(help="Holds the corpora. Else they are downloaded.")] = "",
    workers: Annotated[int, typer.Option(min=1, help="Runs at a time, one core each.")] = 1,
) -> None:
    if preset not in STUDIES:
        raise typer.BadParameter(f"Choose {' or '.join(STUDIES)}.")
    study = STUDIES[preset]
    # On Windows, the workflow's quotation marks arrive with the value.
    folder = Path(data.strip('"')) if data.strip('"') else None
    benches = {corpus: Bench.public(corpus, folder, OUTPUT) for corpus in study.budgets}

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))

    def submit(corpus: str, variant: str, seed: int) -> Future:
        overrides = study.budgets[corpus] | study.variants[variant] | {"system.seed": seed}
        name = re.sub(r"\W+", "-", f"{variant} {seed}".lower())
        run = partial(train_and_score, benches[corpus], preset, overrides)
        return pool.submit(cached, benches[corpus].folder / f"{name}.json", run)

    try:
        keys = ((c, v, seed) for seed in SEEDS for c in benches for v in study.variants)
        runs = {key: submit(*key) for key in keys}
        results = {
            c: {v: [runs[c, v, seed].result() for seed in SEEDS] for v in study.variants}
            for c in benches
        }
    finally:
        pool.shutdown(cancel_futures=True)
    write_report(study, results, Path("docs"))


if __name__ == "__main__":
    typer.run(main)
