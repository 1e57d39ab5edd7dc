import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import spacy

from spacy_clinical_ner.core import extras
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes

TABLE = "n,note,patient\n1,无胃癌，=1+1,@p\n-2,好,q\n"
OPTIONS = "--format csv --id-column n --text-column note --keep-column patient"
NEGATED = {"attributes": {"assertion": "negated", "experiencer": "patient"}}
LATER_COLUMNS = ["assertion", "experiencer", "code", "term", "code_score"]


def test_jsonl(annotate, read_output):
    assert annotate(f"- -o out.jsonl {OPTIONS}", stdin=TABLE.encode()).exit_code == 0
    entities = [
        {"start": 1, "end": 3, "label": "DIS", "text": "胃癌", "score": None, **NEGATED},
        {"start": 4, "end": 8, "label": "ODD", "text": "=1+1", "score": None, **NEGATED},
    ]
    assert read_output() == [
        {"id": "1", "text": "无胃癌，=1+1", "entities": entities, "patient": "@p"},
        {"id": "-2", "text": "好", "entities": [], "patient": "q"},
    ]
    assert [len(note.entities) for note in read_notes(Path("out.jsonl"))] == [2, 0]


def test_csv_has_no_formula(annotate):
    annotate(f"- -o out.csv {OPTIONS}", stdin=TABLE.encode())
    assert list(csv.reader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())) == [
        ["id", "patient", "start", "end", "label", "text", "score", *LATER_COLUMNS],
        ["1", "'@p", "1", "3", "DIS", "胃癌", "", "negated", "patient", "", "", ""],
        ["1", "'@p", "4", "8", "ODD", "'=1+1", "", "negated", "patient", "", "", ""],
        ["-2", "q", *[""] * 10],
    ]


def test_parquet(annotate):
    annotate(f"- -o out.parquet {OPTIONS}", stdin=TABLE.encode())
    assert [list(row.values()) for row in pq.read_table("out.parquet").to_pylist()] == [
        ["1", "@p", 1, 3, "DIS", "胃癌", None, "negated", "patient", None, None, None],
        ["1", "@p", 4, 8, "ODD", "=1+1", None, "negated", "patient", None, None, None],
        ["-2", "q", *[None] * 10],
    ]


def test_no_text_leaves_no_word_of_a_note(annotate, tmp_path):
    for name in ("out.jsonl", "out.csv", "out.parquet"):
        annotate(f"- -o {name} --no-text {OPTIONS}", stdin=TABLE.encode())
    assert "text" not in pq.read_schema("out.parquet").names
    assert b"DIS" in Path("out.jsonl").read_bytes()
    assert not any("胃癌".encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_trained_model_gives_what_the_pipeline_gives(annotate, model_path, read_output):
    notes = Path(__file__).parents[2] / "assets/sample/test.jsonl"
    annotate([str(notes), "-o", "out.jsonl"], model=model_path)
    nlp, found = spacy.load(model_path), 0
    for note, line in zip(read_notes(notes), read_output(), strict=True):
        doc = nlp(note.text)
        spans = doc.spans["clinical_ner"]
        written = {
            (e["start"], e["end"], e["label"], e["text"]): e["score"] for e in line["entities"]
        }
        assert written == pytest.approx(
            {(s.start_char, s.end_char, s.label_, s.text): s._.confidence for s in spans}, abs=1e-4
        )
        found += len(spans)
    assert found


def test_a_file_name_is_not_a_template(annotate, write_notes, read_output):
    write_notes(2)
    Path("notes.jsonl").rename("no${te}s [bold].jsonl")
    result = annotate(["no${te}s [bold].jsonl", "-o", "o${u}t[bold].jsonl"])
    assert "o${u}t[bold].jsonl: 2" in result.stderr
    assert len(read_output("o${u}t[bold].jsonl")) == 2


@pytest.mark.parametrize("cue", ["TERMINATE", "DIE ONCE"])
def test_a_stopped_run_leaves_nothing_for_long(annotate, annotate_apart, faulty, write_notes, cue):
    write_notes(1200, n1100=cue)
    assert annotate_apart("notes.jsonl -o to/out.csv --workers 1", faulty).returncode in (130, 9)
    # Only a kill gives the run no chance to clear up.
    assert any(Path("to").iterdir()) == (cue == "DIE ONCE")
    annotate("notes.jsonl -o to/out.csv")
    assert list(Path("to").iterdir()) == [Path("to/out.csv")]


def test_one_note_in_the_terminal(annotate):
    lines = annotate(["--text", "[bold]胃癌"]).stdout.splitlines()
    assert [line.split() for line in lines[1:]] == [
        ["0", "6", "ODD", "[bold]", "present", "patient"],
        ["6", "8", "DIS", "胃癌", "present", "patient"],
    ]


def test_bad_rows_are_listed_without_their_text(annotate, faulty, write_notes, read_output):
    write_notes(4, n1=["secret"], n2="RAISE secret")
    for _ in ("the run", "its repeat"):
        result = annotate("notes.jsonl -o out.jsonl", model=faulty)
        assert result.exit_code == 3
        assert 'line 2: "text" is missing' in result.stderr
        assert "line 3: the model failed with ValueError" in result.stderr
        assert "secret" not in result.output
        assert [line["id"] for line in read_output()] == ["n0", "n3"]


def test_a_model_that_fails_on_every_note_stops_the_run(annotate, faulty, write_notes):
    write_notes(2, n0="RAISE", n1="RAISE")
    with pytest.raises(InputError, match="line 1: the model failed"):
        annotate("notes.jsonl -o out.csv", model=faulty)
    assert not Path("out.csv").exists()


def test_a_file_without_a_good_row_leaves_no_output(annotate):
    with pytest.raises(InputError, match=r"line 1: .* not a JSON object"):
        annotate("- -o out.jsonl", stdin=json.dumps("a"))
    assert not list(Path().iterdir())


def test_no_notes(annotate):
    annotate("- -o out.parquet", stdin="")
    assert pq.read_table("out.parquet").num_rows == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("notes.jsonl", "-o OUTPUT"),
        ("notes.jsonl -o out.jsonl --text a", "either"),
        ("notes.jsonl -o out.xlsx", "must end in"),
        ("notes.jsonl -o notes.jsonl --overwrite", "is the input"),
        (". --format jsonl -o out.jsonl", "is the input"),
        ("notes.jsonl -o out.jsonl --no-text --keep-column text", "different columns"),
        ("notes.jsonl -o out.csv --keep-column label", "column of that name"),
        ("notes.jsonl -o out.jsonl --gpu-id 0 --workers 2", "one process"),
    ],
)
def test_refusals(annotate, write_notes, arguments, message):
    write_notes(1)
    with pytest.raises(InputError, match=message):
        annotate(arguments)
    assert list(Path().iterdir()) == [Path("notes.jsonl")]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_other_results_are_replaced_only_when_asked(annotate, write_notes, name):
    write_notes(1)
    Path(name).write_bytes(b"precious")
    with pytest.raises(InputError, match="--overwrite"):
        annotate(f"notes.jsonl -o {name}")
    assert Path(name).read_bytes() == b"precious"
    annotate(f"notes.jsonl -o {name} --overwrite")
    assert b"n0" in Path(name).read_bytes()


@pytest.mark.parametrize(
    ("options", "extra"), [("-o out.parquet", "parquet"), ("-o out.jsonl --ray local", "ray")]
)
def test_a_missing_extra_is_named(annotate, write_notes, monkeypatch, options, extra):
    write_notes(1)
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=rf"pip install .*\[{extra}\]"):
        annotate(f"notes.jsonl {options}")


def test_notes_in_another_language_are_refused_and_a_stray_one_is_listed(
    annotate, model_path, write_notes
):
    spanish = "la paciente acude por tos y fiebre de tres días " * 3
    write_notes(2, n0=spanish, n1=spanish)
    with pytest.raises(InputError, match=r"notes.jsonl: the model is for Chinese \(zh\)"):
        annotate("notes.jsonl -o out.jsonl", model=model_path)
    assert list(Path().iterdir()) == [Path("notes.jsonl")]
    write_notes(5, n3=spanish)
    result = annotate("notes.jsonl -o out.jsonl", model=model_path)
    assert result.exit_code == 3 and "line 4: the note is not in Chinese (zh)" in result.stderr
