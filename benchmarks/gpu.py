"""Run the GPU tests, then train every preset on the GPU and time it beside spaCy's ``ner``.

python -m benchmarks.gpu [--data DIR]
"""

import subprocess
import sys
from pathlib import Path

import typer

from spacy_clinical_ner.architectures.presets import preset_paths
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.pipeline.devices import use_device

from .runs import Bench


def main(data: Path | None = None, gpu_id: int = 0) -> None:
    try:
        use_device(gpu_id)
    except InputError as error:
        sys.exit(f"Error: {error}")
    subprocess.run([sys.executable, "-m", "pytest", "tests/test_gpu.py"], check=True)
    print("| Corpus | Preset | Test F1 | Training, in epochs of `ner` | `nlp.pipe`, times `ner` |")
    print("|---|---|--:|--:|--:|")
    for corpus in ("yidu", "cantemist"):
        bench = Bench.public(corpus, data, Path("output/gpu"))
        bench.gpu_id = gpu_id
        epoch = bench.ner("ner", "--epochs", 1)["epoch_seconds"]
        runs = {preset: bench.ours(preset, "--preset", preset) for preset in preset_paths()}
        speeds = bench.speed("speed", ["ner", *runs])
        for preset, run in runs.items():
            ratio = speeds[preset]["pipe"] / speeds["ner"]["pipe"]
            figures = f"{100 * run['ents_f']:.1f} | {run['seconds'] / epoch:.1f} | {ratio:.1f}"
            print(f"| {corpus} | `{preset}` | {figures} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
