"""The package's structure, as CONTRIBUTING.md draws it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "spacy_clinical_ner"
ORDER = [
    "cli",
    "pretraining",
    "training",
    "bulk",
    "pipeline",
    "architectures",
    "context",
    "linking",
    "recognition",
    "learning",
    "layers",
    "crf",
    "evaluation",
    "corpus",
    "formats",
    "text",
    "core",
]


def imported_parts(path):
    depth = len(path.relative_to(PACKAGE).parts)
    nodes = ast.walk(ast.parse(path.read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.level == depth)
    return {(node.module or node.names[0].name).partition(".")[0] for node in imports}


def test_every_folder_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(ORDER)
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


@pytest.mark.parametrize("part", ORDER[:-1])
def test_imports_run_one_way(part):
    imported = set().union(*map(imported_parts, (PACKAGE / part).rglob("*.py")))
    assert imported and imported.isdisjoint(ORDER[: ORDER.index(part)])


def test_the_work_itself_needs_no_spacy():
    parts = "recognition", "learning", "context", "linking"
    paths = [path for part in parts for path in PACKAGE.glob(f"{part}/[a-z]*.py")]
    modules = ", ".join(f"spacy_clinical_ner.{path.parent.name}.{path.stem}" for path in paths)
    script = f"import sys, {modules}; sys.exit('spacy' in sys.modules or 'thinc' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_public_definitions_have_docstrings():
    bare = [
        f"{path.relative_to(PACKAGE)}: {node.name}"
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and not (node.name.startswith("_") or ast.get_docstring(node))
    ]
    assert bare == []
