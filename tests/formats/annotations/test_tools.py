import json
import zipfile

import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes

TEXT = "tos y fiebre"
COUGH, FEVER = [0, 3, "SYM"], [6, 12, "SYM"]


def doccano_zip(folder, **members):
    with zipfile.ZipFile(folder / "export.zip", "w") as archive:
        archive.writestr("__MACOSX/._ana.jsonl", b"\xff")
        for name, notes in members.items():
            rows = [{"id": n, "text": TEXT, "label": label} for n, label in enumerate(notes)]
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    return folder / "export.zip"


def test_doccano_zip_gives_the_annotated_copy(tmp_path, quotes):
    path = doccano_zip(tmp_path, ana=[[COUGH], [], [COUGH]], wei=[[], [FEVER], [COUGH]])
    expected = [[("tos", "SYM")], [("fiebre", "SYM")], [("tos", "SYM")]]
    assert quotes(read_notes(path)) == expected
    assert quotes(read_notes(path, ReadOptions(annotator="ana"))) == expected


def test_annotator_settles_conflicts(tmp_path, quotes):
    path = doccano_zip(tmp_path, ana=[[COUGH]], eva=[[]], wei=[[FEVER]])
    for annotator in (None, "eva", "nobody"):
        with pytest.raises(InputError, match=r"--annotator.*ana,wei"):
            read_notes(path, ReadOptions(annotator=annotator))
    assert quotes(read_notes(path, ReadOptions(annotator="eva,wei,ana"))) == [[("fiebre", "SYM")]]


def test_many_empty_notes_need_a_decision(read):
    rows = [{"text": TEXT, "label": []}] * 3 + [{"text": TEXT, "label": [COUGH]}] * 3
    with pytest.raises(InputError, match=r"3 of 6 .*--empty-notes keep.*--empty-notes drop"):
        read(rows)
    assert len(read(rows, empty_notes="keep")) == 6
    assert len(read(rows, empty_notes="drop")) == 3
    assert len(read([{"text": TEXT, "entities": []}] * 6)) == 6


def answer(verdict, *spans, text=TEXT, **fields):
    spans = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
    return {"text": text, "spans": spans, "answer": verdict, **fields}


def test_prodigy_keeps_each_annotators_last_accepted_answer(read, quotes):
    rows = [answer("accept", COUGH), answer("accept", FEVER), answer("reject", COUGH)]
    rows += [answer("ignore", text="otra"), {"text": "nada", "answer": "accept"}]
    assert quotes(read(rows)) == [[("fiebre", "SYM")], []]
    with pytest.raises(InputError, match="must be accept"):
        read([answer("yes", COUGH)])


def test_prodigy_binary_answers_leave_the_rest_unknown(read, quotes):
    rows = [answer("accept", span, text=TEXT + ".", _view_id="ner") for span in (COUGH, FEVER)]
    records = read(rows)
    assert quotes(records) == [[("tos", "SYM"), ("fiebre", "SYM")]]
    assert records[0].unknown == [(3, 6), (12, 13)]


def annotation(user, *spans, **fields):
    values = [{"start": s, "end": e, "text": TEXT[s:e], "labels": [label]} for s, e, label in spans]
    result = [{"type": "labels", "value": value} for value in values]
    return {"completed_by": user, "result": result, **fields}


def task(number, *annotations, **fields):
    data = {"patient": "p1", "nota": TEXT}
    return {"id": number, "data": data, "annotations": annotations, **fields}


def test_label_studio_takes_only_gold(read, quotes):
    records = read(
        [
            task(1, annotation(1, COUGH), annotation(2, was_cancelled=True)),
            task(2, annotation(1, was_cancelled=True)),
            task(3, predictions=[annotation(0, COUGH)]),
            task(4, annotation(1, COUGH), annotation(2, FEVER, ground_truth=True)),
        ]
    )
    assert quotes(records) == [[("tos", "SYM")], [("fiebre", "SYM")]]
    assert [(note.id, note.meta) for note in records] == [(n, {"patient": "p1"}) for n in (1, 4)]


def test_a_submitted_empty_annotation_is_a_conflict(read, quotes):
    rows = [task(1, annotation(1, COUGH), annotation(2))]
    with pytest.raises(InputError, match="disagree"):
        read(rows)
    assert quotes(read(rows, annotator="2")) == [[]]


def test_label_studio_refuses_addresses_and_html_regions(read):
    with pytest.raises(InputError, match="never fetched"):
        read([task(1, annotation(1, COUGH), data={"text": "/data/upload/1/note.txt"})])
    region = {"start": "/p[1]", "end": "/p[1]", "startOffset": 0, "endOffset": 3, "labels": ["A"]}
    with pytest.raises(InputError, match="HyperText"):
        read([task(1, {"result": [{"type": "labels", "value": region}]})])


def test_label_studio_quotes_with_escaped_line_breaks(read, quotes):
    region = {"start": 0, "end": 8, "text": "tos\\nseca", "labels": ["SYM"]}
    row = {"text": "tos\nseca", "label": [region]}
    assert quotes(read([row])) == [[("tos\nseca", "SYM")]]


def test_notes_that_someone_judged_to_be_empty_need_no_decision(read, caplog):
    assert len(read([answer("accept", text=f"nada {n}") for n in range(5)])) == 5
    assert (
        len(read([task(0, annotation(1, COUGH)), *(task(n, annotation(1)) for n in (1, 2, 3))]))
        == 4
    )
    assert not caplog.text
    with pytest.raises(InputError, match="--empty-notes"):
        read([{"text": f"nada {n}", "spans": []} for n in range(5)])


@pytest.mark.parametrize("labels", [{}, {"labels": []}, {"labels": None}])
def test_a_region_without_a_label_is_unusable(read, quotes, labels):
    regions = [{"start": 6, "end": 12, **labels}, {"start": 0, "end": 3, "labels": ["SYM"]}]
    results = [{"type": "labels", "value": region} for region in regions]
    full = task(1, {"result": results}, data={"text": TEXT})
    for row in (full, {"text": TEXT, "label": regions}):
        records = read([row])
        assert quotes(records) == [[("tos", "SYM")]]
        assert records[0].unusable == [(6, 12, "(none)", "it has no label")]


def test_label_studio_choices_for_a_region_are_its_attributes(read, caplog):
    def result(region, kind, name, **value):
        start, end, _ = {"a": COUGH, "b": FEVER}[region]
        value |= {"start": start, "end": end}
        return {"id": region, "type": kind, "from_name": name, "value": value}

    results = [
        result("a", "choices", "assertion", choices=["negated", "uncertain"]),
        result("a", "labels", "label", labels=["SYM"]),
        result("b", "labels", "label", labels=["SYM"]),
        result("b", "textarea", "Code", text=["R50.9"]),
        {"id": "c", "type": "choices", "from_name": "quality", "value": {"choices": ["good"]}},
    ]
    negated = Entity(*COUGH, None, {"assertion": "negated"})
    [record] = read([task(1, {"result": results}, data={"text": TEXT})])
    assert record.entities == [negated, Entity(*FEVER, code="R50.9")]
    assert "were left out: 1" in caplog.text and "are not read: 1" in caplog.text
    flat = {"text": TEXT, "label": [results[1]["value"]], "assertion": [results[0]["value"]]}
    assert read([flat])[0].entities == [negated]


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_clinical_ner.formats.decoding.MAX_UNPACKED_BYTES", 100)
    assert len(read_notes(doccano_zip(tmp_path, ana=[[COUGH]]))) == 1
    with pytest.raises(InputError, match=r"export\.zip unpacks to more than .* limit"):
        read_notes(doccano_zip(tmp_path, ana=[[COUGH]], wei=[[COUGH]]))
