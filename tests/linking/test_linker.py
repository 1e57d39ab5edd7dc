"""Linking with a list alone, and with annotations."""

import json
import pickle

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.formats.term_lists import Term
from spacy_clinical_ner.linking.catalogue import TermList
from spacy_clinical_ner.linking.linker import Linker
from spacy_clinical_ner.linking.memory import Coded
from spacy_clinical_ner.pipeline.loading import add_followers, load_pipeline

TERMS = [
    Term("Adenocarcinoma", "A/3"),
    Term("Adenocarcinoma metastásico", "A/6"),
    Term("Carcinoma ductal infiltrante", "D/3"),
    Term("Melanoma", "M/3"),
    Term("Melanoma metastásico", "M/6"),
    Term("Sarcoma", "S/3"),
    Term("Sarcoma metastásico", "S/6"),
    Term("Tumor maligno", "T/3"),
    Term("Hipertensión", "H1"),
    Term("Diabetes tipo 1", "E1"),
    Term("Diabetes tipo 2", "E2"),
    Term("Insulina", "drug", "FARMACO"),
    Term("Insulina", "test", "PRUEBA"),
]


@pytest.fixture(scope="module")
def listed():
    return Linker(TermList(TERMS, "es"))


def code(linker, text, label="X"):
    [link] = linker.link([(text, label)])
    return link.code if link and link.score >= linker.threshold else None


@pytest.mark.parametrize(
    ("mention", "wanted"),
    [
        ("ADENOCARCINOMA", "A/3"),
        ("adenocarcinomas metastasicos", "A/6"),
        ("tumores malignos", "T/3"),
        ("infiltrante carcinoma ductal", "D/3"),
        ("carcinoma ductal infiltarnte", "D/3"),
        ("adenocarcnoma", "A/3"),
        ("melanona", "M/3"),
        ("diabetes tipo 2", "E2"),
        ("diabetes de tipo 1", "E1"),
        ("diabetes", None),
        ("tumor", None),
        ("hipotensión", None),
        ("fiebre", None),
        ("?", None),
    ],
)
def test_a_list_alone(listed, mention, wanted):
    assert code(listed, mention) == wanted


def test_a_terms_label_limits_it(listed):
    assert [code(listed, "insulina", label) for label in ("farmaco", "PRUEBA", "X")] == [
        "drug",
        "test",
        None,
    ]


def test_of_one_terms_codes_the_first_is_given():
    assert code(Linker(TermList([Term("tos", "Z"), Term("tos", "A")], "es")), "tos") == "Z"


def test_chinese():
    terms = [Term("肝切除术", "1"), Term("肝病损切除术", "2"), Term("阑尾切除术", "3")]
    linker = Linker(TermList(terms, "zh"))
    assert [code(linker, text) for text in ("闌尾切除", "肝肿物切除术", "头痛")] == ["3", "2", None]


@given(st.lists(st.text(max_size=12), max_size=5))
def test_any_mention_gets_a_best_code_that_its_batch_does_not_change(listed, texts):
    mentions = [(text, "X") for text in texts]
    together = Linker(listed.listed).link(mentions)
    assert together == [listed.link([mention])[0] for mention in mentions]
    assert all(0 <= link.score <= 1 for link in together)


ANNOTATED = [
    *(
        (f"{name} {place}", f"{letter}/3")
        for name, letter in (("adenocarcinoma", "A"), ("melanoma", "M"))
        for place in ("focal", "local", "inicial")
    ),
    *(
        (f"{name} {how}", f"{letter}/6")
        for name, letter in (("adenocarcinoma", "A"), ("melanoma", "M"))
        for how in ("diseminado", "muy diseminado", "ya diseminado")
    ),
    ("quiste dermoide", "Q/0"),
] * 2


def test_training_generalises_and_keeps_codes_that_the_list_lacks():
    # Each is met in one wording only, so the word must be learnt, not a neighbour copied.
    names = [
        "linfoma",
        "blastoma",
        "timoma",
        "glioma",
        "seminoma",
        "cordoma",
        "teratoma",
        "mieloma",
    ]
    terms = [
        Term(f"{n}{word}", f"{n}/{part}")
        for n in names
        for word, part in (("", 3), (" metastásico", 6))
    ]
    annotated = ANNOTATED + [(f"{name} diseminado", f"{name}/6") for name in names] * 2
    coded = [Coded(text, "X", c, n) for n, (text, c) in enumerate(annotated)]
    linker = Linker(TermList(TERMS + terms, "es")).with_learnt(coded)
    best = [
        link[:2] for link in linker.link([("sarcoma diseminado", "X"), ("quistes dermoides", "X")])
    ]
    assert best == [("S/6", "Sarcoma metastásico"), ("Q/0", None)]
    assert code(linker, "fiebre") is None and code(linker, "hipertensión") == "H1"


def test_a_word_of_one_note_leaves_no_unit(listed):
    mentions = [Coded("melanoma Zzyzx", "X", "M/3", 0), Coded("melanoma", "X", "M/3", 1)]
    units = listed.with_learnt(mentions).memory.wordings.units.buckets
    assert set(units) == set(listed.listed.read(["melanoma"]).units.buckets)


@pytest.fixture
def terms(tmp_path):
    lines = ["term,code,label", *(",".join(part or "" for part in term) for term in TERMS)]
    (tmp_path / "terms.csv").write_text("\n".join(lines), "utf-8")
    return tmp_path / "terms.csv"


def ruled(**config):
    nlp = spacy.blank("es")
    patterns = [{"label": "X", "pattern": word} for word in ("melanomas", "fiebre")]
    patterns.append({"label": "X", "pattern": "sarcoma", "id": "own"})
    nlp.add_pipe("span_ruler", config={"spans_key": "clinical_ner", "annotate_ents": True})
    nlp.get_pipe("span_ruler").add_patterns(patterns)
    nlp.add_pipe("clinical_linker", config=config)
    return nlp


def linked(spans):
    return [(span.kb_id_, span._.term, span._.code_score) for span in spans]


def test_the_component_codes_both_kinds_of_span_and_leaves_a_rulers_id(terms):
    nlp, wanted = ruled(terms=str(terms)), [("M/3", "Melanoma", 1.0), ("", None, None)]
    doc = nlp("melanomas y fiebre")
    [stored] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert linked(doc.ents) == linked(doc.spans["clinical_ner"]) == linked(stored.ents) == wanted
    assert linked(nlp("sarcoma").ents) == wanted[1:]
    assert b"melanomas" not in pickle.dumps(nlp.get_pipe("clinical_linker"))
    assert all(span.kb_id_ for span in ruled(terms=str(terms), threshold=0)(doc.text).ents)


def test_a_saved_pipeline_holds_its_list_unless_it_is_given_another(terms, tmp_path):
    ruled(terms=str(terms)).to_disk(tmp_path / "saved")
    terms.unlink()
    assert spacy.load(tmp_path / "saved")("melanomas").ents[0].kb_id_ == "M/3"
    (tmp_path / "new.csv").write_text("code,term\nN,melanoma", "utf-8")
    config = {"components.clinical_linker.terms": str(tmp_path / "new.csv")}
    assert spacy.load(tmp_path / "saved", config=config)("melanomas").ents[0].kb_id_ == "N"


def test_a_list_for_other_labels_than_the_models_is_refused(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("term,code,label\nMelanoma,8720/3,tumour\n", "utf-8")
    with pytest.raises(InputError, match=r"limits every term.*ENFERMEDAD"):
        add_followers(load_pipeline("es"), path)
    path.write_text("term,code,label\nMelanoma,8720/3,enfermedad\n", "utf-8")
    add_followers(load_pipeline("es"), path)


def test_a_linker_without_codes_says_so():
    with pytest.raises(InputError, match="has no codes to give"):
        ruled()("melanomas")


@pytest.mark.parametrize("options", ["", "--terms terms.csv"])
def test_train_learns_codes_without_saving_a_mention(options, terms, tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output

    monkeypatch.chdir(tmp_path)
    notes = [
        Record(n, f"Con {text} hace {'tiempo ' * n}.", [Entity(4, 4 + len(text), "X", code=code)])
        for n, (text, code) in enumerate(ANNOTATED)
    ]
    write_notes(notes, tmp_path / "coded.jsonl")
    run(f"train coded.jsonl --lang es -o m --settings.width 32 --training.max_steps 80 {options}")
    terms.unlink()
    saved = b"".join(path.read_bytes() for path in tmp_path.glob("m/**/*") if path.is_file())
    assert b"dermoide" not in saved and b"diseminado" not in saved
    run("evaluate m coded.jsonl --json scores.json")
    scores = json.loads((tmp_path / "scores.json").read_bytes())["codes"]
    assert scores["accuracy"] == 1.0 and scores["end_to_end"]["f"] > 0.9
