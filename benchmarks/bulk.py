"""Notes per second and peak memory of ``clinical-ner annotate``, beside ``nlp.pipe``.

    python -m benchmarks.bulk MODEL NOTES.jsonl

Each figure is for a whole fresh process, so start-up and loading the model are included. Memory
is the resident memory of that process and its workers, summed, and sampled four times a second.
"""

import json
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.formats.notes.source import Source

from .process import measure

# The same model on one thread, with nothing written.
NLP_PIPE = """
import json, sys, torch
from spacy_clinical_ner.pipeline.loading import load_pipeline

torch.set_num_threads(1)
with open(sys.argv[2], encoding="utf-8") as lines:
    for doc in load_pipeline(sys.argv[1]).pipe(json.loads(line)["text"] for line in lines):
        pass
"""


def write_notes(texts: list[str], count: int, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, text in enumerate(islice(cycle(texts), count)):
            file.write(json.dumps({"id": number, "text": text}, ensure_ascii=False) + "\n")


def main(
    model: str,
    notes: Path,
    count: Annotated[list[int] | None, typer.Option(help="By default 10000 and 100000.")] = None,
) -> None:
    rows = (row for batch in Source(notes).batches() for row in batch)
    texts = [row.text for row in rows if isinstance(row, Record)]
    print(f"{len(texts):,} notes of {sum(map(len, texts)) / len(texts):,.0f} characters, cycled\n")
    print("| Notes | Run | Seconds | Notes/s | Against `nlp.pipe` | Peak memory, MB |")
    print("|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        path, output = Path(scratch, "notes.jsonl"), Path(scratch, "out.jsonl")
        annotate = ["-m", "spacy_clinical_ner", "annotate", model, str(path), "-o", str(output)]
        runs = {
            "`nlp.pipe`": ["-c", NLP_PIPE, model, str(path)],
            "`annotate --workers 1`": [*annotate, "--overwrite", "--workers", "1"],
            "`annotate --workers 2`": [*annotate, "--overwrite", "--workers", "2"],
        }
        # Numba compiles its kernels on first use, which the first row should not pay for.
        write_notes(texts, 100, path)
        measure(*runs["`nlp.pipe`"])
        for size in count or (10_000, 100_000):
            write_notes(texts, size, path)
            baseline = 0.0
            for name, arguments in runs.items():
                seconds, peak, _ = measure(*arguments)
                baseline = baseline or seconds
                print(
                    f"| {size:,} | {name} | {seconds:.1f} | {size / seconds:,.0f} "
                    f"| {baseline / seconds:.2f} | {peak / 1e6:,.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
