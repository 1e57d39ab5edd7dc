"""The time that ``clinical_context`` and ``clinical_linker`` add to finding the entities.

python -m benchmarks.followers DATA [--model NAME=MODEL]

NAME is a column of the table, and MODEL takes the place of its usual model.
"""

import gc
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import srsly
import torch
import typer

from spacy_clinical_ner.bulk.annotator import Annotator, Task
from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.corpus.public import load_public
from spacy_clinical_ner.formats.outputs.output_format import OutputFormat
from spacy_clinical_ner.formats.term_lists import Term

from .linking import OUTPUT, icd_o, write_terms
from .pages import fill, markdown_table
from .speed import FOLLOWERS, piped, seconds

WARM_UP, TURN = 100, 50


class Setting(NamedTuple):
    model: str
    texts: list[str]
    terms: list[Term]


def settings(data: Path) -> dict[str, Setting]:
    """No note is repeated, since the linker remembers a mention that it has met."""
    cases = [case["text"] for case in srsly.read_jsonl(data / "cantemist" / "unlabelled.jsonl")]
    yidu = [note.text for part in load_public("yidu", data / "yidu-s4k").values() for note in part]
    lines = (data / "icd-zh" / "ZD_INFO.dat").read_text("utf-8").splitlines()
    diagnoses = [Term(*reversed(line.split(" ", 1))) for line in lines if " " in line]
    return {
        "Bundled `es`": Setting("es", cases, icd_o(data)),
        "Bundled `zh`": Setting("zh", yidu, diagnoses),
        "Trained on codes": Setting(str(OUTPUT / "fast-0"), cases, []),
    }


def through(interface: str, annotator: Annotator) -> Callable[[list[str]], Any]:
    nlp = annotator.nlp
    return {
        "`nlp.pipe`": partial(piped, nlp, batch_size=None),
        "`nlp(text)`": lambda texts: [nlp(text) for text in texts],
        "`annotate`": lambda texts: annotator([Record(*pair) for pair in enumerate(texts)]),
    }[interface]


def added_shares(interface: str, setting: Setting) -> list[float]:
    """Three copies of the pipeline take turns: with neither component, with one, and with both."""
    task = Task(setting.model, OutputFormat("jsonl", (), True))
    if setting.terms:
        task = replace(task, terms=write_terms(setting.terms, OUTPUT / "timed.csv"))
    runs, spent = [], defaultdict(float)
    for kept in range(3):
        annotator = Annotator(task, one_thread=True)
        for name in FOLLOWERS[kept:]:
            annotator.nlp.remove_pipe(name)
        runs.append(through(interface, annotator))
        runs[-1](setting.texts[:WARM_UP])
    gc.collect()
    gc.freeze()
    for first in range(WARM_UP, len(setting.texts), TURN):
        for kept, run in enumerate(runs):
            spent[kept] += seconds(partial(run, setting.texts[first : first + TURN]))
    return [spent[1] / spent[0] - 1, spent[2] / spent[1] - 1]


def main(data: Path, model: list[str] | None = None) -> None:
    torch.set_num_threads(1)
    chosen = settings(data)
    if model:
        pairs = (pair.split("=") for pair in model)
        chosen = {name: chosen[name]._replace(model=own) for name, own in pairs}
    interfaces = "`nlp.pipe`", "`nlp(text)`", "`annotate`"
    shares = {way: [added_shares(way, own) for own in chosen.values()] for way in interfaces}
    rows = [
        [f"`{name}`, {way}", *(f"{own[number]:+.0%}" for own in shares[way])]
        for number, name in enumerate(FOLLOWERS)
        for way in interfaces
    ]
    table = markdown_table(["Added time", *chosen], rows)
    if model:
        print(table)
    else:
        fill(Path("docs/benchmarks.md"), {"followers": table})


if __name__ == "__main__":
    typer.run(main)
