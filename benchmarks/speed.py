"""Annotation speed of several pipelines, taking turns in one process on one core.

python -m benchmarks.speed WARMUP.jsonl NOTES.jsonl OUT.json NAME=MODEL...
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

ROUNDS = 3
BATCH_SIZES = (4, 16, 64, 256)


def piped(nlp: Language, texts: list[str], batch_size: int | None) -> None:
    deque(nlp.pipe(texts, batch_size=batch_size), maxlen=0)


def one_by_one(nlp: Language, texts: list[str], _: int | None) -> None:
    deque(map(nlp, texts), maxlen=0)


def seconds(run: Callable[[], None]) -> float:
    gc.collect()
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


def main(warmup: Path, notes: Path, output: Path, models: list[str], gpu_id: int = -1) -> None:
    """Each case loads the pipelines afresh and times every note once, so none has been met."""
    torch.set_num_threads(1)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    old, new = ([note["text"] for note in srsly.read_jsonl(path)] for path in (warmup, notes))
    paths = dict(model.split("=") for model in models)
    cases = {
        "pipe": (piped, lambda texts: texts),
        "one note": (one_by_one, lambda texts: texts),
        "sentences": (piped, sentences),
    }
    results: dict[str, dict[str, float]] = {name: {} for name in paths}
    for case, (run, cut) in cases.items():
        pipelines = {name: spacy.load(path) for name, path in paths.items()}
        sizes = {}
        for name, nlp in pipelines.items():
            run(nlp, cut(old[:100]), 16)
            sizes[name] = best_batch_size(nlp, cut(old[:40])) if run is piped else None
        rounds = [cut(new[turn::ROUNDS]) for turn in range(ROUNDS)]
        spent = dict.fromkeys(pipelines, 0.0)
        for texts in rounds:
            for name, nlp in pipelines.items():
                spent[name] += seconds(partial(run, nlp, texts, sizes[name]))
        for name in pipelines:
            results[name][case] = sum(len(text) for texts in rounds for text in texts) / spent[name]
    huge = ("\n".join(new) * (1 + 1_000_000 // len("".join(new))))[:1_000_000]
    for name, nlp in pipelines.items():
        if name in ("ner", "fast"):
            results[name]["huge note"] = len(huge) / seconds(partial(one_by_one, nlp, [huge], None))
    print(results)
    srsly.write_json(output, results)


if __name__ == "__main__":
    typer.run(main)
