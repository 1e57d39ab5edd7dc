import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.cli.workflow import EXAMPLE_NOTES
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.downloading import checksum
from spacy_clinical_ner.corpus.public import CORPORA, load_public
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.corpus.writing import write_notes

DOWNLOADS = Path("assets", "downloads", "toy")


@pytest.fixture
def served(sample, tmp_path, monkeypatch):
    """A copy of the sample, published on this machine as the corpus "toy"."""
    folder = shutil.copytree(sample, tmp_path / "served")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    checksums = {path.name: checksum(path) for path in folder.iterdir()}
    monkeypatch.setitem(
        CORPORA, "toy", replace(CORPORA["sample"], address=address, checksums=checksums)
    )
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)
    yield folder
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once(served, sample):
    assert load_public("toy") == load_public("sample", sample)
    shutil.rmtree(served)
    assert load_public("toy") == load_public("sample", sample)


@pytest.mark.parametrize(
    ("spoil", "cause"), [(Path.unlink, "404"), (lambda path: path.write_bytes(b"{}"), "checksum")]
)
def test_a_failed_download_keeps_nothing_and_says_where_the_files_go(served, spoil, cause):
    spoil(served / "dev.jsonl")
    with pytest.raises(InputError, match=cause) as error:
        load_public("toy")
    assert str(DOWNLOADS.resolve()) in str(error.value)
    assert not (DOWNLOADS / "dev.jsonl").exists()


def test_brat_folders_come_out_of_an_archive(served, tmp_path):
    notes, inner = read_notes(served / "dev.jsonl"), tmp_path / "tree" / "repo-1" / "data" / "a/ner"
    write_notes(notes, inner)
    shutil.make_archive(served / "repo", "zip", tmp_path / "tree")
    CORPORA["toy"] = replace(
        CORPORA["toy"],
        splits={"train": ["a/ner"], "test": ["a/ner"]},
        address=CORPORA["toy"].address + "repo.zip#data",
        checksums={"a/ner": checksum(inner)},
    )
    splits = load_public("toy")
    assert [note.text for note in splits["dev"]] == [notes[9].text, notes[19].text]
    assert len(splits["train"]) == 18


def test_a_folder_is_verified_whatever_its_line_ends(served, sample):
    path = served / "dev.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert load_public("toy", served) == load_public("sample", sample)
    path.write_bytes(path.read_bytes().replace(b"DRUG", b"TEST", 1))
    with pytest.raises(InputError, match="checksum"):
        load_public("toy", served)


def test_fetch_writes_the_splits_but_not_over_its_input(served):
    def fetch(*arguments):
        CliRunner().invoke(app, ["fetch", "toy", *arguments], catch_exceptions=False)

    fetch("-o", "out", "--data", "")
    assert read_notes(Path("out", "test.jsonl")) == read_notes(served / "test.jsonl")
    with pytest.raises(InputError, match="corpus itself"):
        fetch("-o", "served", "--data", "served")


def test_a_corpus_without_a_download_needs_its_folder_and_has_no_test_split(sample, tmp_path):
    with pytest.raises(InputError, match="Zenodo"):
        load_public("cardioccc")
    write_notes(read_notes(sample / "dev.jsonl"), tmp_path / "cases")
    splits = load_public("cardioccc", tmp_path / "cases")
    assert {split: len(notes) for split, notes in splits.items()} == {"train": 18, "dev": 2}


def test_an_unknown_corpus_is_refused():
    with pytest.raises(InputError, match="Choose from"):
        load_public("yido")


def test_the_workflow_has_a_note_to_show_for_every_corpus():
    assert {corpus.lang for corpus in CORPORA.values()} <= set(EXAMPLE_NOTES)


@pytest.mark.parametrize("name", ["sample", "sample-es"])
def test_a_sample_keeps_each_patient_in_one_split(name, sample):
    splits = load_public(name, sample.parent / name).values()
    patients = [{note.meta["patient"] for note in notes} for notes in splits]
    assert len(set.union(*patients)) == sum(map(len, patients))


@pytest.mark.parametrize(
    ("name", "folder", "sizes"),
    [
        ("yidu", "yidu-s4k", [900, 100, 379]),
        ("resume", "resume-ner", [3821, 463, 477]),
        ("cantemist", "cantemist", [751, 250, 300]),
        ("cmedqaner", "cmedqaner", [1673, 175, 215]),
        ("bc5cdr", "bc5cdr", [500, 500, 500]),
        ("ct-ebm-sp", "ct-ebm-sp", [720, 240, 240]),
        ("spaccc", "spaccc", [675, 75]),
        ("cardioccc", "cardioccc", [233, 25]),
    ],
)
def test_public_corpora_have_their_published_sizes(name, folder, sizes, shared_data):
    assert [len(notes) for notes in load_public(name, shared_data / folder).values()] == sizes
