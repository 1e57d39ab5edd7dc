import csv
import datetime
import decimal
import io
import json
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import MAX_NOTE_LENGTH, Record
from spacy_clinical_ner.formats.notes import tables as readers
from spacy_clinical_ner.formats.notes.columns import BadRow, Columns, to_notes
from spacy_clinical_ner.formats.notes.source import Source

NOTES = [Record("007", "胃癌, 术后"), Record("b", 'dos\r\n"líneas"')]
CSV = 'id,text\n007,"胃癌, 术后"\nb,"dos\r\n""líneas"""\n'
JSONL = "".join(json.dumps({"id": note.id, "text": note.text}) + "\n" for note in NOTES)


def read(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row for batch in Source(Path(name), **options).batches() for row in batch]


def outline(rows):
    return [row.source if isinstance(row, BadRow) else row.id for row in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("A.CSV", "\ufeff" + CSV.replace("id,text", " ID ,Text,")),
        ("a.csv", "Export of May\n\n" + CSV + ",\n\nid,text\n"),
        ("a.csv", 'sep=;\r\nid;text\r\n007;胃癌, 术后\r\nb;"dos\r\n""líneas"""'),
        ("a.tsv", 'id\ttext\n007\t胃癌, 术后\nb\t"dos\r\n""líneas"""\n'),
        ("a.csv", CSV.replace(",text", ", text").replace(',"', ', "')),
        ("a.jsonl", JSONL),
        ("a.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n").replace('"text"', '"TEXT"')),
    ],
)
def test_files_as_people_save_them(name, content):
    assert read(name, content) == NOTES


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_encoding(encoding):
    assert read("a.csv", CSV.encode(encoding), encoding=encoding) == NOTES


@given(st.lists(st.text(), max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_a_table(texts, separator):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    file.seek(0)
    assert [fields["text"] for _, fields in readers.table_rows(file, "a", "text", ",")] == texts


@given(st.lists(st.sampled_from([*'{}[]",:\r\n\0\udc80a1', '"text"', '{"text":"a"}'])))
def test_noise_gives_notes_bad_rows_or_a_message(pieces):
    noise = "".join(pieces)
    for rows in (
        readers.jsonl_rows(io.StringIO(noise, newline=""), "a"),
        readers.table_rows(io.StringIO("id,text\n" + noise, newline=""), "a", "text", ","),
    ):
        with suppress(InputError):
            for row in to_notes(rows, Columns(), "a"):
                assert isinstance(row, BadRow) or (row.text + str(row.id)).encode()


@pytest.mark.parametrize(
    "line",
    [
        b'{"text": "secret',
        b'["secret"]',
        b'{"note": "secret"}',
        b'{"text": ["secret"]}',
        b'{"text": "secret\xff"}',
        b'{"text": "secret\\ud800"}',
        b'{"id": "\\ud800", "text": "secret"}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_a_bad_line_costs_only_itself(line):
    rows = read("a.jsonl", b'{"id": 0, "text": ""}\n' + line + b'\n{"text": "b"}')
    assert outline(rows) == [0, "a.jsonl, line 2", "a-3"]
    assert "secret" not in rows[1].cause


@pytest.mark.parametrize("row", [b'2,"secret', b"2,secret,more", b"secret", b"2,secret\xff"])
def test_a_bad_table_row_costs_only_itself(row):
    rows = read("a.csv", b'id,text\n1,"a\nb"\n' + row + b'\n3,c\n4,"d"\n5\n')
    assert outline(rows) == ["1", "a.csv, line 4", "3", "4", "a.csv, line 7"]
    assert "secret" not in rows[1].cause


def test_the_length_limit():
    longest = "a" * MAX_NOTE_LENGTH
    note, refused = read("a.csv", f"text\n{longest}\n{longest}a\n")
    assert note.text == longest
    assert "more than 5,000,000" in refused.cause


def test_an_endless_line_is_passed_over(monkeypatch):
    monkeypatch.setattr(readers, "MAX_ROW_LENGTH", 20)
    assert outline(read("a.jsonl", "x" * 70 + '\n{"text": "a"}')) == ["a.jsonl, line 1", "a-2"]


def test_a_named_id_is_required():
    rows = read("a.csv", "n,text\n1,a\n,b\n", columns=Columns(id="n"))
    assert outline(rows) == ["1", "a.csv, line 3"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "1,secret\n", {}, "--text-column"),
        ("a.csv", "text,Text\na,b\n", {}, "same name"),
        ("a.csv", CSV, {"columns": Columns(kept=("ward",))}, 'no column "ward"'),
        ("a.csv", CSV, {"encoding": "nonsense"}, "--encoding"),
        ("a.jsonl", JSONL, {"columns": Columns(text="note")}, 'no column "note"'),
        ("a.parquet", "secret", {}, "Parquet"),
        ("a.xlsx", "secret", {}, "--format"),
        ("a.jsonl", None, {}, "does not exist"),
        (".", None, {}, "no .txt file"),
    ],
)
def test_unusable_input(name, content, options, message):
    with pytest.raises(InputError, match=message) as error:
        read(name, content, **options)
    assert "secret" not in str(error.value)


def test_folder():
    Path("in/ward").mkdir(parents=True)
    files = {"b.1.TXT": b"\xef\xbb\xbfa\r\nb", "a.txt": b"", "c.txt": b"\xff", "ward/a.txt": b"c"}
    for name, data in (files | {"._a.txt": b"\0", "a.ann": b"T1"}).items():
        Path("in", name).write_bytes(data)
    first, second, bad, last = read("in")
    assert [first, second, last] == [
        Record("a", ""),
        Record("b.1", "a\r\nb"),
        Record("ward/a", "c"),
    ]
    assert bad.source == str(Path("in/c.txt"))


def test_parquet_parts():
    Path("in.parquet").mkdir()
    for part in (0, 1):
        texts = pa.array([b"a", None, b"\xff"]).view(pa.string())
        day, dose = [datetime.date(2020, 1, 2)] * 3, [decimal.Decimal("1.50")] * 3
        table = pa.table({"id": [part] * 3, "Text": texts, "day": day, "dose": dose})
        pq.write_table(table, f"in.parquet/part-{part}.parquet")
    rows = read("in.parquet", columns=Columns(kept=("day", "dose")))
    meta = {"day": "2020-01-02", "dose": "1.50"}
    assert rows[::3] == [Record(0, "a", meta=meta), Record(1, "a", meta=meta)]
    assert [type(row) for row in rows] == [Record, BadRow, BadRow] * 2


@pytest.mark.parametrize("first_line", ['dijo "no" ayer', 'mide 5" hoy'])
def test_the_rest_of_a_note_with_a_stray_quote_is_not_read_as_rows(first_line):
    rows = read("notes.csv", f'id,text\n1,"{first_line}\nfiebre, tos\ndolor, fin"\n2,bien\n')
    assert [type(row) for row in rows] == [BadRow, Record]
    assert "lines 2 to 4" in rows[0][0] and rows[1] == Record("2", "bien")
