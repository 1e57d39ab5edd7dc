import tempfile
from pathlib import Path

import pytest
import spacy
from hypothesis import assume, given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.formats.annotations.jsonl import record_to_json

CODES = ["8140/3/H", "UMLS:C0004057", "code:1", "aspirin", "胃1", "D1|D2", "a:"]
DETAILS = st.tuples(
    st.none() | st.floats(0, 1),
    st.dictionaries(st.sampled_from(["Negated", "程度"]), st.sampled_from(["true", "false", "重"])),
    st.none() | st.sampled_from(CODES),
)


@st.composite
def notes(draw):
    text = draw(st.text('ab1胃癌😷\u0301\ufeff \t\r\n\u2028\u3000."\\', max_size=20))
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted).map(tuple)
    entities = {
        (start, end, draw(st.sampled_from(["A", "疾病"]))): draw(DETAILS)
        for start, end in draw(st.lists(spans, max_size=4))
        if text[start:end].strip()
    }
    unusable = draw(st.lists(st.just(Unusable(-1, 99, "A", "impossible offsets")), max_size=1))
    names = st.sampled_from(
        ["patient", "id", "text", "label", "spans", "looked_for", "meta", "unknown", "data"]
    )
    meta = draw(st.dictionaries(names, st.sampled_from([1, "p", None, [], {"a": [1]}]), max_size=2))
    return Record(
        "n",
        text,
        [Entity(*key, *entities[key]) for key in sorted(entities)],
        unusable,
        draw(st.lists(spans, max_size=2)),
        meta,
        looked_for=draw(st.sampled_from([None, frozenset(["A", "疾病", "B"])])),
    )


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
    entities = [Entity(*entity.key) for entity in record.entities]
    expected = Record(record.id, record.text, entities, meta=record.meta)
    assert round_trip([record], "doccano") == [expected]


@given(notes())
def test_brat_keeps_entities_and_their_details_but_for_line_breaks_at_their_edges(record):
    expected = {}
    for entity in record.entities:
        quote = record.text[entity.start : entity.end]
        start = entity.end - len(quote.lstrip("\r\n\u2028"))
        key = start, start + len(quote.strip("\r\n\u2028")), entity.label
        expected[key] = Entity(*key, None, entity.attributes, entity.code)
    assume(len(expected) == len(record.entities))
    assert round_trip([record], "brat") == [Record("n", record.text, sorted(expected.values()))]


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


def test_codes_and_scores_in_docbins_made_by_others(tmp_path):
    linked, predicted = spacy.blank("xx").pipe(["tos seca"] * 2)
    linked.ents = [linked.char_span(0, 3, "A", "R05"), linked.char_span(4, 8, "B", "NIL")]
    predicted.spans["sc"] = [predicted.char_span(4, 8, "B"), predicted.char_span(0, 3, "A", "R05")]
    predicted.spans["sc"].attrs["scores"] = [0.5, 0.75]
    DocBin(docs=[linked, predicted]).to_disk(tmp_path / "a.spacy")
    assert [record.entities for record in read_notes(tmp_path)] == [
        [Entity(0, 3, "A", code="R05"), Entity(4, 8, "B")],
        [Entity(0, 3, "A", 0.75, code="R05"), Entity(4, 8, "B", 0.5)],
    ]


def test_corrections_to_our_docbin_are_the_gold_and_the_rest_is_kept(tmp_path):
    kept = Entity(0, 3, "A", None, {"negated": "true"}, "R05")
    record = Record("n", "tos seca", [kept], meta={"ward": 1}, looked_for=frozenset("A"))
    write_notes([record], tmp_path / "a.spacy", lang="es")
    [doc] = DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("xx").vocab)
    assert doc.ents[0].kb_id_ == doc.spans["clinical_ner"][0].kb_id_ == "R05"
    doc.spans["clinical_ner"].append(doc.char_span(4, 8, "A"))
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    record.entities.append(Entity(4, 8, "A"))
    assert read_notes(tmp_path) == [record]


@pytest.mark.parametrize(("name", "details"), [("doccano", 3), ("brat", 2)])
def test_a_writer_counts_what_it_cannot_keep(caplog, name, details):
    entity = Entity(0, 3, "A", 0.5, {"who": "a relative", "negated": "true"}, "R 05")
    round_trip([Record("n", "tos", [entity], looked_for=frozenset("A"))], name)
    counts = {line.split()[0]: line.split(": ")[1].split()[0] for line in caplog.messages}
    assert counts == {"Lists": "1", "Scores,": "1", "Attributes": str(details)}


@pytest.mark.parametrize(
    ("name", "codes", "attributes"),
    [("cantemist/test-set/cantemist-norm", 3633, 0), ("ct-ebm-sp/dev", 0, 3425)],
)
def test_public_codes_and_attributes_survive_jsonl_and_brat(shared_data, name, codes, attributes):
    records = read_notes(shared_data / name)
    entities = [entity for record in records for entity in record.entities]
    assert sum(entity.code is not None for entity in entities) == codes
    assert sum(len(entity.attributes) for entity in entities) == attributes
    again = round_trip(round_trip(records, "jsonl"), "brat")
    assert [record.entities for record in again] == [record.entities for record in records]
