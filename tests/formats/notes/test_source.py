import csv
import datetime
import decimal
import gzip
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
from spacy_clinical_ner.formats.json_rows import json_rows
from spacy_clinical_ner.formats.notes.columns import Columns, to_notes
from spacy_clinical_ner.formats.notes.tables import table_rows
from spacy_clinical_ner.formats.rows import BadRow
from tests.formats.notes.conftest import outline, read

NOTES = [Record("007", "胃癌, 术后"), Record("b", 'dos\r\n"líneas"')]
CSV = 'id,text\n007,"胃癌, 术后"\nb,"dos\r\n""líneas"""\n'
OBJECTS = [{"id": note.id, "text": note.text} for note in NOTES]
JSONL = "".join(json.dumps(note) + "\n" for note in OBJECTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("A.CSV", "\ufeff" + CSV.replace("id,text", " ID ,Text,")),
        ("a.csv", "Export of May\n\n" + CSV + ",\n\nid,text\n"),
        ("a.csv", 'sep=;\r\nid;text\r\n007;胃癌, 术后\r\nb;"dos\r\n""líneas"""'),
        ("a.tsv", 'id\ttext\n007\t胃癌, 术后\nb\t"dos\r\n""líneas"""\n'),
        ("a.csv", CSV.replace(",text", ", text").replace(',"', ', "')),
        ("a.csv", CSV + "\ufeffid,text\n"),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.txt", 'Export\r\nID\tText\r\n007\t胃癌, 术后\r\nb\t"dos\r\n""líneas"""\r\n'),
        ("a.txt", CSV),
        ("a.txt", JSONL),
        ("a.JSONL.GZ", gzip.compress(JSONL.encode())),
        ("a.json", json.dumps(OBJECTS)),
        ("a.jsonl", "\ufeff\n" + json.dumps(OBJECTS, indent=2)),
        ("a.json", "".join(json.dumps(note, indent=2) + "\n" for note in OBJECTS)),
        ("a.jsonl", JSONL),
        ("a.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n").replace('"text"', '"TEXT"')),
    ],
)
def test_files_as_people_save_them(name, content):
    assert read(name, content) == NOTES


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_encoding(encoding):
    assert read("a.csv", CSV.encode(encoding), encoding=encoding) == NOTES
    assert read("a.txt", CSV.encode(encoding), encoding=encoding) == NOTES


@given(st.lists(st.text(), max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_a_table(texts, separator):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    file.seek(0)
    assert [fields["text"] for _, fields in table_rows(file, "a", Columns(), ",")] == texts


@given(st.lists(st.sampled_from([*'{}[]",:\r\n\0\udc80a1', '"text"', '{"text":"a"}'])))
def test_noise_gives_notes_bad_rows_or_a_message(pieces):
    noise = "".join(pieces)
    for rows in (
        json_rows(io.StringIO(noise, newline=""), "a"),
        table_rows(io.StringIO("id,text\n" + noise, newline=""), "a", Columns(), ","),
    ):
        with suppress(InputError):
            for row in to_notes(rows, Columns(), "a"):
                assert isinstance(row, BadRow) or (row.text + str(row.id)).encode()


@pytest.mark.parametrize(
    "line",
    [
        b'{"text": "secret',
        b'["secret"]',
        b'{"text": "secret",',
        b'{"text": "secret", "id": ' + b"9" * 5000 + b"}",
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
    monkeypatch.setattr("spacy_clinical_ner.formats.json_rows.MAX_LINE_LENGTH", 20)
    monkeypatch.setattr("spacy_clinical_ner.formats.notes.tables.MAX_ROW_LENGTH", 20)
    assert outline(read("a.jsonl", "x" * 7000 + '\n{"text": "a"}')) == ["a.jsonl, line 1", "a-2"]
    rows = read("a.csv", f'id,text\n1,{"x" * 70}\n2,a\n3,"{"x" * 70}\nand,more"\n4,b\n')
    assert outline(rows) == ["a.csv, line 2", "2", "a.csv, lines 4 to 5", "4"]
    assert "more than 20 characters" in rows[0].cause


def test_an_array_has_a_limit(monkeypatch):
    monkeypatch.setattr("spacy_clinical_ner.formats.notes.source.MAX_JSON_ARRAY", 20)
    with pytest.raises(InputError, match=r"20 characters at most.*JSONL"):
        read("a.json", json.dumps(OBJECTS))


def test_a_bad_item_or_first_line_costs_only_itself():
    assert outline(read("a.json", json.dumps([*OBJECTS, 3]))) == ["007", "b", "a.json, item 3"]
    for line in ('{"text": "a",', "[INFO] export", "{"):
        assert outline(read("a.jsonl", f"{line}\n{JSONL}")) == ["a.jsonl, line 1", "007", "b"]


def test_each_line_may_spell_its_keys_in_its_own_way():
    lines = '{"id":"a","text":"x","patient":"p1"}\n{"ID":"b","Text ":"y","Patient":"p2"}\n'
    assert read("a.jsonl", lines, columns=Columns(kept=("patient",))) == [
        Record("a", "x", meta={"patient": "p1"}),
        Record("b", "y", meta={"patient": "p2"}),
    ]


@pytest.mark.parametrize("field", ["id", "ward"])
def test_a_value_nested_too_deeply_is_a_bad_row(field):
    lines = f'{{"text": "a", "{field}": {"[" * 700}{"]" * 700}}}\n{{"text": "b", "ward": [[1]]}}'
    bad, note = read("a.jsonl", lines, columns=Columns(kept=("ward",)))
    assert "nested more than 50 deep" in bad.cause
    assert note.meta == {"ward": [[1]]}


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
        ("a.xlsx", "secret", {}, "not an Excel workbook"),
        ("a.docx", "secret", {}, "notes are read from"),
        ("a.csv", b"PK\x03\x04secret", {}, "is a zip"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], {}, "cut short"),
        ("a.txt", "id\tinforme\na\tsecret\n", {}, "looks like a table"),
        ("a.txt", "NHC;Informe\n1;a secret of some length\n", {}, "looks like a table"),
        ("a.txt", "text\nsecret\nsecret\n", {}, "looks like a table"),
        ("a.jsonl", None, {}, "does not exist"),
        (".", None, {}, "no .txt file"),
    ],
)
def test_unusable_input(name, content, options, message):
    with pytest.raises(InputError, match=message) as error:
        read(name, content, **options)
    assert "secret" not in str(error.value)


def test_folder(caplog):
    Path("in/ward").mkdir(parents=True)
    files = {"b.1.TXT": b"\xef\xbb\xbfa\r\nb", "a.txt": b"", "c.txt": b"\xff", "ward/a.txt": b"c"}
    for name, data in (
        files | {"._a.txt": b"\0", "a.rtf": b"", "b.RTF": b"", "a.docx": b""}
    ).items():
        Path("in", name).write_bytes(data)
    first, second, bad, last = read("in")
    assert [first, second, last] == [
        Record("a", ""),
        Record("b.1", "a\r\nb"),
        Record("ward/a", "c"),
    ]
    assert bad.source == str(Path("in/c.txt"))
    assert caplog.messages == ["Files left out of in for not being .txt: 2 .rtf, 1 .docx"]


def test_a_table_among_text_files_is_not_one_note():
    Path("in").mkdir()
    Path("in/a.txt").write_bytes(CSV.encode())
    assert "holds CSV" in read("in")[0].cause
    assert read("in", given_format="txt") == [Record("a", CSV)]


@pytest.mark.parametrize(
    "text",
    [
        "Nombre:\tAna\nEdad:\t45\nDiagnóstico:\tcarcinoma ductal infiltrante\n",
        "Prueba\tValor\nHemoglobina\t12\n",
        "\tPaciente de 45 años, con tos.\n\tSe pauta, por 7 días, amoxicilina.\n",
        "See the figure, text, and table.\nFever, cough, and pain.\n",
        "Report\nText\nNo findings.\n",
    ],
)
def test_a_note_with_tabs_or_commas_is_one_note(text):
    assert read("a.txt", text) == [Record("a", text)]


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
