"""Term lists as people save them."""

import json

import openpyxl
import pyarrow.parquet
import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.formats.term_lists import Term, read_terms

TERMS = [Term("Úlcera, gástrica", "001.50"), Term("tos", "7", "SINTOMA")]


def read(tmp_path, content, name="terms.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_terms(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'term,code,label\n"Úlcera, gástrica",001.50,\ntos,7,SINTOMA\ntos,7,SINTOMA'),
        (
            "t.csv",
            "\ufeffLista\r\nCODE;Term ;Label\r\n001.50;Úlcera, gástrica;\r\n;;\r\n7; tos;SINTOMA",
        ),
        ("t.txt", "code\tterm\tlabel\n001.50\tÚlcera, gástrica\t\n7\ttos\tSINTOMA\n"),
        ("t.tsv", "code\tterm\tlabel\n001.50\tÚlcera, gástrica\n7\ttos\tSINTOMA\n"),
        ("t.json", json.dumps([{"term": t.text, "code": t.code, "label": t.label} for t in TERMS])),
    ],
)
def test_text_formats(name, content, tmp_path):
    assert read(tmp_path, content, name) == TERMS


def test_workbooks_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in (("term", "code", "label"), TERMS[0], ("tos", 7, "SINTOMA")):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    columns = dict(zip(("term", "code", "label"), zip(*TERMS, strict=True), strict=True))
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "t.parquet")
    assert read_terms(tmp_path / "t.xlsx") == read_terms(tmp_path / "t.parquet") == TERMS


def test_empty_cells_and_further_codes_are_counted(tmp_path, caplog):
    terms = read(tmp_path, "code,term\n1,tos\n2,\n,fiebre\n3\n4,Tos")
    assert terms == [Term("tos", "1"), Term("Tos", "4")]
    assert "without a term or a code: 3 (" in caplog.text and "preferred: 1 (" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,code\ntos,1", 'no column "term"'),
        ("term,label\ntos,X", 'no column "code"'),
        ("term,code\n", "no row with both"),
        ("term,code\núlcera,1".encode("cp1252"), "line 2: some bytes are not valid text"),
    ],
)
def test_what_cannot_be_used_is_refused(content, cause, tmp_path):
    with pytest.raises(InputError, match=f"terms.csv.*{cause}"):
        read(tmp_path, content)
