import csv
import json
import sqlite3
from datetime import date

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.formats.outputs.output_format import OutputFormat

CODED = Entity(0, 3, "A", 1e-7, {"assertion": "negated"}, "R05")
NOTES = [
    Record(10**30, 'tos "seca"', [CODED, Entity(4, 10, "B")], meta={"ward": [1]}),
    Record("b", "", meta={"ward": None}),
]


def test_jsonl_has_details_only_where_there_are_some():
    first, second = map(json.loads, OutputFormat("jsonl", ("ward",)).encode(NOTES, []).splitlines())
    details = {"attributes": {"assertion": "negated"}, "code": "R05"}
    assert first["id"] == 10**30
    assert first["entities"] == [
        {"start": 0, "end": 3, "label": "A", "text": "tos", "score": 1e-7, **details},
        {"start": 4, "end": 10, "label": "B", "text": '"seca"', "score": None},
    ]
    assert second == {"id": "b", "text": "", "entities": [], "ward": None}


def test_csv_and_parquet_hold_the_same_rows(tmp_path):
    for name in ("csv", "parquet"):
        output = OutputFormat(name, ("ward",))
        with output.table_writer(tmp_path / name, ["assertion"]) as write:
            for batch in (NOTES[:1], [], NOTES[1:]):
                write(output.encode(batch, ["assertion"]))
    expected = [
        [str(10**30), "[1]", 0, 3, "A", "tos", 1e-7, "negated", "R05", None, None],
        [str(10**30), "[1]", 4, 10, "B", '"seca"', *[None] * 5],
        ["b", *[None] * 10],
    ]
    assert [
        list(row.values()) for row in pq.read_table(tmp_path / "parquet").to_pylist()
    ] == expected
    with (tmp_path / "csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert rows == [["" if cell is None else cell for cell in row] for row in expected]


@given(st.text('ab,"\r\n\t =+-@1胃', min_size=1))
def test_any_text_stays_text_in_a_csv(text):
    data = OutputFormat("csv").encode([Record("n", text, [Entity(0, len(text), "A")])], [])
    [row] = csv.reader([data.decode()])
    assert row[4].removeprefix("'") == text
    assert not row[4].lstrip().startswith(("=", "+", "@"))


LINKED = Entity(
    18, 21, "A", 0.9, {"assertion": "negated", "experiencer": "patient"}, "R05", "Tos", 0.8
)
REPORT = "Dr. de turno.\nSin tos seca. Alta."


def test_a_new_column_gives_way_to_a_kept_one():
    types = OutputFormat("csv", ("Code",), with_sentence=True).table(["label", "Side"]).types
    assert list(types)[7:] == [
        "entity_label",
        "Side",
        "entity_code",
        "term",
        "code_score",
        "sentence",
    ]


def test_the_sentence_is_added_and_without_text_the_term_goes_too():
    notes = [Record(1, REPORT, [LINKED])]
    [entity] = json.loads(OutputFormat("jsonl", with_sentence=True).encode(notes, []))["entities"]
    assert (entity["sentence"], entity["term"], entity["code_score"]) == (
        "Sin tos seca.",
        "Tos",
        0.8,
    )
    for name in ("jsonl", "csv"):
        data = OutputFormat(name, with_text=False).encode(notes, [])
        assert b"R05" in data and b"tos" not in data.lower()
    for option in ("with_sentence", "as_omop"):
        with pytest.raises(InputError, match="--no-text refuses"):
            OutputFormat("csv", with_text=False, **{option: True})


# The columns, types and limits of NOTE_NLP in the OMOP Common Data Model 5.4.
NOTE_NLP = {
    "note_nlp_id": "INTEGER PRIMARY KEY",
    "note_id": "INTEGER NOT NULL",
    "section_concept_id": "INTEGER",
    "snippet": "TEXT CHECK (length(snippet) <= 250)",
    "offset": 'TEXT CHECK (length("offset") <= 50)',
    "lexical_variant": "TEXT NOT NULL CHECK (length(lexical_variant) <= 250)",
    "note_nlp_concept_id": "INTEGER",
    "note_nlp_source_concept_id": "INTEGER",
    "nlp_system": "TEXT CHECK (length(nlp_system) <= 250)",
    "nlp_date": "TEXT NOT NULL CHECK (date(nlp_date) IS nlp_date)",
    "nlp_datetime": "TEXT CHECK (datetime(nlp_datetime) IS nlp_datetime)",
    "term_exists": "TEXT CHECK (length(term_exists) <= 1)",
    "term_temporal": "TEXT CHECK (length(term_temporal) <= 50)",
    "term_modifiers": "TEXT CHECK (length(term_modifiers) <= 2000)",
}


def test_the_omop_table_fits_its_specification(tmp_path):
    present = {"assertion": "present", "experiencer": "patient"}
    long = Record(
        "8", "=x" * 500 + "tos", [Entity(0, 900, "A"), Entity(1000, 1003, "A", 0.5, present)]
    )
    for name in ("csv", "parquet"):
        output = OutputFormat(name, as_omop=True)
        with output.table_writer(tmp_path / name, []) as write:
            for batch in ([Record(7, REPORT, [LINKED])], [Record(9, "")], [long]):
                write(output.encode(batch, []))
    with (tmp_path / "csv").open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    table = pq.read_table(tmp_path / "parquet")
    assert names == table.column_names == list(NOTE_NLP)
    assert isinstance(table["nlp_date"][0].as_py(), date) and len(table) == 3
    database = sqlite3.connect(":memory:")
    columns = ", ".join(f'"{name}" {kind}' for name, kind in NOTE_NLP.items())
    database.execute(f"CREATE TABLE note_nlp ({columns}) STRICT")
    cells = [[cell or None for cell in row] for row in rows]
    database.executemany(f"INSERT INTO note_nlp VALUES ({', '.join('?' * 14)})", cells)
    found = database.execute("SELECT note_nlp_id, note_id, term_exists FROM note_nlp").fetchall()
    assert found == [(1, 7, "N"), (2, 8, None), (3, 8, "Y")]
    assert rows[0][3:6] == ["Sin tos seca.", "18", "tos"] and "code=R05" in rows[0][-1]
    assert rows[1][5].startswith("'=") and rows[2][3].endswith("tos")


def test_omop_needs_whole_numbers_as_ids():
    with pytest.raises(InputError, match="line 2: OMOP's note_id must be a whole number"):
        OutputFormat("csv", as_omop=True).encode([Record("a1", "", source="n.csv, line 2")], [])
