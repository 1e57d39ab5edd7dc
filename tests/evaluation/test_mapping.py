"""Scoring a model against another scheme of labels."""

import json

import pytest
import spacy
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.corpus.writing import write_notes

FOUND = {"tac": "test", "hemograma": "test", "tos": "symptom", "asma": "disease", "hoy": "time"}
GOLD = {"tac": "IMAGEN", "hemograma": "LAB", "tos": "PROBLEMA", "asma": "PROBLEMA", "Ana": "NOMBRE"}


@pytest.fixture
def scores(tmp_path):
    nlp, text = spacy.blank("es"), " ".join(FOUND | GOLD)
    patterns = [{"label": label, "pattern": word} for word, label in FOUND.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path / "model")
    gold = [Entity(at := text.index(word), at + len(word), label) for word, label in GOLD.items()]
    write_notes([Record(1, text, gold)], tmp_path / "gold.jsonl")

    def run(*options, model=tmp_path / "model", gold=tmp_path / "gold.jsonl"):
        arguments = "evaluate", model, gold, "--json", tmp_path / "scores.json", *options
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return json.loads((tmp_path / "scores.json").read_bytes()), result.output

    return run


def test_labels_merge_on_both_sides_and_the_rest_are_left_out(scores):
    pairs = "test=IMAGEN", "test=LAB", "--map", "symptom=PROBLEMA", "disease=PROBLEMA"
    summary, printed = scores("--map", *pairs)
    assert summary["gold_per_type"] == {"IMAGEN+LAB": 2, "PROBLEMA": 2}
    assert summary["ents_f"] == 1 and "NOMBRE, time" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "no label in common.*--map"),
        (("--map", "test"), "MODEL_LABEL=GOLD_LABEL"),
        (("--map", "tests=LAB"), "the model has no label tests"),
        (("--map", "test=lab"), "the gold has no label lab"),
    ],
)
def test_what_cannot_be_scored_is_named(scores, options, message):
    with pytest.raises(InputError, match=message):
        scores(*options)


def test_a_bundled_models_labels_that_the_gold_never_uses_are_no_errors(scores, tmp_path):
    note = Record(1, "患有糖尿病，伴头痛、恶心。", [Entity(2, 5, "disease")])
    write_notes([note], tmp_path / "diseases.jsonl")
    summary, printed = scores(model="zh", gold=tmp_path / "diseases.jsonl")
    assert summary["ents_f"] == 1 and "symptom" in printed
