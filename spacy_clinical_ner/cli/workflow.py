"""The steps that project.yml cannot spell out, run as ``python -m`` this module.

A variable in project.yml cannot depend on another, so it cannot name its corpus's language.
"""

import shlex
import subprocess
import sys
from pathlib import Path

import typer

from ..core.errors import InputError
from ..corpus.public import find_corpus
from .options import GpuId

# Made-up notes, by language.
EXAMPLE_NOTES = {
    "zh": "患者右下腹疼痛两天，伴恶心，无发热。腹部CT提示急性阑尾炎，予头孢曲松，拟行阑尾切除术。",
    "es": "Varón con tos y dolor de espalda. La biopsia confirma un adenocarcinoma de pulmón.",
    "en": "A woman with hypertension developed acute renal failure after a week on gentamicin.",
}

steps = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@steps.command()
def train(corpus: str, splits: Path, config: Path, output: Path, gpu_id: GpuId = -1) -> None:
    """Run clinical-ner train in the corpus's language, on the splits that fetch wrote."""
    notes = [splits / "train.jsonl", "--dev", splits / "dev.jsonl"]
    settings = ["--lang", find_corpus(corpus).lang, "--preset", config, "--gpu-id", gpu_id]
    run_command("train", *notes, *settings, "-o", output, "--overwrite")


@steps.command()
def show(corpus: str, model: Path, gpu_id: GpuId = -1) -> None:
    """Run clinical-ner annotate on a made-up note in the corpus's language."""
    note = EXAMPLE_NOTES[find_corpus(corpus).lang]
    run_command("annotate", model, "--text", note, "--gpu-id", gpu_id)


def run_command(*arguments: object) -> None:
    """Print the command as a user would type it, run it, and exit if it fails."""
    words = [str(argument) for argument in arguments]
    print(f"clinical-ner {shlex.join(words)}", flush=True)
    if status := subprocess.call([sys.executable, "-m", "spacy_clinical_ner", *words]):
        raise typer.Exit(status)


if __name__ == "__main__":
    # A redirected stream on Windows has the locale's encoding, which may lack Chinese.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        steps()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
