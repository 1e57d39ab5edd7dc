"""The manual's examples: every python block, and every clinical-ner line of a bash block."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from spacy_clinical_ner.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|bash)\n(.*?)```(?:\n\n```output\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_and_print_what_the_page_shows(
    page, model_path, tmp_path, monkeypatch, capsys
):
    shutil.copytree(
        ROOT / "assets", tmp_path / "assets", ignore=shutil.ignore_patterns("downloads")
    )
    shutil.copytree(model_path, tmp_path / "model" / "model-best")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code, output in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            capsys.readouterr()
            exec(code, names)
            assert not output or capsys.readouterr().out == output
            continue
        for line in re.findall(r"^clinical-ner (.*)", code, re.MULTILINE):
            shorter = ["--training.max_steps", "20"] * line.startswith("train")
            result = CliRunner().invoke(app, shlex.split(line) + shorter, catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_every_option():
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    sections = {part.split("\n")[0]: part for part in page.split("\n## ")}
    for name, command in get_command(app).commands.items():
        text = sections[f"`{name}`"] + sections["Reading annotations"]
        options = {word for parameter in command.params for word in parameter.opts}
        assert [word for word in options if word[0] == "-" and f"`{word}" not in text] == []
