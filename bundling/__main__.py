"""Build a language's bundled model and the start of ``accurate``, and put them in the package.

python -m bundling LANG DATA [--gpu-id N]

Finished steps are kept under output/bundle, so the command can be stopped and continued.
"""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Literal

import srsly
import typer

from spacy_clinical_ner.cli.options import GpuId
from spacy_clinical_ner.cli.workflow import run_command
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.pipeline.trainable import Trainable
from spacy_clinical_ner.pretraining.run import START
from spacy_clinical_ner.recognition.storage import (
    BUNDLED,
    Files,
    find_component,
    read_files,
    write_files,
)
from spacy_clinical_ner.recognition.weights import round_rows
from spacy_clinical_ner.text.batching import batched
from spacy_clinical_ner.training.run import is_finished

from .material import Material, gather
from .recipes import PRETRAINED_ROWS, RECIPES, START_BITS, Recipe

OUTPUT = Path("output/bundle")


def build(
    lang: str, preset: str, material: Material, recipe: Recipe, folder: Path, gpu_id: int
) -> Files:
    """Pretrain and train in ``folder``. ``accurate`` begins from the bundled model, widened."""

    def run(command: str, notes: Path, output: Path, *options: object) -> None:
        run_command(command, notes, "--lang", lang, "-o", output, "--gpu-id", gpu_id, *options)

    epochs, stages = recipe.courses[preset]
    folder.mkdir(parents=True, exist_ok=True)
    model, text, dev = folder / "pretrained", folder / "text.jsonl", folder / "dev.jsonl"
    if not (model / START).exists():
        sample = next(batched(material.pretraining_text, size=recipe.characters))
        srsly.write_jsonl(text, ({"text": passage} for passage in sample))
        beginning = ("--from", "none") if preset == "fast" else ("--preset", preset)
        learning = "--teacher", recipe.teacher, "--epochs", epochs
        rows = "--components.clinical_ner.model.embedder.max_rows", PRETRAINED_ROWS
        run("pretrain", text, model, *beginning, *learning, *rows)
    write_notes(material.dev, dev)
    for number, stage in enumerate(stages, start=1):
        earlier, model = model, folder / f"stage-{number}"
        if not is_finished(model):
            notes = model.with_suffix(".jsonl")
            gold, composed = material.train * stage.gold_repeats, material.composed
            write_notes([*gold, *composed[: stage.composed]], notes)
            learning = "--from", earlier, "--training.max_steps", stage.steps
            run("train", notes, model, "--dev", dev, "--empty-notes", "keep", *learning)
    return read_files(find_component(str(model)))


def as_start(files: Files) -> Files:
    """Only the embedder and the encoder, rounded so that they take little room in the wheel."""
    model = Trainable.from_files(files, "the model that was built")
    model.forget_labels()
    model.round_weights()
    table = model.shim.module.embedder.table
    table.data = round_rows(table.data, START_BITS)
    return model.to_files()


def bundle(lang: str, material: Material, recipe: Recipe, folder: Path, gpu_id: int) -> None:
    """Build what the recipe names, in the place of what the package has."""
    wide = BUNDLED / f"{lang}-accurate"
    write_files(build(lang, "fast", material, recipe, folder / "fast", gpu_id), BUNDLED / lang)
    # It grew out of the earlier model, and the new one must not begin from it.
    shutil.rmtree(wide, ignore_errors=True)
    if "accurate" in recipe.courses:
        built = build(lang, "accurate", material, recipe, folder / "accurate", gpu_id)
        write_files(as_start(built), wide)


def main(lang: Literal["en", "es", "zh"], data: Path, gpu_id: GpuId = -1) -> None:
    """DATA holds the folders that bundling/README.md lists."""
    recipe = RECIPES[lang]
    try:
        bundle(lang, gather(lang, data, recipe.composed), recipe, OUTPUT / lang, gpu_id)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Saved {BUNDLED / lang}. Next, write its scores into its card:")
    print(f"  python -m benchmarks.bundled {shlex.quote(str(data))}")


if __name__ == "__main__":
    typer.run(main)
