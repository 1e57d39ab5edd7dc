import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_workflow_runs_on_the_sample(sample, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copytree(sample, tmp_path / "assets" / "sample")
    command = [sys.executable, "-m", "spacy", "project", "run", "all", tmp_path]
    shown = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    output = tmp_path / "output" / "sample" / "fast"
    scores = json.loads((output / "scores.json").read_bytes())
    assert scores["ents_f"] > 0.4
    assert scores["seen_notes"] == 0
    assert len((output / "predictions.jsonl").read_bytes().splitlines()) == scores["notes"]
    assert "恶心".encode() in shown
