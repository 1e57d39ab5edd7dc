import copy
from importlib.metadata import distribution
from itertools import product

import pytest
import spacy
import torch
from spacy.training import Example
from spacy.util import load_model_from_config, registry
from thinc.api import Adam, fix_random_seed

from spacy_clinical_ner.architectures.bridge import shim_of
from spacy_clinical_ner.architectures.presets import load_preset, preset_paths
from spacy_clinical_ner.architectures.tagger import Notes, tok2vec_of
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.learning.tagging import Scores, TaggingLoss
from spacy_clinical_ner.text.tokens import tokenize

TEXT = "Sin fiebre. Presenta carcinoma ductal de mama, sin metástasis. "
ENTITIES = [(21, 37, "TUMOUR"), (51, 61, "TUMOUR")]
FIRST_PAPER = [
    {"idcnn_repeats": repeats, "lstm_depth": depth, "gate": gate, "attention_heads": heads}
    for (repeats, depth), (gate, heads) in product(
        [(0, 1), (2, 0), (2, 1)], [(None, 0), (None, 4), ("joint", 0), ("conventional", 0)]
    )
]
SECOND_PAPER = [
    *({"first_cell": cell, "second_cell": None} for cell in ("gru", "lstm", "sru")),
    {"second_cell": "lstm"},
    {"cnn_sizes": []},
    {"head": "crf"},
]
MODELS = [
    *((name, {}) for name in preset_paths() if name != "transformer"),
    *(("idcnn-bilstm-highway", settings) for settings in FIRST_PAPER),
    *(("parallel-attention", settings) for settings in SECOND_PAPER),
]
CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "width": 24,
    "depth": 1,
    "embed_size": 200,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": True,
    "pretrained_vectors": False,
}


def fit(nlp, steps=40):
    fix_random_seed(0)
    examples = [Example.from_dict(nlp.make_doc(TEXT), {"entities": ENTITIES})] * 2
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.005)
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)
    return optimizer


def build(preset, settings=None, change=None):
    overrides = {f"settings.{key}": value for key, value in (settings or {}).items()}
    config = load_preset(preset, {"nlp.lang": "es", **overrides})
    config["initialize"] = {"components": {"clinical_ner": {"start": False}}}
    if change:
        change(config)
    return load_model_from_config(config, auto_fill=True)


def found(doc):
    return [(span.start_char, span.end_char, span.label_) for span in doc.ents]


@pytest.mark.parametrize(("preset", "settings"), MODELS, ids=str)
def test_every_model_learns_reloads_and_ignores_its_batch(preset, settings):
    nlp = build(preset, settings)
    fit(nlp)
    assert found(nlp(TEXT)) == ENTITIES
    reloaded = build(preset, settings).from_bytes(nlp.to_bytes())
    assert [e._.confidence for e in reloaded(TEXT).ents] == [e._.confidence for e in nlp(TEXT).ents]

    network = shim_of(nlp.get_pipe("clinical_ner").model).module
    texts = ["carcinoma", TEXT * 30, "", TEXT]

    def emissions(*texts):
        return network(*network.featurize(tokenize(texts, network.rules)))

    alone, together = [emissions(text) for text in texts if text], emissions(*texts)
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=1e-4)


def test_the_first_papers_models_all_differ():
    pipelines = [build("idcnn-bilstm-highway", settings) for settings in FIRST_PAPER]
    sizes = set()
    for nlp in pipelines:
        fit(nlp, steps=0)
        network = shim_of(nlp.get_pipe("clinical_ner").model).module
        sizes.add(sum(parameter.numel() for parameter in network.parameters()))
    assert len(sizes) == 12


def test_every_entry_point_resolves_under_its_name():
    groups = (
        "architectures",
        "tokenizers",
        "readers",
        "scorers",
        "callbacks",
        "loggers",
        "schedules",
    )
    names = set()
    for entry in distribution("spacy-clinical-ner").entry_points:
        function, group = entry.load(), entry.group.partition("_")[2]
        if group in groups:
            assert getattr(registry, group).get(entry.name) is function
            names.add(entry.name)
    registered = {name for group in groups for name in getattr(registry, group).get_all()}
    assert names == {name for name in registered if name.startswith("spacy_clinical_ner.")}


def test_dropout_reaches_torch():
    nlp = build("fast", change=lambda config: embedder(config).update(feature_dropout=0.0))
    fit(nlp, steps=5)
    example = Example.from_dict(nlp.make_doc(TEXT), {"entities": ENTITIES})

    def losses(drop):
        return {nlp.update([example], drop=drop, sgd=False)["clinical_ner"] for _ in range(3)}

    assert (len(losses(0.0)), len(losses(0.5))) == (1, 3)


def test_the_adversarial_pass_sees_a_higher_loss_and_adds_its_gradient(monkeypatch):
    losses, loss = [], TaggingLoss.__call__

    def record(*arguments):
        losses.append((result := loss(*arguments))[0])
        return result

    nlp = build("fast", change=lambda config: embedder(config).update(feature_dropout=0.0))
    fit(nlp, steps=3)
    monkeypatch.setattr(TaggingLoss, "__call__", record)
    model, gradients = nlp.get_pipe("clinical_ner").model, []
    for model.attrs["adversarial"] in (0.0, 0.15):
        shim_of(model).module.zero_grad()
        nlp.update([Example.from_dict(nlp.make_doc(TEXT), {"entities": ENTITIES})], sgd=False)
        gradients.append(shim_of(model).module.embedder.table.grad.to_dense().norm())
    plain, first, moved = losses
    assert plain == first < moved / 1.2 and gradients[1] > 2 * gradients[0]


def test_the_tagger_keeps_thincs_contract():
    """Its output is scores, and its callback takes their gradient."""
    nlp = build("fast")
    fit(nlp, steps=0)
    model = nlp.get_pipe("clinical_ner").model
    notes = Notes(tokenize([TEXT], shim_of(model).module.rules), [])
    before = model.predict(notes).emissions.float().mean()
    scores, backprop = model.begin_update(notes)
    backprop(
        Scores(torch.ones_like(scores.emissions), [*map(torch.zeros_like, scores.transitions)])
    )
    model.finish_update(Adam(0.01))
    assert model.predict(notes).emissions.float().mean() < before - 0.1


def test_averages_reach_torch_and_leave_again():
    nlp = build("fast")
    optimizer = fit(nlp, steps=90)
    head = shim_of(nlp.get_pipe("clinical_ner").model).module.heads[0]
    current = head.output.weight.clone()
    with nlp.use_params(optimizer.averages):
        assert not torch.equal(head.output.weight, current)
        averaged, saved = [e._.confidence for e in nlp(TEXT).ents], nlp.to_bytes()
    assert torch.equal(head.output.weight, current)
    assert [e._.confidence for e in build("fast").from_bytes(saved)(TEXT).ents] == averaged
    assert len(saved) < len(nlp.to_bytes())


def embedder(config):
    return config["components"]["clinical_ner"]["model"]["embedder"]


def use_tok2vec(config):
    config["components"]["clinical_ner"]["model"]["embedder"] = copy.deepcopy(CNN)


def use_listener(config):
    config["nlp"]["pipeline"] = ["tok2vec", "clinical_ner"]
    config["components"]["tok2vec"] = {"factory": "tok2vec", "model": copy.deepcopy(CNN)}
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 24, "upstream": "*"}
    config["components"]["clinical_ner"]["model"]["embedder"] = listener


@pytest.mark.parametrize("change", [use_tok2vec, use_listener])
def test_a_spacy_tok2vec_is_trained_as_the_embedder(change, tmp_path):
    def tok2vec_bytes(nlp):
        model = nlp.pipeline[0][1].model
        return (model if change is use_listener else tok2vec_of(model)).to_bytes()

    untrained, nlp = build("fast", change=change), build("fast", change=change)
    fit(untrained, steps=0)
    fit(nlp)
    nlp.to_disk(tmp_path)
    assert tok2vec_bytes(nlp) != tok2vec_bytes(untrained)
    assert [found(doc) for doc in spacy.load(tmp_path).pipe(["", TEXT, " "])] == [[], ENTITIES, []]


def test_a_listener_without_its_upstream_fails():
    nlp = build("fast", change=use_listener)
    fit(nlp, steps=1)
    with nlp.select_pipes(disable="tok2vec"), pytest.raises(InputError, match="has not run"):
        nlp(TEXT)


def test_our_layers_work_under_spacys_ner(tmp_path):
    model = load_preset("idcnn-bilstm-highway").interpolate()["components"]["clinical_ner"]["model"]
    tok2vec = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": model["embedder"],
        "encode": model["encoder"],
    }
    nlp = spacy.blank("es")
    nlp.add_pipe("ner", config={"model": {"tok2vec": tok2vec}})
    fit(nlp)
    nlp.to_disk(tmp_path)
    assert found(spacy.load(tmp_path)(TEXT)) == ENTITIES
