"""The ready-made models' scores, written into their cards.

python -m benchmarks.bundled DATA [--part dev] [--model LANG=MODEL]

Only the bundled models' scores on the test part are written.
"""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import srsly
import typer

from spacy_clinical_ner.recognition.storage import BUNDLED

from .pages import fill, markdown_table
from .process import measure
from .runs import COMMAND, Bench

OUTPUT = Path("output/benchmarks")
YIDU_LABELS = (
    "disease=疾病和诊断",
    "drug=药物",
    "treatment=手术",
    "body=解剖部位",
    "test=影像检查",
    "test=实验室检验",
)


class Gold(NamedTuple):
    corpus: str
    name: str
    label_map: tuple[str, ...] = ()


GOLD = {
    "es": [
        Gold("spaccc", "SPACCC"),
        Gold("cardioccc", "CardioCCC"),
        Gold("cantemist", "CANTEMIST"),
    ],
    "en": [Gold("bc5cdr", "BC5CDR")],
    "zh": [Gold("cmedqaner", "cMedQANER"), Gold("yidu", "Yidu-S4K", YIDU_LABELS)],
}


def score_rows(model: str, gold: Gold, data: Path, part: str) -> list[list[str]]:
    """A corpus without a test split is scored on its dev notes."""
    bench = Bench.public(gold.corpus, data, OUTPUT)
    notes = bench.test if part == "test" and bench.test.exists() else bench.dev
    options = "--empty-notes", "keep", *(("--map", *gold.label_map) if gold.label_map else ())
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "scores.json")
        measure("-m", COMMAND, "evaluate", model, notes, "--json", output, *options)
        scores = srsly.read_json(output)

    def row(name: str, count: int, strict: dict[str, Any], overlap: float) -> list[str]:
        figures = *(strict[key] for key in "prf"), overlap
        return [name, f"{count:,}", *(f"{100 * figure:.1f}" for figure in figures)]

    total = {key: scores[f"ents_{key}"] for key in "prf"}
    loose, counts = scores["overlap"], scores["gold_per_type"]
    rows = [row(f"**{gold.name}, {notes.stem}**", scores["gold"], total, loose["ents_r"])]
    for label, own in scores["ents_per_type"].items() if len(counts) > 1 else ():
        rows.append(
            row(f"`{label}`", counts.get(label, 0), own, loose["ents_per_type"][label]["r"])
        )
    return rows


def main(data: Path, part: str = "test", model: list[str] | None = None) -> None:
    header = ["", "Entities", "Precision", "Recall", "F1", "Overlap recall"]
    for lang, name in (
        [pair.split("=") for pair in model] if model else zip(GOLD, GOLD, strict=True)
    ):
        rows = [row for gold in GOLD[lang] for row in score_rows(name, gold, data, part)]
        if part == "test" and not model:
            fill(BUNDLED / f"{lang}.md", {"scores": markdown_table(header, rows)})
        else:
            print(markdown_table(header, rows))


if __name__ == "__main__":
    typer.run(main)
