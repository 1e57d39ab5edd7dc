"""The single measurements that the comparison is made of. Each returns what it found."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import srsly

from spacy_clinical_ner.core.files import atomic_output
from spacy_clinical_ner.core.records import Entity
from spacy_clinical_ner.corpus.public import find_corpus, load_public
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.evaluation.strict import judged
from spacy_clinical_ner.formats.annotations import jsonl

from .process import Cost, measure

COMMAND = "spacy_clinical_ner"
SEEDS = range(3)
NAMES = {"yidu": "Yidu-S4K", "cantemist": "CANTEMIST", "resume": "Resume"}
FOLDERS = {"yidu": "yidu-s4k", "cantemist": "cantemist", "resume": "resume-ner"}


def cached(path: Path, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        print(f"Running {path.with_suffix('')}", flush=True)
        result = run()
        with atomic_output(path) as staged:
            srsly.write_json(staged, result)
    return srsly.read_json(path)


@dataclass
class Bench:
    """One corpus and the folder of its runs."""

    lang: str
    folder: Path
    train: Path
    dev: Path | None
    test: Path
    gpu_id: int = -1

    @classmethod
    def public(cls, corpus: str, data: Path | None, output: Path) -> Bench:
        """``data`` holds the corpora's folders. Without it, the corpus is downloaded."""
        folder = output / corpus
        paths = {split: folder / f"{split}.jsonl" for split in ("train", "dev", "test")}
        if not paths["train"].exists():  # It is written last.
            splits = load_public(corpus, data and data / FOLDERS.get(corpus, corpus))
            for split, notes in reversed(splits.items()):
                with atomic_output(paths[split]) as staged:
                    jsonl.write(notes, staged)
        return cls(find_corpus(corpus).lang, folder, **paths)

    def run(self, *arguments: object) -> Cost:
        return measure("-m", *arguments, "--gpu-id", self.gpu_id)

    def model(self, name: str) -> Path:
        return self.folder / name / "model-best"

    def ner(self, name: str, *options: object) -> dict[str, Any]:
        output = self.folder / name
        if not (output / "training.json").exists():
            self.run("benchmarks.baseline", self.lang, self.train, self.dev, output, *options)
        return srsly.read_json(output / "training.json") | self._scores(name)

    def ours(self, name: str, *options: object) -> dict[str, Any]:
        cost = self.fit(name, *options)
        steps = ((seconds, re.search(r"dev F1 +([\d.]+)", line)) for seconds, line in cost.lines)
        files = (path for path in self.model(name).rglob("*") if path.is_file())
        return {
            "seconds": cost.seconds,
            "training_memory": cost.memory,
            "curve": [{"seconds": at, "f": float(f[1]) / 100} for at, f in steps if f],
            "size": sum(path.stat().st_size for path in files),
            **self._scores(name),
            **self._annotation(name),
        }

    def fit(self, name: str, *options: object) -> Cost:
        """Run ``train``. Without ``dev``, it holds out notes as it does for any user."""
        data = self.train, *(("--dev", self.dev) if self.dev else ()), "--lang", self.lang
        return self.run(COMMAND, "train", *data, "-o", self.folder / name, "--overwrite", *options)

    def evaluate(self, name: str, gold: Path) -> dict[str, Any]:
        output = self.folder / name / "scores.json"
        self.run(COMMAND, "evaluate", self.model(name), gold, "--json", output)
        return srsly.read_json(output)

    def _scores(self, name: str) -> dict[str, Any]:
        scores = self.evaluate(name, self.test)
        return {key: scores[key] for key in ("ents_p", "ents_r", "ents_f", "nested")}

    def _annotation(self, name: str) -> dict[str, Any]:
        output = self.folder / name / "test.jsonl"
        options = "-o", output, "--overwrite", "--workers", 1
        cost = self.run(COMMAND, "annotate", self.model(name), self.test, *options)
        outcomes = []
        for gold, line in zip(read_notes(self.test), srsly.read_jsonl(output), strict=True):
            found = [
                Entity(*(entity[key] for key in ("start", "end", "label", "score")))
                for entity in line["entities"]
            ]
            outcomes += [(entity.score, right) for entity, right in judged(gold, found)]
        return {"annotation_memory": cost.memory, "ece": calibration_error(*np.array(outcomes).T)}


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error, over ten bins of equal width."""
    bins = np.minimum(scores * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, scores - right)).sum() / len(scores))
