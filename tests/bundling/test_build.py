"""The build of a language's bundled models, in miniature."""

import torch

from bundling import __main__ as building
from bundling.material import Material
from bundling.recipes import Course, Recipe, Stage
from spacy_clinical_ner.cli import workflow
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.pipeline import starts
from spacy_clinical_ner.pipeline.trainable import Trainable
from spacy_clinical_ner.recognition.storage import read_files


def test_it_pretrains_and_trains_and_repeats_no_step(sample, tiny_bert, tmp_path, monkeypatch):
    commands = []

    def in_this_process(command):
        commands.append(command[3])
        return app(command[3:], standalone_mode=False)

    monkeypatch.setattr(workflow.subprocess, "call", in_this_process)
    for module in (building, starts):
        monkeypatch.setattr(module, "BUNDLED", tmp_path / "bundled")
    train, dev = (read_notes(sample / f"{part}.jsonl") for part in ("train", "dev"))
    material = Material(train[:10], dev, train[10:], [note.text for note in train])
    courses = {"fast": Course(1, (Stage(2, 5, 2), Stage(1, 0, 1))), "accurate": Course(1, ())}
    for _ in range(2):
        building.bundle("zh", material, Recipe(str(tiny_bert), 5, 5_000, courses), tmp_path, -1)
    assert commands == ["pretrain", "train", "train", "pretrain"]
    wide, ready = (Trainable.from_files(read_files(own), "") for own in starts.start_folders("zh"))
    assert "DISEASE" in ready.state.labels and len(ready.state.training_notes) == 15
    narrow, grown = (model.shim.module.embedder for model in (ready, wide))
    assert torch.equal(grown.buckets[: len(narrow.buckets)], narrow.buckets)
    assert not wide.state.labels and max(len(row.unique()) for row in grown.table) < 64
