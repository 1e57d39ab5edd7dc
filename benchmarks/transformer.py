"""Annotation speed of the ``transformer`` preset beside spaCy's ``ner`` on the same encoder.

python -m benchmarks.transformer MODEL NOTES.jsonl

spaCy's pipeline is its default one for a transformer. The encoder takes nearly all of the time, so
its ``ner`` is left untrained.
"""

from functools import partial
from pathlib import Path

import spacy
import srsly
import torch
import typer
from spacy.cli.init_config import init_config
from spacy.util import load_model_from_config

from spacy_clinical_ner.architectures.transformer import CHINESE_ENCODER

from .speed import piped, seconds

NOTES = 48


def main(model: Path, notes: Path, gpu_id: int = -1) -> None:
    torch.set_num_threads(1)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    config = init_config(lang="zh", pipeline=["ner"], gpu=True)
    config["components"]["transformer"]["model"]["name"] = CHINESE_ENCODER
    theirs = load_model_from_config(config, auto_fill=True)
    theirs.get_pipe("ner").add_label("ENTITY")
    theirs.initialize()
    texts = [note["text"] for note in srsly.read_jsonl(notes)][:NOTES]
    for name, nlp in (("ner", theirs), ("transformer", spacy.load(model))):
        nlp(texts[-1])
        spent = seconds(partial(piped, nlp, texts, 16))
        print(f"{name}: {sum(map(len, texts)) / spent:,.0f} characters a second")


if __name__ == "__main__":
    typer.run(main)
