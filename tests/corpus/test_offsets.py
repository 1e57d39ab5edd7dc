import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Unusable

WORDS = ["fiebre", "tos", "disnea"]
TEXT = "Hoy 😷\nfiebre alta,\ntos seca 😷 y\ndisnea."
CRLF = TEXT.replace("\n", "\r\n")


def note(text, counted, length=len, shift=0, end_shift=0):
    """A note whose offsets were measured on ``counted``."""
    starts = [length(counted[: counted.index(word)]) + shift for word in WORDS]
    entities = [
        {"start": start, "end": start + len(word) + end_shift, "label": "SYM", "text": word}
        for start, word in zip(starts, WORDS, strict=True)
    ]
    return {"text": text, "entities": entities}


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (note(CRLF, TEXT), "CRLF as one"),
        (note(TEXT, CRLF), "LF as two"),
        (note(TEXT, TEXT, utf16), "utf-16"),
        (note(TEXT, TEXT, end_shift=-1), "inclusive"),
        (note(CRLF, TEXT, utf16, end_shift=-1), "utf-16, CRLF as one, an inclusive end"),
    ],
)
def test_quotes_prove_how_offsets_were_counted(read, quotes, caplog, row, cause):
    records = read([row])
    assert quotes(records) == [[(word, "SYM") for word in WORDS]]
    assert records[0].text == row["text"]
    assert cause in caplog.text and "fiebre" not in caplog.text


def test_the_proof_holds_for_the_notes_of_the_file_that_quote_nothing(read, quotes):
    unquoted = {"text": "😷 tos", "entities": [[3, 6, "SYM"]]}
    assert quotes(read([note(TEXT, TEXT, utf16), unquoted]))[1] == [("tos", "SYM")]


def test_one_odd_entity_does_not_move_the_others(read):
    row = note(TEXT, TEXT)
    row["entities"][1]["end"] -= 1
    [record] = read([row])
    assert [record.text[entity.start : entity.end] for entity in record.entities] == WORDS[::2]
    assert len(record.unusable) == 1


def test_nor_does_it_when_the_others_would_only_gain_a_space(read, quotes):
    entities = [
        {"start": 0, "end": 3, "label": "SYM", "text": "tos"},
        {"start": 6, "end": 11, "label": "SYM", "text": "fiebre"},
    ]
    assert quotes(read([{"text": "tos y fiebre", "entities": entities}])) == [[("tos", "SYM")]]


def test_an_unexplained_shift_is_refused(read):
    with pytest.raises(InputError, match=r"3 of 3 .*line 1.* 7 character\(s\) before"):
        read([note(TEXT, TEXT, shift=7)])


def test_byte_offsets_without_quotes_are_refused(read):
    with pytest.raises(InputError, match="bytes"):
        read([{"text": "确诊胃癌", "entities": [[6, 12, "DIS"]]}] * 3)


def test_a_few_bad_entities_are_set_aside(read, caplog):
    entities = [
        [0, 3, "SYM"],
        [0, 3, "SYM"],
        [3, 4, "SYM"],
        [9, 99, "SYM"],
        {"start": 4, "end": 10, "label": "SYM", "text": "fiebre"},
        {"start": 0, "end": 3, "label": "OTHER", "text": "TOS"},
    ]
    [record] = read([{"text": "tos y fiebre", "entities": entities}])
    assert record.entities == [Entity(0, 3, "OTHER"), Entity(0, 3, "SYM")]
    assert record.unusable == [
        Unusable(3, 4, "SYM", "blank"),
        Unusable(9, 99, "SYM", "impossible offsets"),
        Unusable(4, 10, "SYM", "the quote differs from the text"),
    ]
    assert record.unknown == [(6, 12)]
    assert "listed twice and were read once: 1" in caplog.text


def test_edge_whitespace_is_kept(read):
    assert read([{"text": "a tos b", "entities": [[1, 6, "S"]]}])[0].entities == [Entity(1, 6, "S")]


@pytest.mark.parametrize(("unit", "start"), [(None, 7), ("code-points", 6), ("graphemes", 4)])
def test_doccano_offset_units(read, quotes, caplog, unit, start):
    row = {"text": "😷e\u0301\r\n tos seca", "label": [[start, start + 3, "SYM"]]}
    assert quotes(read([row], offset_unit=unit)) == [[("tos", "SYM")]]
    assert ("--offset-unit" in caplog.text) == (unit is None)


def test_an_offset_inside_a_surrogate_pair_is_unusable(read):
    [record] = read([{"text": "😷 tos", "label": [[1, 6, "SYM"]]}])
    assert (record.entities, len(record.unusable)) == ([], 1)


def mixed(quoting, plain):
    """Some notes whose quotes show an inclusive end, among others that quote nothing."""
    entity = {"start": 0, "end": 4, "label": "DIS", "text": "dolor"}
    slip = {"text": "dolor y tos", "entities": [entity]}
    return [{"text": "确诊胃癌后手术", "entities": [[2, 4, "DIS"]]}] * plain + [slip] * quoting


@pytest.mark.parametrize(("slips", "plain"), [(1, 20), (2, 20), (1, 1)])
def test_a_bad_quote_or_two_move_no_other_entity(read, quotes, slips, plain):
    records = read(mixed(slips, plain))
    assert quotes(records) == [[("胃癌", "DIS")]] * plain + [[]] * slips
    assert sum(len(record.unusable) for record in records) == slips


def test_a_minority_of_quotes_cannot_speak_for_the_file(read):
    with pytest.raises(InputError, match=r"3 quotes show .*inclusive.* move 20 entities"):
        read(mixed(3, 20))
