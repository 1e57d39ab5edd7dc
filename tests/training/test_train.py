"""The train command, and the same training through plain ``spacy train``."""

import json
import re
import shutil
import signal
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli.train import train as spacy_train
from spacy.training.initialize import init_nlp
from typer.testing import CliRunner

from spacy_clinical_ner.architectures.presets import load_preset, preset_paths
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.files import atomic_output
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.pipeline.component import ClinicalNER
from spacy_clinical_ner.pipeline.loading import find_entities, known_labels, load_pipeline
from spacy_clinical_ner.recognition.engines import Int8Engine
from spacy_clinical_ner.recognition.storage import peek_state
from spacy_clinical_ner.training import split
from spacy_clinical_ner.training.configuring import configure
from spacy_clinical_ner.training.epochs import Epochs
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


def state(output):
    return peek_state(output / "model-best" / "clinical_ner")


def scores(model, data):
    notes = read_notes(data)
    found = find_entities(spacy.load(model), [note.text for note in notes])
    return strict_scores(zip(notes, found, strict=True))


def f_score(model, data):
    return scores(model, data)["ents_f"]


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
        "These scores are rough",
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_best_model_and_spares_a_finished_one(spanish, tmp_path, number):
    def interrupt(nlp, progress):
        if progress["step"] == 30:
            signal.raise_signal(number)

    spacy.registry.callbacks.register("tests.interrupt", func=lambda: interrupt)
    ctrl_c = "--training.before_update", '{"@callbacks": "tests.interrupt"}'
    result = train(spanish, tmp_path, *ctrl_c)
    assert result.exit_code == 130 and "Interrupted" in result.output
    assert spacy.load(tmp_path / "model-best").meta["finished"] is False
    assert [path.name for path in tmp_path.iterdir()] == ["model-best"]

    train(spanish, tmp_path)
    finished = weights(tmp_path)
    with pytest.raises(InputError, match="untouched"):
        train(spanish, tmp_path, "--overwrite", *ctrl_c)
    assert weights(tmp_path) == finished
    assert spacy.load(tmp_path / "model-interrupted").pipe_names == [
        "clinical_ner",
        "clinical_context",
    ]


def test_fine_tuning_adds_labels_and_keeps_what_was_learnt(model_path, sample, tmp_path):
    data = tmp_path / "notes.jsonl"
    lines = (sample / "train.jsonl").read_text("utf-8").splitlines()[:30]
    data.write_text("\n".join(lines).replace('"DRUG"', '"MEDICINE"'), "utf-8")
    train(data, tmp_path / "tuned", "--from", model_path, "--training.max_steps", 20, lang="zh")
    train(data, tmp_path / "fresh", "--training.max_steps", 20, lang="zh")
    tuned, fresh = (tmp_path / name / "model-best" for name in ("tuned", "fresh"))
    assert known_labels(spacy.load(tuned)) == known_labels(spacy.load(model_path)) | {"MEDICINE"}
    assert f_score(tuned, sample / "test.jsonl") > f_score(fresh, sample / "test.jsonl") + 0.1


def test_labels_that_new_notes_never_use_are_kept_exactly(model_path, sample, tmp_path):
    def relabel(name, old, new):
        notes = read_notes(sample / "train.jsonl")[:30]
        for note in notes:
            note.entities = [replace(e, label=new) for e in note.entities if e.label == old]
        write_notes(notes, tmp_path / name)
        return tmp_path / name

    def found(model):
        texts = [note.text for note in read_notes(sample / "test.jsonl")]
        return [
            (i, e)
            for i, own in enumerate(find_entities(load_pipeline(str(model)), texts))
            for e in own
        ]

    first = train(
        relabel("a.jsonl", "DRUG", "MEDICINE"), tmp_path / "a", "--from", model_path, lang="zh"
    )
    train(relabel("b.jsonl", "TEST", "TEST"), tmp_path / "b", "--from", tmp_path / "a", lang="zh")
    original, once, twice = found(model_path), found(tmp_path / "a"), found(tmp_path / "b")
    assert "Kept as they were" in first.output
    command = ["evaluate", str(tmp_path / "a"), str(tmp_path / "a.jsonl")]
    scored = CliRunner().invoke(app, command).output.split("\n", 1)
    assert "Not scored" in scored[0] and "SYMPTOM" in scored[0] and "SYMPTOM" not in scored[1]
    assert [pair for pair in once if pair[1].label != "MEDICINE"] == original != once
    assert [p for p in twice if p[1].label != "TEST"] == [p for p in once if p[1].label != "TEST"]


def test_notes_that_looked_for_different_labels_teach_them_all(sample, tmp_path):
    notes = read_notes(sample / "train.jsonl")
    for number, note in enumerate(notes):
        note.looked_for = frozenset(["DRUG"] if number % 4 else ["SYMPTOM", "DISEASE"])
        note.entities = [entity for entity in note.entities if entity.label in note.looked_for]
    recalls = []
    for name in ("stated", "unstated"):
        write_notes(notes, tmp_path / f"{name}.jsonl")
        train(tmp_path / f"{name}.jsonl", tmp_path / name, "--training.max_steps", 100, lang="zh")
        recalls.append(
            scores(tmp_path / name / "model-best", sample / "test.jsonl")["ents_per_type"][
                "SYMPTOM"
            ]["r"]
        )
        notes = [replace(note, looked_for=None) for note in notes]
    assert recalls[0] > recalls[1] + 0.1


def test_training_calibrates_on_the_dev_notes(model_path, sample):
    nlp, dev = spacy.load(model_path), read_notes(sample / "dev.jsonl")
    model = nlp.get_pipe("clinical_ner").trainable
    assert isinstance(model.recognizer.engine, Int8Engine)
    assert model.state.calibration.threshold > 0.2 and len(model.state.dev_notes) == len(dev)
    assert model.recognizer.fit_calibration(dev, [None] * len(dev)) == pytest.approx(
        model.state.calibration
    )


def test_spaces_at_the_edges_of_gold_change_nothing(trained, spanish, tmp_path):
    notes = read_notes(spanish)
    for note in notes:
        note.entities = [
            replace(e, end=e.end + (note.text[e.end :][:1] == " ")) for e in note.entities
        ]
    write_notes(notes, tmp_path / "spaced.jsonl")
    train(tmp_path / "spaced.jsonl", tmp_path)
    assert weights(tmp_path) == weights(trained[0])
    assert state(tmp_path).calibration == state(trained[0]).calibration


def test_the_schedule_rises_and_falls_over_the_planned_steps(spanish):
    def planned(**overrides):
        nlp = init_nlp(configure("fast", "es", None, {"paths.train": spanish, **overrides}))
        training = nlp.config.interpolate()["training"]
        rates = spacy.registry.resolve({"rate": training["optimizer"]["learn_rate"]})["rate"]
        assert training["max_steps"] % training["eval_frequency"] == 0
        return list(islice(rates, training["max_steps"]))

    rates = planned(**{"settings.epochs": 1000})
    peak = rates.index(max(rates))
    assert 0 < peak < len(rates) / 10 and rates[0] < max(rates) / 10 and rates[-1] < max(rates) / 50
    assert rates[peak:] == sorted(rates[peak:], reverse=True)
    assert len(planned(**{"settings.epochs": 2000})) == pytest.approx(2 * len(rates), rel=0.02)
    assert len(planned()) == 800


def test_a_handful_of_dev_notes_do_not_choose_the_checkpoint(spanish, tmp_path, monkeypatch):
    falling = iter(range(100, 0, -1))
    monkeypatch.setattr(ClinicalNER, "score", lambda *_, **__: {"ents_f": next(falling) / 100})

    def saved_score(name):
        steps = "--training.max_steps", 4, "--training.eval_frequency", 2
        train(spanish, tmp_path / name, "--dev", spanish.with_name("dev.jsonl"), *steps)
        return spacy.load(tmp_path / name / "model-best").meta["performance"]["ents_f"]

    assert saved_score("last") == 0.98
    monkeypatch.setattr(split, "FEWEST_DEV_ENTITIES", 10)
    assert saved_score("best") == 0.97


def test_a_handful_of_held_out_notes_are_learnt_in_the_end(spanish, tmp_path, monkeypatch):
    shown, draw = [], Epochs.draw
    monkeypatch.setattr(Epochs, "draw", lambda own, rng: shown.append(own.notes) or draw(own, rng))
    train(spanish, tmp_path)
    everything = len(read_notes(spanish))
    assert (len(shown[0]), len(shown[-1])) == (everything - 5, everything)
    # So that evaluate does not take them for unseen notes.
    assert len(state(tmp_path).training_notes) == everything


def test_raw_notes_are_labelled_and_learnt_and_not_saved(spanish, tmp_path, monkeypatch):
    raw = [note.text + " Zzyzxian." for note in read_notes(spanish.with_name("test.jsonl"))]
    annotated = read_notes(spanish)[0].text
    srsly.write_jsonl(tmp_path / "raw.jsonl", ({"informe": text} for text in [*raw, annotated]))
    shown, draw = [], Epochs.draw
    monkeypatch.setattr(Epochs, "draw", lambda own, rng: shown.append(own.notes) or draw(own, rng))
    options = "--unlabelled", tmp_path / "raw.jsonl", "--text-column", "informe"
    printed = train(spanish, tmp_path / "m", *options, "--training.max_steps", 100).output
    assert f"Unlabelled: {len(raw)} notes" in printed
    first, last = ([note for note in notes if note.text in raw] for notes in (shown[0], shown[-1]))
    assert not first and any(note.entities for note in last)
    guesses = {(n.text, tuple(e.key for e in n.entities)) for some in shown for n in some}
    assert len([text for text, _ in guesses if text in raw]) == len(raw)  # Each is labelled once.
    saved = (path.read_bytes() for path in tmp_path.glob("m/**/*") if path.is_file())
    assert b"Zzyzxian" not in b"".join(saved)


def test_raw_notes_that_are_all_annotated_are_refused(spanish, tmp_path):
    with pytest.raises(InputError, match="no notes other than the annotated"):
        train(spanish, tmp_path, "--unlabelled", spanish)


def test_a_configs_own_parts_are_used(spanish, tmp_path):
    """A dev path, a logger, spaCy's reader and a growing batch size."""
    write_notes(read_notes(spanish), tmp_path / "train.spacy", lang="es")
    write_notes(read_notes(spanish.with_name("dev.jsonl")), tmp_path / "dev.spacy", lang="es")
    config = load_preset("fast")
    reader = {"@readers": "spacy.Corpus.v1"}
    config["corpora"] = {part: reader | {"path": f"${{paths.{part}}}"} for part in ("train", "dev")}
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v1"}
    growing = {"@schedules": "compounding.v1", "start": 100, "stop": 500, "compound": 1.1}
    config["training"]["batcher"]["size"] = growing
    config["initialize"]["after_init"].update(min_steps=2, epochs=3)
    config.to_disk(tmp_path / "own.cfg")
    options = "--preset", tmp_path / "own.cfg", "--paths.dev", tmp_path / "dev.spacy"
    printed = train(tmp_path / "train.spacy", tmp_path, *options, "--training.max_steps", 0).output
    assert "Dev: 8 notes" in printed and "ENTS_F" in printed and len(state(tmp_path).dev_notes) == 8


def test_odd_names_and_a_cut_meta_do_no_harm(spanish, tmp_path):
    data = shutil.copy(spanish, tmp_path / "no${te}s.jsonl")
    output = tmp_path / "$out"
    train(data, output, "--training.max_steps", 2)
    train(data, tmp_path / "tuned", "--from", output, "--training.max_steps", 2)
    (output / "model-best" / "meta.json").write_bytes(b'{"lang": "e')
    with pytest.raises(InputError, match="--overwrite"):
        train(data, output)
    train(data, output, "--overwrite", "--training.max_steps", 2)
    assert load_pipeline(str(output)).meta["finished"]


def test_a_second_training_into_one_folder_is_refused(spanish, tmp_path):
    with pytest.raises(ZeroDivisionError), atomic_output(tmp_path / "model-best"):
        with pytest.raises(InputError, match="Another run"):
            train(spanish, tmp_path)
        raise ZeroDivisionError


def test_predictions_alone_are_called_that(model_path, sample, tmp_path):
    command = ["annotate", model_path, sample / "train.jsonl", "-o", tmp_path / "silver.jsonl"]
    CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    printed = train(
        tmp_path / "silver.jsonl", tmp_path, "--training.max_steps", 2, lang="zh"
    ).output
    assert "The dev notes are predictions" in printed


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
