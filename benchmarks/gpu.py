"""Run the GPU tests, then train every preset briefly on the GPU and time it beside spaCy's ``ner``.

python -m benchmarks.gpu DATA
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import typer

from spacy_clinical_ner.architectures.presets import preset_paths
from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.pipeline.devices import use_device

from .annotation import Suite, make_suites, prepare, speed_table, time_suite


def main(data: Path, gpu_id: int = 0) -> None:
    try:
        use_device(gpu_id)
    except InputError as error:
        sys.exit(f"Error: {error}")
    subprocess.run([sys.executable, "-m", "pytest", "tests/test_gpu.py"], check=True)
    suites, results = make_suites(data), {}
    for name in ("Yidu-S4K", "CANTEMIST"):
        bench = replace(suites[name].bench, gpu_id=gpu_id)
        suite = Suite(bench, tuple(preset_paths()), ("pipe",))
        prepare(suite)
        results[name] = time_suite(suite)
    print(speed_table(results))


if __name__ == "__main__":
    typer.run(main)
