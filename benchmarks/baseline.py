"""Train spaCy's own ``ner`` with its default CPU config, and time it.

python -m benchmarks.baseline LANG TRAIN.jsonl DEV.jsonl OUTPUT [--epochs N] [--seed N]
"""

import time
from pathlib import Path
from typing import Any

import spacy
import srsly
import typer
from spacy.cli.init_config import init_config
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import filter_spans


def write_docbin(lang: str, notes: Path, output: Path) -> int:
    """Keep the entities that ``ner`` can learn (aligned, flat). Return the number of tokens."""
    nlp, docs, tokens = spacy.blank(lang), DocBin(), 0
    for note in srsly.read_jsonl(notes):
        doc = nlp.make_doc(note["text"])
        spans = []
        for entity in note["entities"]:
            quote = note["text"][entity["start"] : entity["end"]]
            start = entity["end"] - len(quote.lstrip())
            spans.append(doc.char_span(start, start + len(quote.strip()), entity["label"]))
        doc.ents = filter_spans(span for span in spans if span is not None)
        docs.add(doc)
        tokens += len(doc)
    docs.to_disk(output)
    return tokens


def main(
    lang: str,
    train_notes: Path,
    dev_notes: Path,
    output: Path,
    epochs: int = 0,
    seed: int = 0,
    gpu_id: int = -1,
) -> None:
    """With ``epochs`` at 0, spaCy stops by its own rule: 1,600 steps without a gain."""
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    output.mkdir(parents=True, exist_ok=True)
    tokens = write_docbin(lang, train_notes, output / "train.spacy")
    write_docbin(lang, dev_notes, output / "dev.spacy")
    config = init_config(lang=lang, pipeline=["ner"], optimize="efficiency")
    config["paths"].update(train=str(output / "train.spacy"), dev=str(output / "dev.spacy"))
    config["training"]["max_epochs"], config["system"]["seed"] = epochs, seed
    config["training"]["logger"] = {"@loggers": "benchmarks.Curve.v1"}
    curve: list[dict[str, float]] = []
    totals = {"tokens": 0, "update_seconds": 0.0}

    def log(info: dict[str, Any] | None) -> None:
        if info:
            curve.append({"cpu_seconds": time.process_time(), "f": info["score"], **totals})
            print(curve[-1], flush=True)

    spacy.registry.loggers.register(
        "benchmarks.Curve.v1", func=lambda: lambda *_: (log, lambda: None)
    )
    nlp = init_nlp(config, use_gpu=gpu_id)
    update = nlp.update

    # An epoch is its updates alone: leaving out evaluation and saving favours spaCy.
    def timed_update(examples: Any, **settings: Any) -> Any:
        started = time.process_time()
        losses = update(examples, **settings)
        totals["update_seconds"] += time.process_time() - started
        totals["tokens"] += sum(len(example) for example in examples)
        return losses

    nlp.update = timed_update
    train(nlp, output, use_gpu=gpu_id)
    epoch_seconds = totals["update_seconds"] * tokens / totals["tokens"]
    srsly.write_json(output / "training.json", {"epoch_seconds": epoch_seconds, "curve": curve})


if __name__ == "__main__":
    typer.run(main)
