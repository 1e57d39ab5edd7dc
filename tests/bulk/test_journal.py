from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_clinical_ner.bulk.journal import Journal
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.files import sole_writer

COMMAND = "notes.jsonl -o out.jsonl"
OUTPUT, PARTIAL, JOURNAL = (Path(f"out.jsonl{end}") for end in ("", ".partial", ".journal"))


@pytest.fixture
def stopped(annotate, write_notes, small_batches):
    """A run that stopped halfway. Gives the files as a whole run leaves them."""
    write_notes(20)
    annotate(COMMAND)
    output, journal = OUTPUT.read_bytes(), JOURNAL.read_bytes()
    OUTPUT.unlink()
    PARTIAL.write_bytes(output[: len(output) // 2])
    return output, journal


def test_a_killed_run_resumes(annotate, annotate_apart, faulty, write_notes, read_output):
    notes = write_notes(1200, n1100="DIE ONCE")
    assert annotate_apart(f"{COMMAND} --workers 1", faulty).returncode == 9
    assert len(read_output(PARTIAL)) == 1000
    assert not OUTPUT.exists()
    assert annotate(COMMAND, model=faulty).exit_code == 0
    assert [line["id"] for line in read_output()] == [note["id"] for note in notes]
    assert set(Path().glob("out*")) == {OUTPUT, JOURNAL}


@settings(max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_the_files_may_be_cut_anywhere(annotate, stopped, data):
    output, journal = stopped
    OUTPUT.unlink(missing_ok=True)
    PARTIAL.write_bytes(output[: data.draw(st.integers(0, len(output)))])
    JOURNAL.write_bytes(journal[: data.draw(st.integers(journal.index(b"\n") + 1, len(journal)))])
    annotate(COMMAND)
    assert (OUTPUT.read_bytes(), JOURNAL.read_bytes()) == stopped


def test_finished_batches_are_not_annotated_again(annotate, stopped, monkeypatch):
    from spacy_clinical_ner.bulk.annotator import Annotator

    seen, original = [], Annotator.__call__
    monkeypatch.setattr(Annotator, "__call__", lambda a, b: seen.append(b[0].id) or original(a, b))
    annotate(COMMAND)
    annotate(COMMAND)
    assert seen == ["n8", "n12", "n16"]


def test_changes_are_refused(annotate, stopped, other_ruler, write_notes, read_output):
    before = PARTIAL.read_bytes()
    with pytest.raises(InputError, match="model changed"):
        annotate(COMMAND, model=other_ruler)
    with pytest.raises(InputError, match="options changed"):
        annotate(f"{COMMAND} --no-text")
    write_notes(20, n19="new")
    with pytest.raises(InputError, match="input changed"):
        annotate(COMMAND)
    assert PARTIAL.read_bytes() == before
    annotate(f"{COMMAND} --overwrite")
    assert [line["text"] for line in read_output()][19:] == ["new"]


def test_standard_input_is_checked_too(annotate, write_notes, small_batches, read_output):
    write_notes(10)
    notes = Path("notes.jsonl").read_bytes()
    annotate("- -o out.jsonl", stdin=notes)
    PARTIAL.write_bytes(OUTPUT.read_bytes()[:-5])
    OUTPUT.unlink()
    with pytest.raises(InputError, match="input changed"):
        annotate("- -o out.jsonl", stdin=notes.replace(b"n5", b"m5"))
    annotate("- -o out.jsonl", stdin=notes)
    assert len(read_output()) == 10


def test_an_edited_result_is_left_alone(annotate, stopped):
    annotate(COMMAND)
    edited = OUTPUT.read_bytes().replace(b"SYM", b"DIS")
    OUTPUT.write_bytes(edited)
    with pytest.raises(InputError, match="exists already"):
        annotate(COMMAND)
    assert OUTPUT.read_bytes() == edited


@pytest.mark.parametrize("batches_done", [0, 2])
def test_a_stopped_overwrite_resumes(
    annotate, write_notes, small_batches, read_output, monkeypatch, batches_done
):
    write_notes(20)
    OUTPUT.write_bytes(b"old")
    appended, append = [], Journal.append

    def stop_in_time(journal, result):
        if len(appended) == batches_done:
            raise KeyboardInterrupt
        appended.append(append(journal, result))

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", stop_in_time)
        assert annotate(f"{COMMAND} --overwrite").exit_code == 130
    assert OUTPUT.read_bytes() == b"old"
    OUTPUT.write_bytes(b"someone else's")
    with pytest.raises(InputError, match="exists already"):
        annotate(COMMAND)
    OUTPUT.write_bytes(b"old")
    annotate(COMMAND)
    assert [line["id"] for line in read_output()] == [f"n{i}" for i in range(20)]


def test_a_second_run_is_kept_out(annotate, write_notes):
    write_notes(1)
    with (
        sole_writer(OUTPUT, lock=Path("out.jsonl.lock")),
        pytest.raises(InputError, match="Another run"),
    ):
        annotate(COMMAND)
