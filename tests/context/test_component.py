"""``clinical_context`` on Docs, and the attributes that it learns."""

import json
import pickle
import random

import pytest
import spacy
import torch
from spacy.tokens import Doc, DocBin
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.context.reader import ContextReader
from spacy_clinical_ner.context.storage import dump_reader, load_reader
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record

TEXT = "否认高血压。其母患糖尿病。"
NEGATED = {"assertion": "negated", "experiencer": "patient"}
FAMILY = {"assertion": "present", "experiencer": "family"}


def ruled(lang="zh", **config):
    nlp = spacy.blank(lang)
    patterns = [{"label": "DIS", "pattern": word} for word in ("高血压", "糖尿病", "tos")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("clinical_context", config=config)
    return nlp


def attributes(spans):
    return [span._.attributes for span in spans]


def test_it_reads_anyones_entities():
    nlp = ruled()
    assert attributes(nlp(TEXT).ents) == [NEGATED, FAMILY]
    assert [attributes(doc.ents) for doc in nlp.pipe(["", TEXT])] == [[], [NEGATED, FAMILY]]
    assert attributes(ruled("fr")("sans tos").ents) == [{}]


def test_attributes_that_were_there_stay():
    nlp = ruled()
    doc = nlp(TEXT, disable=["clinical_context"])
    doc.ents[0]._.attributes = {"side": "left"}
    assert attributes(nlp.get_pipe("clinical_context")(doc).ents)[0] == NEGATED | {"side": "left"}


def test_attributes_survive_all_that_confidences_do():
    nlp = spacy.blank("zh")
    nlp.add_pipe("clinical_ner")
    nlp.add_pipe("clinical_context")
    doc, wanted = nlp(TEXT), [NEGATED, FAMILY]
    [stored] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert attributes(stored.spans["clinical_ner"]) == attributes(stored.ents) == wanted
    assert attributes(Doc.from_docs([doc, nlp(TEXT)]).ents) == wanted * 2
    assert attributes(doc[6:].as_doc(copy_user_data=True).ents) == wanted[1:]
    as_json = json.loads(json.dumps(doc.to_json(underscore=["attributes"])))
    assert attributes(Doc(nlp.vocab).from_json(as_json).ents) == wanted
    assert attributes(pickle.loads(pickle.dumps(nlp))(TEXT).ents) == wanted
    assert [attributes(d.ents) for d in nlp.pipe([TEXT] * 2, n_process=2)] == [wanted] * 2
    doc.spans["clinical_ner"] = [doc.spans["clinical_ner"][1]]
    assert attributes(doc.spans["clinical_ner"]) == wanted[1:]


def test_a_saved_pipeline_holds_the_users_cues(tmp_path):
    cues = tmp_path / "cues.toml"
    cues.write_text('[negated]\nbefore = ["ngt"]', "utf-8-sig")
    ruled("es", cues=str(cues)).to_disk(tmp_path / "saved")
    cues.unlink()
    assert attributes(spacy.load(tmp_path / "saved")("ngt tos").ents) == [NEGATED]
    with pytest.raises(InputError, match="Cannot read the cues"):
        ruled("es", cues=str(cues))("tos")


def sided(count, score=None, name="Side"):
    rng, notes = random.Random(0), []
    for number in range(count):
        word, finding = rng.choice(["izquierdo", "derecho", "leve"]), rng.choice(["dolor", "edema"])
        side = {} if word == "leve" else {name: word[0].upper()}
        entity = Entity(9, 14, "DIS", score, side)
        notes.append(
            Record(number, f"Presenta {finding} {word} desde hace {number} días.", [entity])
        )
    return notes


def read(reader, text, label="DIS"):
    return reader.read([text], [[(4, 9, label)]])[0]


def test_an_attribute_is_learnt_for_its_labels_and_stands_beside_the_cues():
    reader = ContextReader("es").with_learnt(sided(40))
    assert read(reader, "Sin dolor derecho.") == NEGATED | {"Side": "D"}
    assert read(reader, "Sin dolor leve.") == read(reader, "Sin dolor derecho.", "DRUG") == NEGATED


def test_a_learnt_attribute_replaces_one_of_its_name_in_any_case():
    reader = ContextReader("es").with_learnt(sided(40)).with_learnt(sided(40, name="ASSERTION"))
    assert read(reader, "Sin dolor derecho.") == {
        "experiencer": "patient",
        "Side": "D",
        "ASSERTION": "D",
    }


def test_what_was_learnt_is_saved_whole_in_about_a_byte_a_number():
    reader = ContextReader("es").with_learnt(sided(40))
    fields, weights = dump_reader(reader)
    [(model, _)], [(loaded, _)] = reader.learnt, load_reader(fields, weights, None).learnt
    assert torch.equal(loaded.evidence.table, model.evidence.table)
    assert len(weights) < 2.5 * model.evidence.table.numel()


def test_guesses_and_free_text_are_not_learnt(caplog):
    assert ContextReader("es").with_learnt(sided(40, score=0.9)).learnt == []
    notes = [
        Record(n, "tos", [Entity(0, 3, "X", None, {"remark": f"r{n // 2}"})]) for n in range(200)
    ]
    assert ContextReader("es").with_learnt(notes).learnt == []
    assert "remark is not learnt" in caplog.text


def test_a_few_affirmed_notes_do_not_unteach_negation():
    entity = Entity(4, 9, "DIS", None, {"assertion": "present"})
    reader = ContextReader("es").with_learnt([Record(n, "Con dolor.", [entity]) for n in range(5)])
    assert read(reader, "Sin dolor.")["assertion"] == "negated"


def test_train_learns_evaluate_scores_and_a_fine_tuning_keeps_them(tmp_path, monkeypatch):
    from spacy_clinical_ner.corpus.writing import write_notes

    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output

    monkeypatch.chdir(tmp_path)
    write_notes(sided(40), tmp_path / "sided.jsonl")
    write_notes(sided(40, score=0.9), tmp_path / "guessed.jsonl")
    run("train sided.jsonl --lang es -o first --settings.width 32 --training.max_steps 60")
    run("train guessed.jsonl --lang es -o second --from first --training.max_steps 10")
    assert spacy.load("second/model-best").pipe_names == ["clinical_ner", "clinical_context"]
    run("evaluate second sided.jsonl --json scores.json")
    scores = json.loads((tmp_path / "scores.json").read_bytes())["attributes"]
    assert {value: row["f"] for value, row in scores["Side"].items()} == {"D": 1.0, "I": 1.0}
    run("evaluate second guessed.jsonl --json scores.json")
    assert json.loads((tmp_path / "scores.json").read_bytes())["attributes"] == {}
