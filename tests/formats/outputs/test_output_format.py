import csv
import json

import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.formats.outputs.output_format import OutputFormat

CODED = Entity(0, 3, "A", 1e-7, {"assertion": "negated"}, "R05")
NOTES = [
    Record(10**30, 'tos "seca"', [CODED, Entity(4, 10, "B")], meta={"ward": [1]}),
    Record("b", "", meta={"ward": None}),
]


def test_jsonl_has_details_only_where_there_are_some():
    first, second = map(json.loads, OutputFormat("jsonl", ("ward",)).encode(NOTES).splitlines())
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
        with output.table_writer(tmp_path / name) as write:
            for batch in (NOTES[:1], [], NOTES[1:]):
                write(output.encode(batch))
    expected = [
        [str(10**30), "[1]", 0, 3, "A", "tos", 1e-7],
        [str(10**30), "[1]", 4, 10, "B", '"seca"', None],
        ["b", *[None] * 6],
    ]
    assert [
        list(row.values()) for row in pq.read_table(tmp_path / "parquet").to_pylist()
    ] == expected
    with (tmp_path / "csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert rows == [["" if cell is None else cell for cell in row] for row in expected]


@given(st.text('ab,"\r\n\t =+-@1胃', min_size=1))
def test_any_text_stays_text_in_a_csv(text):
    data = OutputFormat("csv").encode([Record("n", text, [Entity(0, len(text), "A")])])
    [row] = csv.reader([data.decode()])
    assert row[4].removeprefix("'") == text
    assert not row[4].lstrip().startswith(("=", "+", "@"))
