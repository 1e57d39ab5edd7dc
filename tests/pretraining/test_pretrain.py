"""The pretrain command, on the sample notes and with a tiny teacher."""

import json
import re
import signal

import numpy as np
import pytest
import spacy
import torch
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.pipeline.origins import Saved
from spacy_clinical_ner.pretraining import passages as passages_module
from spacy_clinical_ner.pretraining import teacher
from spacy_clinical_ner.pretraining.int8_linear import use_int8
from spacy_clinical_ner.pretraining.passages import Passages
from spacy_clinical_ner.pretraining.student import Student
from spacy_clinical_ner.text.features import hash_features, hash_tokens, parse_features
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize

RULES = TextRules.for_language("zh")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def pretrain(sample):
    def call(output, *options, notes=sample / "train.jsonl"):
        settings = "--lang", "zh", "--settings.width", 32
        return run("pretrain", notes, *settings, "-o", output, *options)

    return call


@pytest.fixture(scope="module")
def texts(sample):
    return [note.text for note in read_notes(sample / "train.jsonl")]


def weights(output):
    return (output / "start" / "weights.safetensors").read_bytes()


def watch(monkeypatch, owner, method, observe):
    """Call ``observe`` with each result of a method."""
    original = getattr(owner, method)

    def watched(*arguments):
        observe(result := original(*arguments))
        return result

    monkeypatch.setattr(owner, method, watched)


def test_it_learns_and_a_training_starts_from_what_it_learnt(
    pretrain, sample, tmp_path, monkeypatch
):
    losses = []
    watch(monkeypatch, Student, "learn", losses.append)
    pretrain(tmp_path / "pre", "--epochs", 30)
    assert losses[-1] < 0.85 * losses[0]
    options = "--lang", "zh", "--from", tmp_path / "pre", "--training.max_steps", 1
    run("train", sample / "dev.jsonl", *options, "-o", tmp_path / "model")
    before, after = (Saved(str(tmp_path / name)).open().shim.module for name in ("pre", "model"))
    rows = len(before.embedder.table)
    torch.testing.assert_close(
        after.embedder.table[:rows], before.embedder.table, atol=0.03, rtol=0
    )
    torch.testing.assert_close(
        after.encoders.state_dict(), before.encoders.state_dict(), atol=0.03, rtol=0
    )


def test_a_start_alone_says_that_it_needs_training(pretrain, tmp_path):
    pretrain(tmp_path, "--epochs", 1)
    nlp = spacy.blank("zh")
    nlp.add_pipe("clinical_ner", config={"path": str(tmp_path)})
    with pytest.raises(InputError, match="only pretrained"):
        nlp("头痛")


@pytest.mark.parametrize(("owner", "method"), [(teacher.Teacher, "__call__"), (Student, "learn")])
def test_a_stopped_run_goes_on_and_leaves_only_the_model(
    pretrain, tiny_bert, texts, tmp_path, monkeypatch, owner, method
):
    monkeypatch.setattr(teacher, "_SAMPLE_TOKENS", 2000)
    monkeypatch.setattr(passages_module, "CHUNK_CHARACTERS", 5000)
    options = (
        "--teacher",
        tiny_bert,
        "--epochs",
        3,
        "--components.clinical_ner.model.embedder.feature_dropout",
        0.0,
    )
    calls, stop_at = [], None

    def count(_):
        calls.append(1)
        if len(calls) == stop_at:
            signal.raise_signal(signal.SIGTERM)

    watch(monkeypatch, owner, method, count)
    pretrain(tmp_path / "whole", *options)
    needed, stop_at = len(calls), len(calls) - 2
    calls.clear()
    assert pretrain(tmp_path / "stopped", *options).exit_code == 130
    saved = b"".join(path.read_bytes() for path in (tmp_path / "stopped").rglob("*.*"))
    assert not any(
        text[:6].encode(code) in saved for text in texts for code in ("utf-8", "utf-32-le")
    )
    with pytest.raises(InputError, match="other notes or settings"):
        pretrain(tmp_path / "stopped", *options, "--seed", 1)

    assert pretrain(tmp_path / "stopped", *options).exit_code == 0
    assert len(calls) == needed and weights(tmp_path / "stopped") == weights(tmp_path / "whole")
    assert [path.name for path in (tmp_path / "stopped").iterdir()] == ["start"]


def test_each_token_gets_its_own_teachers_vector(tiny_bert, texts, tmp_path):
    passages, cpu = Passages(lambda: texts, RULES), torch.device("cpu")
    vectors = (
        teacher.teacher_vectors(str(tiny_bert), passages, tmp_path, cpu, lambda _: None)
        * teacher.STEP
    )
    assert vectors.std() == pytest.approx(1, abs=0.15)
    # A random teacher knows only which character it reads, and where.
    tokens = hash_tokens(tokenize(texts, RULES))
    _, kinds, counts = np.unique(tokens, return_inverse=True, return_counts=True)
    means = np.array([vectors[kinds == kind].mean(axis=0) for kind in np.argsort(-counts)[:20]])
    assert means.std() > 0.4


def test_an_epoch_shows_every_token_once_and_no_feature_gives_a_hidden_one_away(texts, monkeypatch):
    monkeypatch.setattr(passages_module, "CHUNK_CHARACTERS", 3000)
    passages, truth = Passages(lambda: texts, RULES), hash_tokens(tokenize(texts, RULES))
    batches = list(passages.epoch(500, [0]))
    assert sorted(np.concatenate([batch.numbers for batch in batches])) == list(range(len(truth)))
    assert sum(len(batch.hidden) for batch in batches) == pytest.approx(len(truth) / 10, rel=0.2)
    for tokens, numbers, hidden, answers in batches:
        assert (passages.vocabulary[answers] == truth[numbers[hidden]]).all()
        buckets, _ = hash_features(tokens, parse_features(["token", "shape"]))
        assert len(np.unique(buckets.reshape(-1, 2)[hidden], axis=0)) == 1


def test_tables_are_read_and_bad_input_is_named(pretrain, texts, tmp_path):
    table = tmp_path / "notes.csv"
    table.write_text("\n".join(["note", *map(json.dumps, texts), '"broken"x']), "utf-8")
    printed = pretrain(tmp_path / "a", "--text-column", "note", "--epochs", 0.1, notes=table).output
    assert len(re.findall("left out", printed)) == 1 and weights(tmp_path / "a")
    with pytest.raises(InputError, match="already holds a model"):
        pretrain(tmp_path / "a")
    with pytest.raises(InputError, match="not a pipe"):
        pretrain(tmp_path / "b", notes="-")
    table.write_text("text\n头痛", "utf-8")
    with pytest.raises(InputError, match="2 tokens, too few"):
        pretrain(tmp_path / "b", notes=table)


@pytest.mark.parametrize("bias", [True, False])
def test_a_linear_layer_in_8_bits_gives_nearly_the_same(bias):
    torch.manual_seed(0)
    layers, x = torch.nn.Sequential(torch.nn.Linear(64, 48, bias=bias)), torch.randn(3, 20, 64)
    exact = layers(x).detach()
    use_int8(layers)
    assert 0 < (layers(x) - exact).norm() < 0.03 * exact.norm()
