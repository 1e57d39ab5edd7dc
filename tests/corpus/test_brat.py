import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes

TEXT = "Dolor\ntorácico y abdominal.\nTos\u2028seca."


@pytest.fixture
def pair(save):
    def pair(annotations, text=TEXT, name="brat/a"):
        save(text, f"{name}.txt")
        return save(annotations, f"{name}.ann")

    return pair


def test_fragments_comments_and_other_lines(pair, quotes):
    path = pair(
        "\ufeffT1\tSYM 0 5;6 14\tDolor torácico\r\n"
        "T2\tSYM 0 5;17 26\tDolor abdominal\r\n"
        "T3\tSYM 28 36\tTos\u2028seca\tto review\r\n"
        "T4\tBODY 6 14\r\n"
        "R1\tIn Arg1:T1 Arg2:T4\r\n#1\tAnnotatorNotes T1\tR07.4\r\n*\tSame T1 T2\r\n"
    )
    records = read_notes(path.parent)
    assert quotes(records) == [
        [("Dolor\ntorácico", "SYM"), ("torácico", "BODY"), ("Tos\u2028seca", "SYM")]
    ]
    assert [tuple(entity) for entity in records[0].unusable] == [(0, 26, "SYM", "discontinuous")]
    assert read_notes(path) == read_notes(path.with_suffix(".txt")) == records


def test_each_pair_may_count_in_its_own_way(pair, quotes):
    crlf = TEXT.replace("\n", "\r\n")
    pair("T1\tBODY 6 14\ttorácico\n", crlf, "brat/a")
    pair("T1\tBODY 7 15\ttorácico\n", crlf, "brat/b")
    pair("T1\tBODY 7 15\ttorácico\n", "\ufeff" + TEXT, "brat/c")
    path = pair("T1\tBODY 6 14\ttorácico\n", "\ufeff" + TEXT, "brat/d")
    records = read_notes(path.parent)
    assert quotes(records) == [[("torácico", "BODY")]] * 4
    assert [record.text for record in records] == [crlf, crlf, "\ufeff" + TEXT, TEXT]


def test_subfolders_hold_copies_or_other_notes(pair, quotes, tmp_path):
    pair("T1\tSYM 0 5\tDolor\n", name="ana/a")
    pair("T9\tSYM 0 5\tDolor\n#1\tAnnotatorNotes T9\tR52\n", name="wei/a")
    pair("T1\tSYM 0 3\tTos\n", "Tos", "ana/b")
    pair("T1\tSYM 0 4\tAsma\n", "Asma", "wei/b")
    assert [record.id for record in read_notes(tmp_path)] == ["a", "ana/b", "wei/b"]
    pair("T1\tDIS 0 5\tDolor\n", name="wei/a")
    with pytest.raises(InputError, match=r"--annotator.*ana,wei"):
        read_notes(tmp_path)
    assert quotes(read_notes(tmp_path, ReadOptions(annotator="wei")))[0] == [("Dolor", "DIS")]


def test_files_without_their_partner(pair, save, caplog):
    folder = pair("T1\tSYM 0 5\tDolor\n").parent
    save("Sin anotar", "brat/b.txt")
    save(b"\x00\x05\xff", "brat/._a.ann")
    assert len(read_notes(folder)) == 1
    assert "b.txt" in caplog.text
    save("", "brat/c.ann")
    with pytest.raises(InputError, match=r"c\.txt"):
        read_notes(folder)


def test_inline_annotations_are_refused(pair):
    with pytest.raises(InputError, match=r"a\.ann, line 1"):
        read_notes(pair("[@Dolor#SYM*] torácico"))
