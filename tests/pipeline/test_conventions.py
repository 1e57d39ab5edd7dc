"""What users of spaCy expect of any component."""

import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.cli._util import app as spacy_app
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import SGD, Adam
from typer.testing import CliRunner

from spacy_clinical_ner.architectures.presets import load_preset, preset_paths
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.pipeline.loading import find_entities, load_pipeline

TEXT = "患者因高血压入院，口服阿司匹林，伴头痛。"
CUSTOM = """
from spacy.language import Language

@Language.component("tests_nothing")
def nothing(doc):
    return doc
"""


@pytest.fixture(scope="module")
def nlp(model_path):
    return spacy.load(model_path)


def found(spans):
    return [(span.text, span.label_, span._.confidence) for span in spans]


def run_spacy(*arguments):
    result = CliRunner().invoke(spacy_app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("preset", sorted({*preset_paths()} - {"transformer"}))
def test_debug_config_accepts_the_presets(preset):
    assert "Config is valid" in run_spacy("debug", "config", preset_paths()[preset])


def test_debug_data_accepts_a_preset(sample):
    data = "--paths.train", sample / "train.jsonl", "--paths.dev", sample / "dev.jsonl"
    command = ["debug", "data", str(preset_paths()["fast"]), *map(str, data)]
    output = CliRunner().invoke(spacy_app, command, catch_exceptions=False).output
    assert "Corpus is loadable" in output and "Summary" in output


@pytest.mark.parametrize("settings", [{}, {"path": "zh"}])
@pytest.mark.parametrize("from_preset", [False, True])
def test_assemble_gives_what_add_pipe_gives(settings, from_preset, tmp_path):
    added = spacy.blank("zh")
    added.add_pipe("clinical_ner", config=settings)
    config = added.config
    if from_preset:
        config = load_preset("fast")
        config["components"]["clinical_ner"].update(settings, model=None)
    config.to_disk(tmp_path / "config.cfg")
    run_spacy("assemble", tmp_path / "config.cfg", tmp_path / "assembled")
    assert found(spacy.load(tmp_path / "assembled")(TEXT).ents) == found(added(TEXT).ents) != []


def test_nothing_is_registered_until_the_component_is_made():
    script = "import spacy; spacy.blank('en')\n"
    script += "spacy.tokens.Span.set_extension('confidence', default=7)\n"
    script += f"nlp = spacy.blank('zh'); nlp.add_pipe('clinical_ner'); doc = nlp({TEXT!a})\n"
    script += "assert {span._.confidence for span in doc.ents} == {7}"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_confidences_survive_what_spacy_does_to_docs(nlp):
    doc, other = nlp(TEXT), nlp("无发热。")
    expected = found(doc.ents)
    assert expected and all(score for *_, score in expected)
    doc.spans["clinical_ner"] = list(doc.ents)
    assert found(doc.spans["clinical_ner"]) == expected
    assert found(Doc.from_docs([other, doc]).ents) == found(other.ents) + expected
    assert found(doc[2:].as_doc(copy_user_data=True).ents) == expected
    exported = doc.to_json(underscore=["confidence"])
    assert found(Doc(nlp.vocab).from_json(exported).ents) == expected


def test_entities_are_right_after_a_later_component_merges_tokens(model_path, nlp, sample):
    merging = spacy.load(model_path)
    merging.add_pipe("merge_entities")
    texts = [note.text for note in read_notes(sample / "test.jsonl")]
    assert list(find_entities(merging, texts)) == list(find_entities(nlp, texts))


def test_a_rulers_id_is_the_code(model_path):
    nlp = spacy.load(model_path)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "RULE", "pattern": "阿司匹林", "id": "B01AC06"}])
    [entities] = find_entities(nlp, [TEXT])
    assert [(e.label, e.code, e.score) for e in entities if e.code] == [("RULE", "B01AC06", None)]


def test_evaluate_runs_the_users_code(model_path, sample, tmp_path):
    model = shutil.copytree(model_path, tmp_path / "model")
    config = spacy.util.load_config(model / "config.cfg")
    config["nlp"]["pipeline"].append("nothing")
    config["components"]["nothing"] = {"factory": "tests_nothing"}
    config.to_disk(model / "config.cfg")
    (tmp_path / "code.py").write_text(CUSTOM, "utf-8")
    command = ["evaluate", str(model), str(sample / "test.jsonl")]
    with pytest.raises(InputError, match="--code"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    result = CliRunner().invoke(app, [*command, "--code", str(tmp_path / "code.py")])
    assert result.exit_code == 0 and "Strict" in result.output


def test_an_optimizer_that_is_not_adam_is_refused_by_name(model_path):
    nlp = spacy.load(model_path)
    example = Example.from_dict(nlp.make_doc("头痛"), {"entities": [(0, 2, "SYMPTOM")]})
    with pytest.raises(InputError, match="not by SGD"):
        nlp.update([example], sgd=SGD(0.1))


def test_hash_embed_under_spacys_ner_covers_the_training_data(sample):
    model = load_preset("fast").interpolate()["components"]["clinical_ner"]["model"]
    tok2vec = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": model["embedder"],
        "encode": model["encoder"],
    }
    nlp = spacy.blank("zh")
    ner = nlp.add_pipe("ner", config={"model": {"tok2vec": tok2vec}})
    texts = [note.text for note in read_notes(sample / "train.jsonl")]
    examples = [
        Example.from_dict(nlp.make_doc(text), {"entities": [(0, 1, "X")]}) for text in texts
    ]
    nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 30):
        nlp.update(batch, sgd=Adam())
    [shim] = [node.shims[0] for node in ner.model.walk() if node.name == "hash_embed"]
    assert shim.rules.by_character and len(shim.module.buckets) > 3000


def test_a_model_folder_with_a_bundled_models_name_is_not_passed_over(
    model_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zh").mkdir()
    assert "disease" in load_pipeline("zh").pipe_labels["clinical_ner"]
    shutil.copytree(model_path, tmp_path / "zh" / "model-best")
    with pytest.raises(InputError, match=r"both a bundled model and .*\./zh"):
        load_pipeline("zh")
    assert "DISEASE" in load_pipeline("./zh").pipe_labels["clinical_ner"]
