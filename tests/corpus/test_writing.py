import tempfile
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.formats.annotations.jsonl import record_to_json


@st.composite
def notes(draw):
    text = draw(st.text('ab1胃癌😷\u0301\ufeff \t\r\n\u2028\u3000."\\', max_size=20))
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted).map(tuple)
    entities = {
        Entity(start, end, draw(st.sampled_from(["A", "疾病"])))
        for start, end in draw(st.lists(spans, max_size=4))
        if text[start:end].strip()
    }
    unusable = draw(st.lists(st.just(Unusable(-1, 99, "A", "impossible offsets")), max_size=1))
    names = st.sampled_from(["patient", "id", "text", "label", "spans", "meta", "unknown", "data"])
    meta = draw(st.dictionaries(names, st.sampled_from([1, "p", None, [], {"a": [1]}]), max_size=2))
    return Record("n", text, sorted(entities), unusable, draw(st.lists(spans, max_size=2)), meta)


def round_trip(records, name, lang=None):
    with tempfile.TemporaryDirectory() as folder:
        write_notes(records, Path(folder, "out"), name, lang)
        return read_notes(Path(folder, "out"), ReadOptions(empty_notes="keep"))


@pytest.mark.parametrize(("name", "lang"), [("jsonl", None), ("spacy", "zh"), ("spacy", "es")])
@given(records=st.lists(notes(), min_size=1, max_size=3))
def test_jsonl_and_docbin_lose_nothing(name, lang, records):
    assert round_trip(records, name, lang) == records


@given(notes())
def test_doccano_keeps_text_entities_and_meta(record):
    expected = Record(record.id, record.text, record.entities, meta=record.meta)
    assert round_trip([record], "doccano") == [expected]


@given(notes())
def test_brat_keeps_text_and_entities_but_for_line_breaks_at_their_edges(record):
    expected = set()
    for start, end, label in (entity.key for entity in record.entities):
        quote = record.text[start:end]
        start = end - len(quote.lstrip("\r\n\u2028"))
        expected.add(Entity(start, start + len(quote.strip("\r\n\u2028")), label))
    assert round_trip([record], "brat") == [Record("n", record.text, sorted(expected))]


def test_brat_file_names_are_safe_and_distinct(tmp_path):
    ids = ["../up", "a", "A", "a", "con", "", ".hidden", "v1.2", "v1.3", "长" * 300]
    records = [Record(name, f"nota {n}", [Entity(0, 4, "A")]) for n, name in enumerate(ids)]
    write_notes(records, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(note.text for note in read_notes(tmp_path / "out")) == [r.text for r in records]


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="no space"):
        write_notes([Record(1, "tos", [Entity(0, 3, "A B")])], tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_only_predictions_are_quoted():
    line = record_to_json(Record(1, "tos seca", [Entity(0, 3, "A", 0.5), Entity(4, 8, "A")]))
    assert line["entities"] == [
        {"start": 0, "end": 3, "label": "A", "text": "tos", "score": 0.5},
        {"start": 4, "end": 8, "label": "A"},
    ]


def test_docbins_made_by_others(tmp_path, quotes):
    nlp = spacy.blank("xx")
    with_ents, with_spans, untouched = nlp.pipe(["tos seca"] * 3)
    with_ents.ents = [with_ents.char_span(0, 3, "A")]
    with_spans.spans["sc"] = [with_spans.char_span(0, 8, "A"), with_spans.char_span(4, 8, "B")]
    DocBin(docs=[with_ents, with_spans, untouched]).to_disk(tmp_path / "a.spacy")
    assert quotes(read_notes(tmp_path)) == [[("tos", "A")], [("tos seca", "A"), ("seca", "B")]]
