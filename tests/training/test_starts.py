"""Which weights a new model begins with."""

import pytest
import spacy
import torch
from spacy.training import Example
from spacy.training.initialize import init_nlp

from spacy_clinical_ner.pipeline.trainable import Trainable
from spacy_clinical_ner.pretraining.beginning import model_to_pretrain
from spacy_clinical_ner.recognition.storage import BUNDLED, BUNDLED_LANGUAGES, read_files
from spacy_clinical_ner.text.tokens import tokenize
from spacy_clinical_ner.training.configuring import configure

FROM_NOTHING = "training begins from nothing"


@pytest.fixture
def begin(sample):
    def initialized(preset=None, start_from=None, **overrides):
        overrides["paths.train"] = str(sample.parent / "sample-es" / "train.jsonl")
        return init_nlp(configure(preset, "es", start_from, overrides)).get_pipe("clinical_ner")

    return initialized


def has_start(component):
    """Whether its encoder and its first rows are those of its language's start."""
    network = component.trainable.shim.module
    if not hasattr(network.embedder, "table"):
        return False
    start = Trainable.from_files(read_files(BUNDLED / component.lang), "").shim.module
    rows = network.embedder.table[: len(start.embedder.table)]
    pairs = zip(network.encoders.parameters(), start.encoders.parameters(), strict=False)
    return torch.equal(rows, start.embedder.table) and all(torch.equal(*pair) for pair in pairs)


@pytest.mark.parametrize("lang", BUNDLED_LANGUAGES)
def test_a_plain_initialize_takes_the_weights_and_none_of_the_labels(lang):
    nlp = spacy.blank(lang)
    component = nlp.add_pipe("clinical_ner")
    text = "服用 药物" if lang == "zh" else "Un farmaco"
    example = Example.from_dict(nlp.make_doc(text), {"entities": [(3, len(text), "OWN")]})
    nlp.initialize(lambda: [example])
    assert has_start(component) and component.labels == ("OWN",)
    assert len(component.trainable.state.training_notes) == 1


def test_the_default_preset_has_a_start(begin, caplog):
    component = begin()
    assert has_start(component) and FROM_NOTHING not in caplog.text
    assert "MORFOLOGIA_NEOPLASIA" not in component.labels


def test_a_wider_network_begins_as_copies_of_a_narrow_start_that_can_part():
    depth = {"components.clinical_ner.model.encoder.dilations": [1, 2, 4, 8, 1, 2]}
    networks = [
        model_to_pretrain(configure(preset, "es", None, depth)).shim.module.eval()
        for preset in ("fast", "accurate")
    ]
    vectors = []
    for network in networks:
        features, *_ = network.featurize(tokenize(["Sin fiebre ni tos."], network.rules))
        rows = network.embedder(*features).unsqueeze(0)
        vectors += network.encode(rows, torch.ones(*rows.shape[:2], 1))
    torch.testing.assert_close(vectors[1], vectors[0].repeat(1, 1, 2), atol=1e-3, rtol=1e-4)
    vectors[1].sum().backward()
    assert not torch.allclose(*networks[1].embedder.widen.weight.grad.chunk(2))


@pytest.mark.parametrize("lang", BUNDLED_LANGUAGES)
def test_accurate_has_a_start(lang, caplog):
    network = model_to_pretrain(configure("accurate", lang, None, {})).shim.module
    assert network.embedder.learnt_rows and FROM_NOTHING not in caplog.text


def test_labels_carry_over_only_when_the_model_is_named(begin):
    assert "MORFOLOGIA_NEOPLASIA" in begin(start_from="es").labels


@pytest.mark.parametrize("choice", [{"start_from": "none"}, {"preset": "parallel-attention"}])
def test_a_choice_to_begin_from_nothing_needs_no_remark(begin, choice, caplog):
    assert not has_start(begin(**choice)) and FROM_NOTHING not in caplog.text


@pytest.mark.parametrize(
    "override",
    [
        {"settings.width": 32},
        {"components.clinical_ner.model.embedder.max_rows": 500},
        {"preset": "accurate", "settings.width": 200},
        {"preset": "accurate", "components.clinical_ner.model.encoder.dilations": [1, 2]},
    ],
)
def test_a_network_that_fits_no_start_says_so(begin, override, caplog):
    assert not has_start(begin(**override)) and FROM_NOTHING in caplog.text
