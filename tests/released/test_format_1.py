"""What users stored with the first release opens whole, and gives what it gave."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_clinical_ner.corpus.reading import read_notes

FOLDER = Path(__file__).parent / "format-1"
TEXTS = json.loads((FOLDER / "texts.json").read_bytes())
LINES = map(json.loads, (FOLDER / "expected.jsonl").read_bytes().splitlines())
EXPECTED = {line["model"]: line["entities"] for line in LINES}
TRANSFORMERS = ("bert", "sentencepiece")


def assert_same(docs, expected, tolerance=3e-3):
    """The release summed in float32, and near certainty its rounding shows in the third digit."""
    for doc, entities in zip(docs, expected, strict=True):
        spans = doc.spans.get("clinical_ner", doc.ents)
        assert [[s.start_char, s.end_char, s.label_] for s in spans] == [e[:3] for e in entities]
        if "clinical_ner" in doc.spans:
            scores = [span._.confidence for span in spans]
            assert scores == pytest.approx([entity[3] for entity in entities], abs=tolerance)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_gives_what_it_gave_and_again_after_saving(name, tmp_path):
    if name in TRANSFORMERS:
        pytest.importorskip("spacy_transformers")
    nlp = spacy.load(FOLDER / name)
    nlp.to_disk(tmp_path)
    # A transformer runs in bfloat16 on some processors only.
    tolerance = 0.02 if name in TRANSFORMERS else 3e-3
    for pipeline in (nlp, spacy.load(tmp_path)):
        assert_same(pipeline.pipe(TEXTS[nlp.lang]), EXPECTED[name], tolerance)


@pytest.mark.parametrize(
    ("name", "lang"), [("traditional", "zh"), ("highway", "zh"), ("ensemble", "es")]
)
def test_a_component_opens_by_its_path(name, lang):
    nlp = spacy.blank(
        lang, config={"nlp": {"tokenizer": {"@tokenizers": "spacy_clinical_ner.Tokenizer.v1"}}}
    )
    nlp.add_pipe("clinical_ner", config={"path": str(FOLDER / name)})
    assert_same(nlp.pipe(TEXTS[lang]), EXPECTED[name])


def test_our_layers_under_spacys_ner_give_the_same_vectors():
    nlp = spacy.load(FOLDER / "under-ner")
    tok2vec = nlp.get_pipe("ner").model.get_ref("tok2vec")
    expected = json.loads((FOLDER / "under-ner-vectors.json").read_bytes())
    for number, column in zip((4, 7), expected, strict=True):
        vectors = tok2vec.predict([nlp.make_doc(TEXTS["zh"][number])])
        assert vectors[:, 0].tolist() == pytest.approx(column, abs=1e-3)


def test_stored_annotations_open_whole(sample):
    expected = EXPECTED["traditional"][:4]
    vocab = spacy.load(FOLDER / "traditional").vocab
    assert_same(DocBin().from_disk(FOLDER / "predicted.spacy").get_docs(vocab), expected)
    for name in ("annotated.jsonl", "predicted.spacy"):
        found = [
            sorted(entity.key for entity in note.entities) for note in read_notes(FOLDER / name)
        ]
        assert found == [sorted(tuple(entity[:3]) for entity in note) for note in expected]
    assert read_notes(FOLDER / "gold.spacy") == read_notes(sample.parent / "sample-es/dev.jsonl")
