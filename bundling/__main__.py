"""Build a language's bundled model, and put it in the package.

python -m bundling LANG DATA [--gpu-id N]

Finished steps are kept under output/bundle, so the command can be stopped and continued.
"""

import shlex
import sys
from pathlib import Path
from typing import Literal

import srsly
import typer

from spacy_clinical_ner.cli.options import GpuId
from spacy_clinical_ner.cli.workflow import run_command
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.pretraining.run import START
from spacy_clinical_ner.recognition.storage import BUNDLED, find_component, read_files, write_files
from spacy_clinical_ner.text.batching import batched
from spacy_clinical_ner.training.run import is_finished

from .material import Material, gather
from .recipes import PRETRAINED_ROWS, RECIPES, Recipe

OUTPUT = Path("output/bundle")


def build(lang: str, material: Material, recipe: Recipe, folder: Path, gpu_id: int) -> Path:
    """Pretrain and train in ``folder``, and return the folder of the finished component."""

    def run(command: str, notes: Path, output: Path, *options: object) -> None:
        run_command(command, notes, "--lang", lang, "-o", output, "--gpu-id", gpu_id, *options)

    folder.mkdir(parents=True, exist_ok=True)
    model, text, dev = folder / "pretrained", folder / "text.jsonl", folder / "dev.jsonl"
    if not (model / START).exists():
        sample = next(batched(material.pretraining_text, size=recipe.characters))
        srsly.write_jsonl(text, ({"text": passage} for passage in sample))
        learning = "--from", "none", "--teacher", recipe.teacher, "--epochs", recipe.epochs
        rows = "--components.clinical_ner.model.embedder.max_rows", PRETRAINED_ROWS
        run("pretrain", text, model, *learning, *rows)
    write_notes(material.dev, dev)
    for number, stage in enumerate(recipe.stages, start=1):
        earlier, model = model, folder / f"stage-{number}"
        if not is_finished(model):
            notes = model.with_suffix(".jsonl")
            gold, composed = material.train * stage.gold_repeats, material.composed
            write_notes([*gold, *composed[: stage.composed]], notes)
            learning = "--from", earlier, "--training.max_steps", stage.steps
            run("train", notes, model, "--dev", dev, "--empty-notes", "keep", *learning)
    return find_component(str(model))


def main(lang: Literal["en", "es", "zh"], data: Path, gpu_id: GpuId = -1) -> None:
    """DATA holds the folders that bundling/README.md lists."""
    recipe = RECIPES[lang]
    try:
        material = gather(lang, data, recipe.composed)
        component = build(lang, material, recipe, OUTPUT / lang, gpu_id)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    write_files(read_files(component), BUNDLED / lang)
    print(f"Saved {BUNDLED / lang}. Next, write its scores into its card:")
    print(f"  python -m benchmarks.bundled {shlex.quote(str(data))}")


if __name__ == "__main__":
    typer.run(main)
