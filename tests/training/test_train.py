"""The train command, and the same training through plain ``spacy train``."""

import json
import re
import signal

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from typer.testing import CliRunner

from spacy_clinical_ner.architectures.presets import preset_paths
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.pipeline.loading import find_entities, known_labels
from spacy_clinical_ner.recognition.calibration import fit_calibration, gather_evidence
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize
from spacy_clinical_ner.training.vectors import vectors_pipeline

QUICK = {"settings.width": 32, "training.max_steps": 40, "training.eval_frequency": 20}


@pytest.fixture(scope="module")
def spanish(sample):
    return sample.parent / "sample-es" / "train.jsonl"


def train(data, output, *options, lang="es"):
    quick = [f"--{key}={value}" for key, value in QUICK.items()]
    arguments = ["train", data, "--lang", lang, "-o", output, *quick, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def weights(output):
    return (output / "model-best" / "clinical_ner" / "weights.safetensors").read_bytes()


def f_score(model, data):
    notes = read_notes(data)
    found = find_entities(spacy.load(model), [note.text for note in notes])
    return strict_scores(zip(notes, found, strict=True))["ents_f"]


@pytest.fixture(scope="module")
def trained(spanish, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained")
    return output, train(spanish, output).output


def test_it_needs_only_data_language_and_folder(trained):
    output, printed = trained
    assert [path.name for path in output.iterdir()] == ["model-best"]
    for expected in (
        "Held out as dev: 5 notes",
        "left",
        "DRUG",
        "run high",
        "clinical-ner evaluate",
    ):
        assert expected in printed


def test_the_seed_alone_decides_the_model_also_under_spacy_train(trained, spanish, tmp_path):
    overrides = {"nlp.lang": "es", "paths.train": str(spanish), **QUICK}
    spacy_train(preset_paths()["fast"], tmp_path / "plain", overrides=overrides)
    train(spanish, tmp_path / "other", "--seed", 1)
    assert weights(trained[0]) == weights(tmp_path / "plain") != weights(tmp_path / "other")


def test_no_word_of_the_notes_is_saved(trained, spanish):
    files = [path for path in trained[0].rglob("*") if path.is_file()]
    saved = b"".join(path.read_bytes() for path in files)
    words = {word for note in read_notes(spanish) for word in re.findall(r"\w{9,}", note.text)}
    assert len(words) > 100 and not [word for word in words if word.encode() in saved]
    strings = json.loads((trained[0] / "model-best" / "vocab" / "strings.json").read_bytes())
    assert set(strings) == known_labels(spacy.load(trained[0] / "model-best"))


def test_a_finished_model_is_replaced_only_when_asked(spanish, tmp_path):
    train(spanish, tmp_path, "--training.max_steps", 2)
    first = weights(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        train(spanish, tmp_path)
    assert weights(tmp_path) == first
    train(spanish, tmp_path, "--overwrite", "--training.max_steps", 4)
    assert weights(tmp_path) != first


def test_ctrl_c_keeps_the_best_model_and_spares_a_finished_one(spanish, tmp_path):
    def interrupt(nlp, progress):
        if progress["step"] == 30:
            signal.raise_signal(signal.SIGINT)

    spacy.registry.callbacks.register("tests.interrupt", func=lambda: interrupt)
    ctrl_c = "--training.before_update", '{"@callbacks": "tests.interrupt"}'
    result = train(spanish, tmp_path, *ctrl_c)
    assert result.exit_code == 130 and "Interrupted" in result.output
    assert spacy.load(tmp_path / "model-best").meta["finished"] is False

    train(spanish, tmp_path)
    finished = weights(tmp_path)
    with pytest.raises(InputError, match="untouched"):
        train(spanish, tmp_path, "--overwrite", *ctrl_c)
    assert weights(tmp_path) == finished
    assert spacy.load(tmp_path / "model-interrupted").pipe_names == ["clinical_ner"]


def test_fine_tuning_adds_labels_and_keeps_what_was_learnt(model_path, sample, tmp_path):
    data = tmp_path / "notes.jsonl"
    lines = (sample / "train.jsonl").read_text("utf-8").splitlines()[:30]
    data.write_text("\n".join(lines).replace('"DRUG"', '"MEDICINE"'), "utf-8")
    train(data, tmp_path / "tuned", "--from", model_path, "--training.max_steps", 20, lang="zh")
    train(data, tmp_path / "fresh", "--training.max_steps", 20, lang="zh")
    tuned, fresh = (tmp_path / name / "model-best" for name in ("tuned", "fresh"))
    assert known_labels(spacy.load(tuned)) == known_labels(spacy.load(model_path)) | {"MEDICINE"}
    assert f_score(tuned, sample / "test.jsonl") > f_score(fresh, sample / "test.jsonl") + 0.1


def test_vectors_from_a_text_file_stay_inside_the_component(trained, spanish, tmp_path):
    words = sorted({word for note in read_notes(spanish) for word in re.findall(r"\w+", note.text)})
    rows = np.random.default_rng(0).normal(size=(len(words), 8)).round(3)
    lines = [f"{word} {' '.join(map(str, row))}" for word, row in zip(words, rows, strict=True)]
    vectors = tmp_path / "vectors.vec"
    vectors.write_text("\n".join([f"{len(words)} 8", *lines]), "utf-8")
    train(spanish, tmp_path / "out", "--vectors", vectors)
    vectors.unlink()
    nlp = spacy.load(tmp_path / "out" / "model-best")
    kept = nlp.get_pipe("clinical_ner").model.shims[0].module.embedder.vectors
    assert len(kept.keys) > 500 and kept.projection.any() and not nlp.vocab.vectors.size


def test_vectors_from_a_pipeline_need_none_of_its_components(tmp_path):
    source = spacy.blank("zh")
    source.to_disk(tmp_path / "source")
    with pytest.raises(InputError, match="no table of word vectors"):
        vectors_pipeline(str(tmp_path / "source"), "zh", tmp_path)
    source.vocab.set_vector("头痛", np.float32([1, 2]))
    source.config["nlp"]["tokenizer"] = {"@tokenizers": "not.Installed.v1"}
    source.to_disk(tmp_path / "source")
    blank = spacy.load(vectors_pipeline(str(tmp_path / "source"), "zh", tmp_path))
    assert blank.vocab["头痛"].vector.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "fastest"], "no preset"),
        (["--settings.widht", "8"], "no setting settings.widht"),
        (["--training.dropuot", "0.1"], "no setting training.dropuot"),
        (["--epochs", "3"], "Unknown option"),
        (["--lang", "spanish"], "no language"),
        (["--gpu-id", "63"], "GPU 63"),
        (["--vectors", "nowhere.vec"], "nowhere.vec"),
        (["--from", "nowhere"], "nowhere is not"),
    ],
)
def test_bad_options_are_named(spanish, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(spanish, tmp_path, *options)
    assert not list(tmp_path.iterdir())


def test_calibration_recovers_the_true_chances():
    rng = np.random.default_rng(0)
    logits = rng.normal(1, 1.5, 20_000)
    true = 1 / (1 + np.exp(-logits))
    overconfident = np.zeros((len(true), 4))
    overconfident[:, 0], overconfident[:, 1] = 3 * logits + 1, 1
    calibration = fit_calibration(overconfident, rng.random(len(true)) < true, recall=0.7)
    assert np.abs(calibration.apply(overconfident) - true).mean() < 0.01


def test_evidence_sees_repeats_within_a_note_and_open_brackets():
    tokens = tokenize(["胃癌，胃癌（早期）", "胃癌"], TextRules(by_character=True))
    spans = np.array([[0, 2, 0], [3, 5, 0], [3, 8, 0], [3, 9, 0], [9, 11, 0]])
    odds = np.array([3.0, 1.0, 0.0, 0.0, -1.0])
    found, evidence = gather_evidence(tokens, spans, 1 / (1 + np.exp(-odds)))
    order = [0, 3, 2, 1, 4]  # The outer span comes first.
    expected = np.array([odds, [1] * 5, [0, 2, 0, 0, 0], [0, 0, 1, 0, 0]]).T
    assert found.tolist() == spans[order].tolist()
    np.testing.assert_allclose(evidence, expected[order], atol=1e-9)
