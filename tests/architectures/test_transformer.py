"""The transformer preset, with a tiny BERT that the tests build."""

import shutil

import pytest
import spacy
import torch
from spacy.training.initialize import init_nlp
from typer.testing import CliRunner

from spacy_clinical_ner.architectures.presets import load_preset
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core import extras
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.layers.embedder import as_tensors
from spacy_clinical_ner.pipeline.loading import find_entities
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize
from spacy_clinical_ner.text.wordpieces import split_wordpieces
from spacy_clinical_ner.training.readers import configured_corpus


def embedder_of(nlp):
    return nlp.get_pipe("clinical_ner").model.shims[0].module.embedder.parts[0]


@pytest.fixture(scope="module")
def trained(tiny_bert, sample, tmp_path_factory):
    """Loaded after the encoder's folder is gone."""
    output = tmp_path_factory.mktemp("transformer")
    encoder = shutil.copytree(tiny_bert, output / "encoder")
    options = ["--lang", "zh", "-o", output, "--transformer", encoder, "--training.max_steps", 90]
    arguments = map(str, ["train", sample / "train.jsonl", *options])
    result = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert "Training will take about" in result.output
    shutil.rmtree(encoder)
    return spacy.load(output / "model-best")


def initialized(sample, tiny_bert, change=lambda config: None):
    data = {"paths.train": str(sample / "dev.jsonl"), "settings.transformer": str(tiny_bert)}
    config = load_preset("transformer", data)
    change(config)
    return init_nlp(config)


def train_briefly(nlp):
    examples = list(configured_corpus(nlp, "train")(nlp))
    nlp.update(examples, sgd=spacy.registry.optimizers.get("Adam.v1")(0.01, L2=0.0))


def test_it_trains_reloads_offline_and_leaves_nothing_on_the_doc(trained, sample):
    notes = read_notes(sample / "test.jsonl")
    found = list(find_entities(trained, [note.text for note in notes]))
    assert strict_scores(zip(notes, found, strict=True))["ents_f"] > 0.4
    alone = [next(find_entities(trained, [note.text])) for note in notes]
    assert [[e.key for e in note] for note in alone] == [[e.key for e in note] for note in found]
    assert all(
        key[1].startswith(("confidence", "attributes")) for key in trained(notes[0].text).user_data
    )


def test_every_token_gets_a_vector(trained):
    embedder = embedder_of(trained)
    tokens = tokenize(["CT 123\ufffd😀胃" * 200], embedder.rules)
    vectors = embedder(*as_tensors(embedder.featurize(tokens), torch.device("cpu")))[:, 0]
    assert len(vectors) == 1600 and vectors.isfinite().all()


def test_wordpieces_are_cut_as_the_tokenizer_cuts_a_whole_text():
    tokenizers = pytest.importorskip("tokenizers")
    pieces = ["<unk>", "▁", "患者", "患", "者", "确", "▁3", "3", ",5", ",", "5", "▁cm"]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 0))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    text, rules = "患者确 3,5 cm", TextRules.for_language("zh")
    found = split_wordpieces(tokenize([text], rules), rules, tokenizer, 0)
    assert [pieces[i] for i in found.ids] == ["▁", "患者", "确", "▁3", ",5", "▁cm"]
    assert found.ids.tolist() == tokenizer.encode(text).ids
    assert [*zip(found.firsts, found.lasts, strict=True)] == [
        (0, 1),
        (0, 2),
        (2, 3),
        (3, 4),
        (4, 6),
        (6, 8),
    ]


def test_the_encoder_learns_at_its_share_of_the_rate(sample, tiny_bert):
    nlp = initialized(sample, tiny_bert)
    embedder = embedder_of(nlp)
    weights = embedder.encoder.encoder.layer[0].output.dense.weight, embedder.project.weight
    before = [weight.detach().clone() for weight in weights]
    train_briefly(nlp)
    # Adam's first step is as long as the rate.
    steps = [(new - old).abs().max().item() for new, old in zip(weights, before, strict=True)]
    assert steps == pytest.approx([0.0003, 0.01], rel=0.02)


def test_a_papers_encoder_sits_on_top_by_config(sample, tiny_bert):
    def change(config):
        paper = load_preset("parallel-attention", {"settings.width": 192}).interpolate()
        model = config["components"]["clinical_ner"]["model"]
        model["encoder"] = paper["components"]["clinical_ner"]["model"]["encoder"]

    nlp = initialized(sample, tiny_bert, change)
    gate = nlp.get_pipe("clinical_ner").model.shims[0].module.encoders[0].gate.weight
    before = gate.detach().clone()
    train_briefly(nlp)
    assert not torch.equal(gate, before)


def test_it_listens_to_a_shared_transformer_component(sample, tiny_bert):
    def change(config):
        config["nlp"]["pipeline"] = ["transformer", "clinical_ner"]
        shared = {"factory": "transformer", "model": {"name": str(tiny_bert)}}
        config["components"]["transformer"] = shared
        config["components"]["clinical_ner"]["model"]["embedder"] = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }

    nlp = initialized(sample, tiny_bert, change)
    weight = nlp.get_pipe("transformer").model.transformer.encoder.layer[0].output.dense.weight
    before = weight.detach().clone()
    for _ in range(2):  # nlp.update steps the upstream before its listener has backpropagated.
        train_briefly(nlp)
    assert not torch.equal(weight, before)
    assert ["clinical_ner" in doc.spans for doc in nlp.pipe(["", "头痛"])] == [True, True]
    with nlp.select_pipes(disable="transformer"), pytest.raises(InputError, match="has not run"):
        nlp("头痛")


def test_without_the_extra_it_says_what_to_install(sample, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[transformers\]"):
        initialized(sample, "any")
