"""One run, in a process that makes many: start-up would be a fifth of its time."""

import io
import tempfile
import time
from pathlib import Path
from typing import Any

import spacy
import torch
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.pipeline.loading import find_entities, load_pipeline
from spacy_clinical_ner.training.configuring import configure

from ..runs import Bench


def train_and_score(bench: Bench, preset: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """``seconds`` is processor time from the first step to the last."""
    torch.set_num_threads(1)
    config = configure(preset, bench.lang, None, overrides)
    config["paths"].update(train=str(bench.train), dev=str(bench.dev))
    config["training"]["logger"] = {"@loggers": "benchmarks.DevScores.v1"}
    points: list[tuple[float, float]] = []

    def log(info: dict[str, Any] | None) -> None:
        if info:
            points.append((time.process_time(), info["score"]))

    spacy.registry.loggers.register(
        "benchmarks.DevScores.v1", func=lambda: lambda *_: (log, lambda: None)
    )
    with tempfile.TemporaryDirectory() as folder:
        train(init_nlp(config), Path(folder), stdout=io.StringIO())
        nlp = load_pipeline(folder)
    notes = read_notes(bench.test)
    found = find_entities(nlp, (note.text for note in notes))
    return {
        "ents_f": strict_scores(zip(notes, found, strict=True))["ents_f"],
        "seconds": points[-1][0] - points[0][0],
        "dev_curve": [score for _, score in points[1:]],
    }
