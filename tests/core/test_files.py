from pathlib import Path

import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.files import atomic_output


def write_folder(path, content):
    path.mkdir()
    (path / "file").write_bytes(content)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("write", [Path.write_bytes, write_folder])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_output_and_nothing_else(tmp_path, write, error):
    write(tmp_path / "out", b"old")
    before = contents(tmp_path)
    with pytest.raises(error), atomic_output(tmp_path / "out") as staged:
        write(staged, b"new")
        raise error
    assert contents(tmp_path) == before and len(list(tmp_path.iterdir())) == 1


def test_a_folder_is_put_back_if_the_last_rename_fails(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    write_folder(tmp_path / "out", b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError), atomic_output(tmp_path / "out") as staged:
        write_folder(staged, b"new")
    assert contents(tmp_path) == {"out/file": b"old"}


def test_the_next_writer_mends_what_a_kill_between_the_renames_left(tmp_path):
    (tmp_path / ".out.scratch").mkdir()
    write_folder(tmp_path / ".out.scratch" / "out.old", b"old")
    write_folder(tmp_path / ".out.scratch" / "out", b"half")
    with pytest.raises(ValueError, match="stop"), atomic_output(tmp_path / "out"):
        raise ValueError("stop")
    assert contents(tmp_path) == {"out/file": b"old"}


def test_a_second_writer_is_refused_and_harms_nothing(tmp_path):
    with atomic_output(tmp_path / "out") as staged:
        staged.write_bytes(b"first")
        with pytest.raises(InputError, match="Another run"), atomic_output(tmp_path / "out"):
            pass
    assert contents(tmp_path) == {"out": b"first"}
