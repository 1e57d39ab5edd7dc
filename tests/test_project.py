"""The wheel, and project.yml's workflow as run with it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner
from weasel.util import commands, load_project_config

from spacy_clinical_ner.cli import workflow
from spacy_clinical_ner.cli.app import app
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.reading import read_notes

ROOT = Path(__file__).parent.parent
PACKAGE = "spacy_clinical_ner"


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file())
    return {file for file in files if "__pycache__" not in file.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder that the wheel is installed in, without its dependencies."""
    # Built from a copy, because setuptools packs whatever an earlier build left in a checkout.
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in ("pyproject.toml", "setup.cfg", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for name in (PACKAGE, "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    python("-m", "build", "--wheel", "--no-isolation", cwd=source)
    [wheel] = (source / "dist").iterdir()
    assert wheel.stat().st_size < 50_000_000
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", target, wheel)
    return target


def test_the_wheel_holds_every_module_and_data_file(installed):
    presets = {"configs" / path for path in files_in(ROOT / "configs")}
    assert files_in(installed / PACKAGE) == files_in(ROOT / PACKAGE) | presets


def test_the_workflow_runs_from_the_wheel_with_the_projects_own_config(installed, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(ROOT / "assets" / "sample-es", tmp_path / "assets" / "sample-es")
    preset = (ROOT / "configs" / "fast.cfg").read_text("utf-8")
    (tmp_path / "configs").mkdir()
    edited = preset.replace("[settings]", "[settings]\nedited = true")
    edited = edited.replace("max_steps = 0", "max_steps = 100")
    (tmp_path / "configs" / "fast.cfg").write_text(edited, "utf-8")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}

    find_preset = (
        f"from {PACKAGE}.architectures.presets import preset_paths;"
        "import json; print(json.dumps(str(preset_paths()['fast'])))"
    )
    assert Path(json.loads(python("-c", find_preset, **outside))).is_relative_to(installed)

    run_all = ("-m", "spacy", "project", "run", "all", ".", "--vars.corpus", "sample-es")
    shown = python(*run_all, **outside)
    output = tmp_path / "output" / "sample-es" / "fast"
    config = (output / "model-best" / "config.cfg").read_text("utf-8")
    assert "edited = true" in config
    assert 'lang = "es"' in config
    scores = json.loads((output / "scores.json").read_bytes())
    assert scores["ents_f"] > 0.3
    assert scores["seen_notes"] == 0
    assert len((output / "predictions.jsonl").read_bytes().splitlines()) == scores["notes"]
    assert b"SYMPTOM" in shown.split(workflow.EXAMPLE_NOTES["es"].encode())[1]


def fetch_as_on_windows(data, monkeypatch):
    monkeypatch.setattr(commands, "is_windows", True)
    project = load_project_config(ROOT, overrides={"vars.data": data})
    [[line]] = (step["script"] for step in project["commands"] if step["name"] == "fetch")
    CliRunner().invoke(app, commands.split_command(line)[3:], catch_exceptions=False)


def test_on_windows_the_data_folder_may_have_spaces(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fetch_as_on_windows(shutil.copytree(sample, tmp_path / "my 病历").as_posix(), monkeypatch)
    assert read_notes(Path("output/sample/notes/dev.jsonl")) == read_notes(sample / "dev.jsonl")


def test_backslashes_in_the_data_folder_are_refused_with_advice(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        fetch_as_on_windows(r"C:\data\yidu", monkeypatch)
    assert "forward slashes" in capsys.readouterr().out
    # These backslashes happen to be JSON escapes, so Weasel lets them through.
    with pytest.raises(InputError, match="forward slashes"):
        fetch_as_on_windows(r"C:\temp\notes", monkeypatch)
