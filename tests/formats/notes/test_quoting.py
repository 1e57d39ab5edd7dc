import csv
import io

import pytest

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.formats.notes.columns import Columns
from tests.formats.notes.conftest import outline, read

SEPARATORS = pytest.mark.parametrize("separator", ",;\t|")
ID_STYLES = [
    ("1", "2", "3", "4"),
    ("9120034", "17734", "5523108", "800213"),
    ("HC-9", "HC-10", "HC-11", "HC-12"),
    ("HC 001", "HC 002", "HC 003", "HC 004"),
    ("3f2a9c", "b81d07", "00e4aa", "7c7c1f"),
    ("a", "b", "c", "d"),
    ("住院1", "住院2", "住院3", "住院4"),
]


@pytest.mark.parametrize("first_line", ['dijo "no" ayer', 'mide 5" hoy'])
def test_the_rest_of_a_note_with_a_stray_quote_is_not_read_as_rows(first_line):
    rows = read("notes.csv", f'id,text\n1,"{first_line}\nfiebre, tos\ndolor, fin"\n2,bien\n')
    assert outline(rows) == ["notes.csv, lines 2 to 4", "2"]


@SEPARATORS
@pytest.mark.parametrize("ids", ID_STYLES)
def test_a_line_of_a_note_never_becomes_an_id(separator, ids):
    rest = [
        "Nombre Apellido VIH positivo,Con metástasis",
        "乙肝阳性,伴转移",
        "toma de 5 mg, diaria",
    ]
    lines = ["id,text", f"{ids[0]},Carcinoma", *rest, f"{ids[1]},Melanoma"]
    rows = read("a.csv", "\n".join(lines).replace(",", separator))
    assert outline(rows) == [ids[0], "a.csv, line 3", "a.csv, line 4", "a.csv, line 5", ids[1]]
    assert "quotation marks" in rows[1].cause and "VIH" not in rows[1].cause


@pytest.mark.parametrize("line", ["fiebre, tos", "VIH,positivo", "TA 120/80, FC 80", "Peso 70,5"])
def test_nor_does_a_word_or_two(line):
    assert outline(read("a.csv", f"id,text\n1,Acude\n{line}\n")) == ["1", "a.csv, line 3"]


def test_nor_when_such_lines_outnumber_the_rows():
    content = "id,text\n" + ("7,Acude\n" + "sin fiebre ni tos, estable\n" * 150) * 2
    assert [row.id for row in read("a.csv", content) if isinstance(row, Record)] == ["7"] * 2


def test_nor_when_the_id_comes_last_or_runs_over_lines():
    rows = read("a.csv", "text,id\nAna Ruiz, con VIH\nfin,1\nOtra,2\n")
    assert outline(rows) == ["a.csv, line 2", "1", "2"]
    assert outline(read("a.csv", 'id,text\n"1,VIH\n2",b\n3,c\n')) == ["a.csv, lines 2 to 3", "3"]


def test_nor_when_the_first_row_is_itself_bad():
    rows = read("a.csv", "id,text\n1,Acude, con tos\nAna Ruiz con VIH, estable\n")
    assert outline(rows) == ["a.csv, line 2", "a.csv, line 3"]


def test_nor_a_kept_code():
    content = "patient,text\np1,Acude\nAna Ruiz con VIH, estable\n"
    rows = read("a.csv", content, columns=Columns(kept=("patient",)))
    assert outline(rows) == ["a-1", "a.csv, line 3"]
    content = "ward,text\nUCI,Acude\nCirugía General y Digestiva,acude\n"
    assert outline(read("a.csv", content, columns=Columns(kept=("ward",)))) == ["a-1", "a-2"]


@pytest.mark.parametrize(
    "ids",
    [
        *ID_STYLES,
        ("Ana Ruiz", "María de los Ángeles García", "Wei"),
        ("张三", "欧阳娜娜"),
        ("1", "2 bis", "Caso 3", "extra", "deadbeef"),
        ("2020-01-02 10:00", "2020-01-03"),
    ],
)
def test_ids_of_any_style_are_ids(ids):
    assert outline(read("a.csv", "id,text\n" + "".join(f"{i},Tos\n" for i in ids))) == list(ids)
    assert outline(read("a.csv", "text,id\n" + "".join(f"Tos,{i}\n" for i in ids))) == list(ids)


def test_a_row_with_a_quoted_cell_may_have_any_id():
    content = 'id,text\n1,a\ncaso de otro centro,"b"\n'
    assert outline(read("a.csv", content)) == ["1", "caso de otro centro"]


@SEPARATORS
@pytest.mark.parametrize("ids", ID_STYLES)
def test_two_stray_quotes_do_not_join_rows(separator, ids):
    texts = ['"Bulto en mama', "Melanoma", 'Linfoma de 2"', "Adenoma"]
    lines = [separator.join(row) for row in [("id", "text"), *zip(ids, texts, strict=True)]]
    rows = read("a.tsv", "\n".join(lines))
    assert outline(rows) == ["a.tsv, lines 2 to 4", ids[3]]
    assert "stray quotation marks" in rows[0].cause


@SEPARATORS
@pytest.mark.parametrize("note_id", ["1", "37", "HC-9", "Ana Ruiz"])
@pytest.mark.parametrize(
    "text",
    [
        "Tratamiento:\n1\tAspirina\n2\tOmeprazol",
        "Temperatura:\n38,5 grados",
        "Acude.\nSin fiebre, estable.\nCon tos; sin disnea.",
        "Prueba\tValor\nHb\t12",
        "Historia\n2019\tcirugía",
    ],
)
def test_a_quoted_note_may_hold_separators_on_its_lines(separator, note_id, text):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator).writerows([("id", "text"), (note_id, text)])
    assert read("a.csv", file.getvalue()) == [Record(note_id, text)]
