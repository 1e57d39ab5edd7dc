import re

import pytest
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes

NOTE = {"text": "tos y fiebre", "entities": [[0, 3, "SYM"]]}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_check_reports_each_kind_of_finding(save):
    train = save([NOTE, {"text": "tos", "entities": [[0, 3, "[/b]\x1b[2J"], [0, 2, "SYM"]]}])
    output = run("check", train, save([NOTE], "test.jsonl"), "--lang", "es")
    assert re.search(r"Entities +3 +1", output)
    assert re.search(r"Recall ceiling +66\.67% +100\.00%", output)
    assert "line 2: SYM at 0-2: starts or ends inside a token" in output
    assert "2 copies across files" in output
    assert re.search(r"\[/b\] \[2J is not in .*test\.jsonl", output)
    assert '"tos": SYM 2, [/b] [2J 1' in output


def test_check_lists_everything_on_request(save):
    path = save([{"text": f"tos {n}", "entities": [[0, 2, "SYM"]]} for n in range(12)])
    assert "and 2 more" in run("check", path, "--lang", "es")
    assert run("check", path, "--lang", "es", "--all").count("inside a token") == 12


@pytest.mark.parametrize(
    "target", ["out.jsonl", "out.spacy --lang es", "out", "out.jsonl --to doccano"]
)
def test_convert_joins_its_inputs(save, tmp_path, quotes, target):
    name, *options = target.split()
    run("convert", save([NOTE]), save("asma B-DIS\n", "z.bio"), "-o", tmp_path / name, *options)
    assert quotes(read_notes(tmp_path / name)) == [[("tos", "SYM")], [("asma", "DIS")]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("notes.jsonl -o brat/../notes.jsonl", "also read"),
        ("brat -o brat/a.txt --to jsonl", "also read"),
        ("brat/a.ann -o brat/a.txt --to jsonl", "also read"),
        ("notes.jsonl -o brat", "new or empty folder"),
        ("notes.jsonl -o brat --to jsonl", "is a folder"),
        ("notes.jsonl -o out.spacy", "--lang"),
        ("notes.jsonl -o out.csv", "--to"),
    ],
)
def test_convert_refuses_and_changes_nothing(save, tmp_path, monkeypatch, arguments, cause):
    files = [save([NOTE]), save("tos", "brat/a.txt"), save("T1\tSYM 0 3\ttos\n", "brat/a.ann")]
    before = {path: path.read_bytes() for path in files}
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        run("convert", *arguments.split())
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_convert_replaces_a_file_only_when_asked(save):
    source, output = save([NOTE], "no${te}s.jsonl"), save("precious", "ou${t}.jsonl")
    with pytest.raises(InputError, match="--overwrite"):
        run("convert", source, "-o", output)
    assert output.read_bytes() == b"precious"
    run("convert", source, "-o", output, "--overwrite")
    assert "ou${t}.jsonl" in run("check", output, "--lang", "es")


def test_check_shows_the_stumps_that_inclusive_ends_leave(save):
    note = {"text": "患者确诊胃癌，服用替吉奥", "entities": [[4, 5, "DIS"], [9, 11, "DRUG"]]}
    output = run("check", save([note] * 3), "--lang", "zh")
    assert 'DIS: "胃" 3' in output and 'DRUG: "替吉" 3' in output


def test_check_lists_repeated_ids(save):
    path = save([NOTE | {"id": note_id} for note_id in (7, "a", "7")])
    output = run("check", path, "--lang", "es")
    assert re.search(r'Repeated ids: 1\n +"7" names 2 notes: .*line 1; .*line 3', output)
