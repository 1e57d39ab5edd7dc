import json

import pytest
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError


def evaluate(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.replace("│", "").split())


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    import spacy

    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "SYMPTOM", "pattern": "发热"}])
    path = tmp_path_factory.mktemp("ruler")
    nlp.to_disk(path)
    return path


@pytest.fixture
def gold(tmp_path):
    spans = [{"start": 0, "end": 2, "label": "SYMPTOM"}, {"start": 3, "end": 5, "label": "[/b]"}]
    path = tmp_path / "gold.json"
    path.write_text(json.dumps({"text": "发热，肺炎", "entities": spans}), "utf-8")
    return path


def test_a_label_that_the_model_lacks_is_missed_and_named(ruler, gold, tmp_path):
    scores, report = tmp_path / "scores.json", tmp_path / "report.html"
    output = evaluate(ruler, gold, "--json", scores, "--report", report)
    summary = json.loads(scores.read_bytes())
    assert (summary["ents_p"], summary["ents_r"]) == (1, 0.5)
    assert summary["ents_per_type"]["SYMPTOM"] == {"p": 1, "r": 1, "f": 1}
    assert "count as missed: [/b]." in output
    assert "count as missed: [/b]." in report.read_text("utf-8")
    assert "肺炎" not in output + scores.read_text("utf-8")


def test_outputs_never_replace_the_gold_or_the_model(ruler, gold):
    for target in (gold, ruler / "meta.json", ruler / "config.cfg"):
        before = target.read_bytes()
        with pytest.raises(InputError, match=target.name):
            evaluate(ruler, gold, "--json", target)
        assert target.read_bytes() == before


def test_notes_that_the_model_has_seen_are_recognised(model_path, sample, tmp_path):
    mixed, scores = tmp_path / "mixed.jsonl", tmp_path / "scores.json"
    mixed.write_bytes(b"".join(path.read_bytes() for path in sample.glob("*.jsonl")))
    output = evaluate(model_path, mixed, "--json", scores)
    parts = json.loads(scores.read_bytes())["by_exposure"]
    counts = {name: part["notes"] for name, part in parts.items()}
    assert counts == {"training": 120, "dev": 20, "unseen": 20}
    assert "has seen 140 of the 160 notes" in output

    assert "has seen" not in evaluate(model_path, sample / "test.jsonl", "--json", scores)
    assert json.loads(scores.read_bytes())["ents_f"] == parts["unseen"]["ents_f"]
