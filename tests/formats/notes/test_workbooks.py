import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.formats.notes.columns import Columns
from tests.formats.notes.conftest import outline, read


def workbook(*sheets):
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def test_a_sheet_as_people_lay_it_out():
    rows = [
        [],
        [None, "Reports of May"],
        [],
        [None, "ID", " Text", "Day"],
        [None, "007", " 胃癌\n术后 ", datetime.date(2020, 1, 2)],
        [],
        [None, 1234567890123, "=a", datetime.datetime(2020, 1, 2, 3, 4), None, "see above"],
        [None, None, 38.5, True],
    ]
    book = workbook(rows)
    book.active["C7"].data_type = "s"
    book.save("a.xlsx")
    notes = read("a.xlsx", columns=Columns(kept=("day",)))
    assert notes == [
        Record("007", " 胃癌\n术后 ", meta={"day": "2020-01-02"}),
        Record("1234567890123", "=a", meta={"day": "2020-01-02T03:04:00"}),
        Record("a-3", "38.5", meta={"day": "TRUE"}),
    ]
    assert notes[0].source == "a.xlsx, sheet 1, row 5"


def test_each_visible_sheet_with_notes_is_read(caplog):
    notes = [[["id", "text"], [number, "a"]] for number in range(3)]
    book = workbook([["Read me"]], *notes, [])
    book.worksheets[2].sheet_state = "hidden"
    book.save("a.xlsx")
    assert outline(read("a.xlsx")) == ["0", "2"]
    assert "2 (a.xlsx, sheet 1; a.xlsx, sheet 3)" in caplog.text
    with pytest.raises(InputError, match='header with a column "note"'):
        read("a.xlsx", columns=Columns(text="note"))


def test_a_merged_cell_holds_for_each_of_its_notes():
    book = workbook([["id", "text"], ["p1", "a"], [None, "b"], ["p2", "c"], [None, None]])
    for cells in ("A2:A3", "A4:A5", "B4:B5"):
        book.active.merge_cells(cells)
    book.save("a.xlsx")
    assert read("a.xlsx") == [Record("p1", "a"), Record("p1", "b"), Record("p2", "c")]


def test_a_number_has_the_leading_zeros_that_it_shows():
    book = workbook([["id", "text"], [7, "a"]], [["id", "text"], [7, "b"], [8, "#N/A"]])
    book.worksheets[1]["A2"].number_format = "00000"
    book.save("a.xlsx")
    assert read("a.xlsx") == [Record("7", "a"), Record("00007", "b"), Record("8", "#N/A")]


def test_limits(monkeypatch):
    book = workbook([["text"], ["a"]])
    book.active["XFD1000000"] = "stray"
    book.save("a.xlsx")
    with pytest.raises(InputError, match=r"row 1,000,000 and column 16,384.* limit"):
        read("a.xlsx")
    monkeypatch.setattr("spacy_clinical_ner.formats.decoding.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read("a.xlsx")


def test_a_workbook_that_is_cut_short():
    workbook([["text"], ["a"]]).save("a.xlsx")
    with pytest.raises(InputError, match="damaged"):
        read("a.xlsx", Path("a.xlsx").read_bytes()[:-100])
