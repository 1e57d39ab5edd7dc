"""Device handling: on a GPU where there is one, and on torch's meta device everywhere."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import spacy
import torch
from spacy.training.initialize import init_nlp
from thinc.api import NumpyOps, registry, use_ops
from typer.testing import CliRunner

from spacy_clinical_ner.architectures.presets import load_preset, preset_paths
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.layers.sru import SRU
from spacy_clinical_ner.pipeline import devices
from spacy_clinical_ner.pipeline.loading import find_entities, load_pipeline
from spacy_clinical_ner.text.tokens import tokenize
from spacy_clinical_ner.training.configuring import configure
from spacy_clinical_ner.training.run import run_training

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    spacy.require_cpu()


def settings_for(preset, sample, request):
    settings = {"paths.train": str(sample / "train.jsonl"), "training.max_steps": 150}
    if preset == "transformer":
        settings["settings.transformer"] = str(request.getfixturevalue("tiny_bert"))
    return settings


def network_of(nlp):
    return nlp.get_pipe("clinical_ner").model.shims[0].module


def f_score(model, gpu_id, sample):
    spacy.require_cpu()
    nlp, notes = load_pipeline(str(model), gpu_id), read_notes(sample / "test.jsonl")
    assert network_of(nlp).device.type == ("cuda" if gpu_id >= 0 else "cpu")
    found = find_entities(nlp, [note.text for note in notes])
    return strict_scores(zip(notes, found, strict=True))["ents_f"]


@needs_gpu
@pytest.mark.parametrize("preset", preset_paths())
def test_a_model_trained_on_a_gpu_runs_on_both(preset, sample, tmp_path, request):
    config = configure(preset, "zh", None, settings_for(preset, sample, request))
    run_training(config, tmp_path, vectors=None, gpu_id=0)
    on_gpu = f_score(tmp_path, 0, sample)
    assert on_gpu > 0.4 and f_score(tmp_path, -1, sample) == pytest.approx(on_gpu, abs=0.02)


@needs_gpu
def test_a_model_trained_on_a_cpu_runs_on_a_gpu(model_path, sample):
    assert f_score(model_path, 0, sample) == pytest.approx(
        f_score(model_path, -1, sample), abs=0.02
    )


@needs_gpu
def test_the_device_is_the_one_set_at_add_pipe_in_any_thread():
    spacy.require_gpu()
    nlp = spacy.blank("es")
    nlp.add_pipe("clinical_ner")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(nlp, "Presenta un carcinoma.").result().ents
    assert network_of(nlp).device.type == "cuda"


@needs_gpu
def test_the_sru_has_the_same_gradients_on_both():
    torch.manual_seed(0)
    sru, x = SRU(8, 4), torch.randn(3, 20, 8)
    gradients = [
        [g.cpu() for g in torch.autograd.grad(sru.to(on)(x.to(on))[0].sum(), [*sru.parameters()])]
        for on in ("cpu", "cuda")
    ]
    torch.testing.assert_close(*gradients, atol=0.02, rtol=0.01)


@needs_gpu
def test_pretraining_on_a_gpu_gives_a_start_for_a_cpu(sample, tiny_bert, tmp_path):
    options = ["--lang", "zh", "--teacher", tiny_bert, "--gpu-id", 0]
    arguments = ["pretrain", sample / "train.jsonl", *options, "-o", tmp_path / "pretrained"]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    spacy.require_cpu()
    config = configure(None, "zh", str(tmp_path / "pretrained"), settings_for("fast", sample, None))
    run_training(config, tmp_path)
    assert f_score(tmp_path, -1, sample) > 0.4


@needs_gpu
def test_a_spacy_tok2vec_learns_on_a_gpu(sample, tmp_path):
    config = configure("fast", "zh", None, settings_for("fast", sample, None))
    sizes = {"width": 32, "depth": 1, "embed_size": 2000, "window_size": 1, "maxout_pieces": 2}
    features = {"subword_features": False, "pretrained_vectors": False}
    embedder = {"@architectures": "spacy.HashEmbedCNN.v2", **sizes, **features}
    config["components"]["clinical_ner"]["model"]["embedder"] = embedder
    run_training(config, tmp_path, gpu_id=0)
    assert f_score(tmp_path, 0, sample) > 0.3


@pytest.mark.parametrize("preset", sorted({*preset_paths()} - {"transformer"}))
def test_the_network_keeps_to_its_device(preset, sample, monkeypatch, request):
    """The meta device refuses a stray CPU tensor, and any attempt to read a value back."""
    settings = settings_for(preset, sample, request) | {"nlp.lang": "zh"}
    if preset == "parallel-attention":
        settings["settings.second_cell"] = "lstm"  # The SRU's recurrence is read back by design.
    network = network_of(init_nlp(load_preset(preset, settings))).to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    emissions = network(*network.featurize(tokenize(["头痛三天", "无发热"], network.rules)))
    assert emissions.is_meta and len(emissions) == 7


def test_a_model_that_opens_in_another_thread_has_the_ops_of_add_pipe():
    """Thinc's ops belong to a thread, and they decide the device."""

    class OtherOps(NumpyOps):
        name = "tests_other"

    registry.ops.register("TestsOtherOps", func=OtherOps)
    with use_ops("tests_other"):
        component = spacy.blank("es").add_pipe("clinical_ner")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: component.trainable.model.ops.name).result() == "tests_other"


def test_cupy_without_its_libraries_is_not_called_missing(monkeypatch):
    def fail(name):
        raise ImportError("libcublas.so.13: cannot open shared object file")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(spacy, "require_gpu", lambda _: int("CuPy is not installed"))
    monkeypatch.setattr(devices, "import_module", fail)
    for installed, message in (
        (None, "install the extra"),
        (True, "is installed, but .*libcublas"),
    ):
        monkeypatch.setattr(devices, "find_spec", lambda _, found=installed: found)
        with pytest.raises(InputError, match=message):
            devices.use_device(0)
