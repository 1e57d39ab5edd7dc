"""Annotation speed of several pipelines, taking turns in one process on one core.

python -m benchmarks.speed WARMUP.jsonl NOTES.jsonl OUT.json NAME=MODEL... [--case pipe]
"""

import gc
import re
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import spacy
import srsly
import torch
import typer
from spacy.language import Language

CASES = ("pipe", "one note", "sentences", "huge note")
FOLLOWERS = ["clinical_context", "clinical_linker"]
ROUNDS = 3
BATCH_SIZES = (4, 16, 64, 256)


def piped(nlp: Language, texts: list[str], batch_size: int | None) -> None:
    deque(nlp.pipe(texts, batch_size=batch_size), maxlen=0)


def seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def best_batch_size(nlp: Language, texts: list[str]) -> int | None:
    """spaCy's ``ner`` gets its fastest batch size. Ours runs as it comes."""
    if "ner" not in nlp.pipe_names:
        return None
    return min(BATCH_SIZES, key=lambda size: seconds(partial(piped, nlp, texts, size)))


def sentences(texts: list[str]) -> list[str]:
    return [part for text in texts for part in re.split(r"(?<=[。；.\n])", text) if part.strip()]


def time_case(case: str, paths: dict[str, str], old: list[str], new: list[str]) -> dict[str, float]:
    """Characters a second. The pipelines are loaded afresh, and meet each of ``new`` once."""
    if case == "sentences":
        old, new = sentences(old), sentences(new)
    if case == "huge note":
        new = [("\n".join(new) * (1 + 1_000_000 // len("".join(new))))[:1_000_000]]
    # ``ner`` only finds entities, so ours do no more. benchmarks.followers times the rest.
    pipelines = {name: spacy.load(path, exclude=FOLLOWERS) for name, path in paths.items()}
    for nlp in pipelines.values():
        piped(nlp, old, 16)
    if case in ("pipe", "sentences"):
        # On a GPU a large batch wins, and only enough notes can show it.
        trial = old if torch.cuda.is_initialized() else old[: len(old) // 3]
        sizes = {name: best_batch_size(nlp, trial) for name, nlp in pipelines.items()}
        runs = {
            name: partial(piped, nlp, batch_size=sizes[name]) for name, nlp in pipelines.items()
        }
        turns = [new[turn::ROUNDS] for turn in range(ROUNDS)]
    else:
        # Note by note, as in a busy service: each finds the cache full of the other's data.
        runs, turns = pipelines, new
    # A full collection takes as long as hundreds of notes, and would fall to whoever's turn it was.
    gc.collect()
    gc.freeze()
    spent = dict.fromkeys(pipelines, 0.0)
    for turn in turns:
        for name, run in runs.items():
            spent[name] += seconds(partial(run, turn))
    gc.unfreeze()
    return {name: sum(map(len, new)) / total for name, total in spent.items()}


def main(
    warmup: Path,
    notes: Path,
    output: Path,
    models: list[str],
    case: list[str] | None = None,
    gpu_id: int = -1,
) -> None:
    torch.set_num_threads(1)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    old, new = ([note["text"] for note in srsly.read_jsonl(path)] for path in (warmup, notes))
    paths = dict(model.split("=") for model in models)
    results: dict[str, dict[str, float]] = {name: {} for name in paths}
    for name in case or CASES:
        for model, rate in time_case(name, paths, old, new).items():
            results[model][name] = rate
    print(results)
    srsly.write_json(output, results)


if __name__ == "__main__":
    typer.run(main)
