import gzip
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import MAX_NOTE_LENGTH, Entity
from spacy_clinical_ner.corpus.reading import FORMATS, ReadOptions, read_notes

TEXT = "确诊胃癌。"
SPAN = {"start": 2, "end": 4, "label": "DIS"}
NOTE = {"text": TEXT, "entities": [SPAN]}
REGION = {"start": 2, "end": 4, "text": "胃癌", "labels": ["DIS"]}
RESULT = {"result": [{"type": "labels", "value": REGION}, {"type": "choices", "value": {}}]}
OFFSETS = {"start_offset": 2, "end_offset": 4, "label": "DIS"}
SECRET = '{"text": "secret", "entities": [{"start": 0, "end": 1, "label": "A", '
LAYOUTS = [
    NOTE,
    {"text": TEXT, "entities": [[2, 4, "DIS"]]},
    [TEXT, {"entities": [[2, 4, "DIS"]]}],
    {"Text": TEXT, "ENTITIES": [SPAN]},
    {"tokens": [*TEXT], "ner_tags": ["O", "O", "B-DIS", "I-DIS", "O"]},
    {"originalText": TEXT, "entities": [{"start_pos": 2, "end_pos": 4, "label_type": "DIS"}]},
    {"text": TEXT, "entities": [{"start_idx": 2, "end_idx": 3, "type": "DIS", "entity": "胃癌"}]},
    {"text": TEXT, "entities": [{"start_idx": 2, "end_idx": 4, "type": "DIS", "entity": "胃癌"}]},
    {"text": TEXT, "mention_data": [{"offset": "2", "mention": "胃癌", "type": "DIS"}]},
    {"text": TEXT, "label": [[2, 4, "DIS"]], "Comments": []},
    {"data": TEXT, "labels": [[2, 4, "DIS"]]},
    {"text": TEXT, "entities": [OFFSETS], "relations": []},
    {"text": TEXT, "annotations": [{**OFFSETS, "user": 1}]},
    {"text": TEXT, "spans": [SPAN], "answer": "accept", "_input_hash": 1},
    {"data": {"note": TEXT}, "annotations": [RESULT]},
    {"data": {"text": TEXT}, "completions": [RESULT]},
    {"note": TEXT, "ner": [REGION], "annotator": 1, "annotation_id": 4},
]


@pytest.mark.parametrize("row", LAYOUTS)
def test_each_layout_is_recognised_however_it_is_saved(read, row):
    line = json.dumps(row, ensure_ascii=False)
    for content in (line, f"\ufeff\r\n{line}\r\n\r\n", json.dumps([row], indent=2)):
        [record] = read(content)
        assert (record.text, record.entities, record.meta) == (TEXT, [Entity(2, 4, "DIS")], {})


def test_gzip(save):
    data = gzip.compress(json.dumps(NOTE).encode())
    [record] = read_notes(save(data, "a.jsonl.gz"))
    assert (record.id, record.entities) == ("a-1", [Entity(2, 4, "DIS")])
    with pytest.raises(InputError, match="cut short"):
        read_notes(save(data[:-9], "a.jsonl.gz"))


def test_a_field_has_one_spelling_in_all_notes(read):
    records = read([{**NOTE, "id": "a", "patient": "p1"}, {**NOTE, "ID": "b", "Patient": "p2"}])
    assert [(note.id, note.meta["patient"]) for note in records] == [("a", "p1"), ("b", "p2")]


def test_details_as_other_programs_write_them(read):
    details = {"score": "1", "code": 428, "attributes": {"negated": True, "grade": 2, "side": None}}
    [record] = read([{"text": TEXT, "entities": [SPAN | details]}])
    assert record.entities == [Entity(2, 4, "DIS", 1.0, {"negated": "true", "grade": "2"}, "428")]
    assert record.is_predicted and record.looked_for is None


def test_repeats_of_an_entity_are_one_whatever_their_scores(read, caplog):
    first = SPAN | {"score": 0.9, "attributes": {"a": "1"}}
    second = SPAN | {"score": 0.5, "attributes": {"a": "2", "b": "3"}, "code": "C16"}
    [record] = read([{"text": TEXT, "entities": [first, second]}])
    assert record.entities == [Entity(2, 4, "DIS", 0.9, {"a": "1", "b": "3"}, "C16")]
    assert "or code, which were left out: 1" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"text": TEXT, "entities": []}] * 3, indent=2),
        [{"originalText": TEXT, "entities": []}] * 3,
        "胃 O\n\n" * 3,
    ],
)
def test_a_test_file_without_its_answers_needs_a_decision(read, content):
    with pytest.raises(InputError, match=r"3 of 3 .*--empty-notes"):
        read(content)
    assert len(read(content, empty_notes="keep")) == 3


def test_notes_on_one_line_stay_apart(read):
    assert len(read("\r".join([json.dumps({"text": TEXT, "label": [[2, 4, "DIS"]]})] * 2))) == 2


def test_a_first_note_without_entities_does_not_decide_the_format(read, quotes):
    assert quotes(read([{"text": "无", "entities": []}, LAYOUTS[6]])) == [[], [("胃癌", "DIS")]]


def test_format_overrules(read, quotes):
    row = {**NOTE, "spans": [{"start": 0, "end": 2, "label": "ACT"}]}
    assert quotes(read([row])) == [[("胃癌", "DIS")]]
    assert quotes(read([row], format="prodigy")) == [[("确诊", "ACT")]]
    with pytest.raises(InputError, match="label-studio"):
        read([row], format="xml")


def test_other_fields_become_meta(read):
    [record] = read([{**NOTE, "id": 7, "patient": "p1", "meta": {"ward": 3}}])
    assert (record.id, record.meta) == (7, {"patient": "p1", "ward": 3})


def test_a_line_without_an_entities_field_is_not_a_negative_example(read, caplog):
    records = read([NOTE, {"text": "未标注"}, {"text": "无", "entities": []}])
    assert [record.text for record in records] == [TEXT, "无"]
    assert "not annotated: 1" in caplog.text and "line 2" in caplog.text
    assert "未标注" not in caplog.text
    with pytest.raises(InputError, match="none of its notes is annotated"):
        read([{"text": "未标注"}])


def test_another_encoding_must_be_named(read):
    content = json.dumps(NOTE, ensure_ascii=False).encode("gb18030")
    with pytest.raises(InputError, match=r"line 1.*--encoding.*gb18030.*cp1252"):
        read(content)
    assert read(content, encoding="gb18030")[0].text == TEXT
    with pytest.raises(InputError, match="not an encoding"):
        read(content, encoding="chinese-windows")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "secret', "not valid JSON"),
        ('"secret"', "JSON object"),
        ('{"text": 3, "entities": []}', '"text"'),
        ('{"text": "secret", "entities": "secret"}', '"entities"'),
        ('{"text": "secret", "entities": [{"start": 0.5, "end": 1, "label": "A"}]}', '"start"'),
        ('{"text": "secret", "entities": [{"start": 0, "end": 1, "label": " "}]}', '"label"'),
        ('{"text": "secret", "entities": [], "unknown": [[0, 9]]}', '"unknown"'),
        ('{"text": "secret\\ud83d", "entities": []}', "lone surrogate"),
        ('{"text": "secret", "entities": [], "ward": "\\ud83d"}', "lone surrogate"),
        (f'{SECRET}"code": "\\ud83d"}}]}}', "lone surrogate"),
        (f'{SECRET}"code": 250.00}}]}}', '"code"'),
        (f'{SECRET}"score": "high"}}]}}', '"score"'),
        (f'{SECRET}"attributes": ["negated"]}}]}}', '"attributes"'),
        (f'{SECRET}"attributes": {{"a": ["b"]}}}}]}}', '"attributes"'),
        (f'{SECRET}"code": null}}], "looked_for": ["B"]}}', "'A', which is not in .*looked_for"),
        ('{"text": "secret", "entities": [], "looked_for": "A"}', '"looked_for"'),
        ('{"text": "secret", "entities": [], "a": ' + "[" * 700 + "]" * 700 + "}", "nested"),
    ],
)
def test_a_bad_line_is_named_and_not_quoted(read, line, cause):
    with pytest.raises(InputError, match=rf"notes\.jsonl, line 3: .*{cause}") as error:
        read(f"{json.dumps(NOTE)}\n\n{line}\n")
    assert "secret" not in str(error.value)


def test_a_note_over_the_limit_is_refused(read):
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        read([NOTE, {"text": "a" * (MAX_NOTE_LENGTH + 1), "entities": []}])


def test_paths_without_notes_are_refused(save, tmp_path):
    for path, cause in [
        (tmp_path / "absent", "no such file"),
        (save(""), "no annotated notes"),
        (save([NOTE], "folder/a.jsonl").parent, "name the file itself"),
        (save("text", "notes.spacy"), "not a spaCy DocBin"),
        (save(b"PK\x03\x04", "notes.zip"), "damaged"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_notes(path)


def _damaged(value, data):
    """``value`` with one part of it replaced."""
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 5)):
        key = data.draw(st.sampled_from(list(value if type(value) is dict else range(len(value)))))
        value = value.copy()
        value[key] = _damaged(value[key], data)
        return value
    return data.draw(st.sampled_from([None, True, -1, 99, 10**30, 1.5, "", "x", [], [[]], [1], {}]))


@given(st.data())
def test_damaged_files_are_read_soundly_or_refused(data):
    contents = [json.dumps(_damaged(row, data)) for row in LAYOUTS]
    pieces = st.sampled_from([*" \t\n#;019T胃", "O", "B-X", "E-X", "T1\tX 0 1", "-DOCSTART-"])
    contents.append("".join(data.draw(st.lists(pieces))))
    name = data.draw(st.sampled_from([None, None, None, *FORMATS[:-1]]))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.txt").write_bytes(TEXT.encode())
        for content in contents:
            path = Path(folder, "x.ann" if name == "brat" else "notes")
            path.write_bytes(content.encode())
            with suppress(InputError):
                for record in read_notes(path, ReadOptions(name)):
                    for start, end, label in (entity.key for entity in record.entities):
                        assert label and 0 <= start < end <= len(record.text)


@pytest.mark.parametrize(
    ("name", "notes", "entities", "unusable"),
    [
        ("yidu-s4k/subtask1_training_part1.txt", 400, 7342, 0),
        ("yidu-s4k/subtask1_test_set_with_answer.json", 379, 6002, 0),
        ("resume-ner/train.char.bmes", 3821, 13436, 2),
        ("resume-ner/test.char.bmes", 477, 1630, 0),
        ("cmedqaner/train.json", 1673, 12610, 15),
        ("cmedqaner/dev.txt", 175, 1024, 0),
        ("cantemist/train-set", 501, 6396, 0),
        ("cantemist/test-set", 300, 3633, 0),
    ],
)
def test_public_corpora(shared_data, name, notes, entities, unusable):
    records = read_notes(shared_data / name)
    assert len(records) == notes
    assert sum(len(record.entities) for record in records) == entities
    assert sum(len(record.unusable) for record in records) == unusable


def test_both_copies_of_yidu_read_the_same(shared_data):
    folder, name = shared_data / "yidu-s4k", "subtask1_training_part2.txt"
    # Their texts are not compared: one copy masks a few more hospital names.
    plain, with_bom = (
        [(note.id, len(note.text), note.entities) for note in read_notes(path)]
        for path in (folder / name, folder / "variant-bom" / name)
    )
    assert plain == with_bom
