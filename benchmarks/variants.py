"""What it costs a model when notes are written another way, or their entities come as lists.

python -m benchmarks.variants NAME=MODEL=GOLD... [--page docs/benchmarks.md]
"""

import random
import re
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import typer
from spacy.language import Language

from spacy_clinical_ner.core.records import Entity, Record, nesting_layers
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.pipeline.loading import find_entities, known_labels, load_pipeline
from spacy_clinical_ner.training.layouts import insert

from .pages import fill, markdown_table

HEADINGS = {"zh": "出院小结：", "es": "Resumen:", "en": "Summary:"}
# What goes before and after each item. "{}" is its number.
LISTS = {
    "lines": ("", "\n"),
    "indents": ("     ", " \r\n"),
    "tabs": ("", "\t"),
    "bullets": ("▪ ", "\n"),
    "dashes": ("  - ", "\n"),
    "numbers": ("{}. ", "\n"),
    "table cells": ("| {} | ", " | 2021-03-04 |\n"),
    "tab cells": ("{}\t", "\t12/2020\n"),
}
ITEMS = 5


def sprinkle(string: str, rate: float) -> Callable[[Record], Record]:
    """Put ``string`` between that share of the pairs of letters."""

    def vary(note: Record) -> Record:
        rng, pairs = random.Random(note.text), re.finditer(r"(?<=[^\W\d])(?=[^\W\d])", note.text)
        return insert(note, [pair.start() for pair in pairs if rng.random() < rate], string)

    return vary


def respell(change: Callable[[str], str]) -> Callable[[Record], Record]:
    """Change the text, where that leaves its length alone."""
    return lambda note: (
        replace(note, text=new) if len(new := change(note.text)) == len(note.text) else note
    )


def wrap_words(text: str) -> str:
    wrapper = textwrap.TextWrapper(
        72, expand_tabs=False, replace_whitespace=False, break_on_hyphens=False
    )
    wrapped = ((line, "\n".join(wrapper.wrap(line))) for line in text.split("\n"))
    return "\n".join(new if len(new) == len(old) else old for old, new in wrapped)


def wrap_characters(note: Record) -> Record:
    return insert(
        note, [line.end() for line in re.finditer(r"[^\n]{38}(?=[^\n])", note.text)], "\n"
    )


def without_accents(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", char)[0] for char in text)


def spellings(lang: str) -> dict[str, Callable[[Record], Record]]:
    shared = {
        "as written": lambda note: note,
        "soft hyphens": sprinkle("\u00ad", 0.15),
        "zero-width spaces": sprinkle("\u200b", 0.15),
    }
    if lang != "zh":
        changes = {"hard wraps": wrap_words, "capitals": str.upper, "no accents": without_accents}
        return shared | {name: respell(change) for name, change in changes.items()}
    import opencc

    return shared | {
        "hard wraps": wrap_characters,
        "spaces inside words": sprinkle(" ", 0.03),
        "traditional characters": respell(opencc.OpenCC("s2tw").convert),
    }


def as_lists(notes: list[Record], lang: str, before: str, after: str) -> list[Record]:
    """The notes' distinct outermost mentions, a few of one label to each list."""
    mentions = {
        (entity.label, quote[:1].upper() + quote[1:])
        for note in notes
        for layer in nesting_layers(note.entities)[:1]
        for entity in layer
        if "\n" not in (quote := note.text[entity.start : entity.end].strip())
    }
    items = random.Random(0).sample(sorted(mentions), len(mentions))
    items.sort(key=lambda item: item[0])
    lists = []
    for first in range(0, len(items), ITEMS):
        text, entities = HEADINGS[lang] + "\n", []
        for number, (label, quote) in enumerate(items[first : first + ITEMS], 1):
            text += before.format(number)
            entities.append(Entity(len(text), len(text) + len(quote), label))
            text += quote + after
        lists.append(Record("", text, entities))
    return lists


def measure_variants(nlp: Language, gold: list[Record]) -> dict[str, dict[str, float]]:
    """Strict F1 for each way of writing the notes, and recall for each kind of list."""
    labels = frozenset(entity.label for note in gold for entity in note.entities)
    gold = [replace(note, looked_for=labels & known_labels(nlp)) for note in gold]

    def scores(notes: list[Record]) -> dict[str, float]:
        return strict_scores(zip(notes, find_entities(nlp, (n.text for n in notes)), strict=True))

    lists = {"commas": ("", "、" if nlp.lang == "zh" else ", "), **LISTS}
    if nlp.lang == "zh":
        lists["spaces"] = ("", " ")
    return {
        "f1": {
            name: scores([*map(vary, gold)])["ents_f"] for name, vary in spellings(nlp.lang).items()
        },
        "recall": {
            name: scores(as_lists(gold, nlp.lang, *way))["ents_r"] for name, way in lists.items()
        },
    }


def variants_table(results: dict[str, dict[str, dict[str, float]]]) -> str:
    def cell(figures: dict[str, float], name: str, measure: str) -> str:
        if name not in figures:
            return ""
        first, usual = next(iter(figures.items()))
        if name == first:
            return f"{100 * usual:.1f}"
        return (
            f"{100 * (figures[name] - usual):+.1f}"
            if measure == "f1"
            else f"{figures[name] / usual:.0%}"
        )

    rows = [
        [f"{title}: {name}", *(cell(own[measure], name, measure) for own in results.values())]
        for measure, title in (("f1", "F1"), ("recall", "Recall in lists"))
        for name in dict.fromkeys(name for own in results.values() for name in own[measure])
    ]
    return markdown_table(["", *results], rows)


def main(runs: list[str], page: Path | None = None) -> None:
    results = {}
    for name, model, gold in (run.split("=") for run in runs):
        notes = read_notes(Path(gold), ReadOptions(empty_notes="keep"))
        results[name] = measure_variants(load_pipeline(model), notes)
    if page:
        fill(page, {"variants": variants_table(results)})
    else:
        print(variants_table(results))


if __name__ == "__main__":
    typer.run(main)
