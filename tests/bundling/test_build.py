"""The build of a bundled model, in miniature."""

from bundling import __main__ as building
from bundling.material import Material
from bundling.recipes import Recipe, Stage
from spacy_clinical_ner.cli import workflow
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.recognition.storage import peek_state


def test_it_pretrains_and_trains_and_repeats_no_step(sample, tiny_bert, tmp_path, monkeypatch):
    commands = []

    def in_this_process(command):
        commands.append(command[3])
        return app(command[3:], standalone_mode=False)

    monkeypatch.setattr(workflow.subprocess, "call", in_this_process)
    train, dev = (read_notes(sample / f"{part}.jsonl") for part in ("train", "dev"))
    material = Material(train[:10], dev, train[10:], [note.text for note in train])
    recipe = Recipe(str(tiny_bert), 5, 5_000, 1, (Stage(2, 5, 2), Stage(1, 0, 1)))
    for _ in range(2):
        state = peek_state(building.build("zh", material, recipe, tmp_path, -1))
    assert commands == ["pretrain", "train", "train"]
    assert "DISEASE" in state.labels and len(state.training_notes) == 15
