import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app

TERMS = {"胃癌": "DIS", "头痛": "SYM", "=1+1": "ODD", "[bold]": "ODD"}


def save_ruler(path, terms, *, faulty=False):
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": term} for term, label in terms.items()]
    )
    if faulty:
        nlp.add_pipe("faulty")
    nlp.to_disk(path)
    return path


@pytest.fixture(scope="session")
def ruler(tmp_path_factory):
    return save_ruler(tmp_path_factory.mktemp("ruler"), TERMS)


@pytest.fixture
def other_ruler(tmp_path):
    return save_ruler(tmp_path / "other", {"胃癌": "DIS"})


@pytest.fixture
def faulty(tmp_path, monkeypatch):
    """The ruler, followed by a component that any process started from here can load."""
    plugin = tmp_path / "plugin"
    info = plugin / "faulty-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: faulty\nVersion: 0\n", encoding="utf-8")
    (info / "entry_points.txt").write_text(
        "[spacy_factories]\nfaulty = faulty:make_faulty\n", encoding="utf-8"
    )
    shutil.copy(Path(__file__).with_name("faulty.py"), plugin)
    monkeypatch.syspath_prepend(plugin)
    monkeypatch.setenv("PYTHONPATH", str(plugin), prepend=os.pathsep)
    monkeypatch.setenv("FAULTY_FOLDER", str(tmp_path))
    importlib.import_module("faulty")
    model = save_ruler(tmp_path / "faulty", TERMS, faulty=True)
    (tmp_path / "loads").unlink()
    return model


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("spacy_clinical_ner.formats.notes.source.BATCH_ROWS", 4)


@pytest.fixture
def annotate(ruler):
    """Run the command in this process. An InputError is raised as it is."""

    def run(arguments, model=ruler, stdin=None):
        words = arguments.split() if isinstance(arguments, str) else arguments
        return CliRunner().invoke(
            app, ["annotate", str(model), *words], input=stdin, catch_exceptions=False
        )

    return run


@pytest.fixture
def annotate_apart():
    """Run the command in a process of its own."""

    def run(arguments, model):
        command = [sys.executable, "-m", "spacy_clinical_ner", "annotate", model]
        return subprocess.run(
            [*command, *arguments.split()], capture_output=True, encoding="utf-8", timeout=300
        )

    return run


@pytest.fixture
def write_notes():
    """Write notes.jsonl. The keywords replace texts, as in ``n5="DIE"``."""

    def write(count, **texts):
        texts = {f"n{i}": "头痛" * (i % 3) + f"第{i}天" for i in range(count)} | texts
        notes = [{"id": note_id, "text": text} for note_id, text in texts.items()]
        lines = "".join(json.dumps(note) + "\n" for note in notes)
        Path("notes.jsonl").write_bytes(lines.encode())
        return notes

    return write


@pytest.fixture
def read_output():
    return lambda name="out.jsonl": list(map(json.loads, Path(name).read_bytes().splitlines()))
