import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.corpus.writing import write_notes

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


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "first", ["8 12;13 17\ttos\r seca", "8 17\ttos\r\nseca", "8 11;13 17\ttos seca"]
)
def test_line_breaks_in_a_quote(pair, first, end):
    lines = f"T1\tDIS {first}{end}T2\tMED 18 28\tibuprofeno{end}"
    [record] = read_notes(pair(lines, "Motivo: tos\r\nseca ibuprofeno"))
    assert record.entities == [Entity(8, 17, "DIS"), Entity(18, 28, "MED")]


def test_attributes_and_codes(pair, caplog):
    [record] = read_notes(
        pair(
            "A1\tAssertion T1 Negated\nT1\tSYM 0 5\tDolor\nA2\tAssertion T1 Speculated\n"
            "M1\tSevere T1\n#1\tAnnotatorNotes T1\t8140/3/H\n"
            "T2\tBODY 6 14\ttorácico\nN1\tReference T2 UMLS:C0817096\tChest\n"
            "T3\tBODY 17 26\tabdominal\n#2\tAnnotatorNotes T3\task 2 others\n"
            "E1\tBODY:T3 Arg:T1\nA3\tSide E1 left\n"
            "T4\tSYM 0 5;17 26\tDolor abdominal\nA4\tSevere T4\n"
        )
    )
    assert record.entities == [
        Entity(0, 5, "SYM", None, {"Assertion": "Negated", "Severe": "true"}, "8140/3/H"),
        Entity(6, 14, "BODY", code="UMLS:C0817096"),
        Entity(17, 26, "BODY", None, {"Side": "left"}),
    ]
    for count in ("were left out: 1", "are not read: 2", "their unusable entities: 1"):
        assert count in caplog.text


def test_copies_share_their_codes_but_must_agree(pair, tmp_path):
    entity = "T1\tSYM 0 5\tDolor\n"
    pair(entity, name="ana/a")
    pair(f"{entity}#1\tAnnotatorNotes T1\tR52\n", name="wei/a")
    assert read_notes(tmp_path)[0].entities == [Entity(0, 5, "SYM", code="R52")]
    for difference in ("#1\tAnnotatorNotes T1\tR07\n", "A1\tNegated T1\n"):
        pair(entity + difference, name="ana/a")
        with pytest.raises(InputError, match="disagree"):
            read_notes(tmp_path)


def test_what_is_written_is_declared(tmp_path):
    entities = [
        Entity(0, 3, "SYM", None, {"Negated": "true", "Side": "left"}, "8140/3"),
        Entity(4, 8, "SYM", None, {"Side": "right"}, "MESH:D1"),
    ]
    write_notes([Record("a", "tos seca", entities)], tmp_path / "out")
    assert (tmp_path / "out/a.ann").read_text("utf-8") == (
        "T1\tSYM 0 3\ttos\nA1\tNegated T1\nA2\tSide T1 left\n#1\tAnnotatorNotes T1\t8140/3\n"
        "T2\tSYM 4 8\tseca\nA3\tSide T2 right\nN2\tReference T2 MESH:D1\tseca\n"
    )
    configuration = (tmp_path / "out/annotation.conf").read_text("utf-8")
    assert configuration.endswith("Negated\tArg:<ENTITY>\nSide\tArg:<ENTITY>, Value:left|right\n")
