"""Train every variant of one paper with three seeds, and write its part of docs/papers.md.

python -m benchmarks.papers PRESET [--data DIR] [--workers N]

Finished runs are kept under output/papers, so the command can be stopped and continued.
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..runs import Bench, cached
from .report import write_report
from .studies import SEEDS, STUDIES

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

    def run(corpus: str, variant: str, seed: int) -> dict[str, Any]:
        overrides = study.budgets[corpus] | study.variants[variant]
        options = [f"--{key}={json.dumps(value)}" for key, value in overrides.items()]
        name = re.sub(r"\W+", "-", f"{variant} {seed}".lower())
        bench = benches[corpus]
        train = partial(bench.trained, name, "--preset", preset, "--seed", seed, *options)
        return cached(bench.folder / f"{name}.json", train)

    keys = [(c, v, seed) for seed in SEEDS for c in study.budgets for v in study.variants]
    with ThreadPoolExecutor(workers) as pool:
        runs = dict(zip(keys, pool.map(run, *zip(*keys, strict=True)), strict=True))
    results = {
        corpus: {v: [runs[corpus, v, seed] for seed in SEEDS] for v in study.variants}
        for corpus in study.budgets
    }
    write_report(study, results, Path("docs"))


if __name__ == "__main__":
    typer.run(main)
