"""``clinical_context``: its built-in cues beside negspacy, and an attribute that it has learnt.

python -m benchmarks.context DATA [--part dev] [--only-cues]

Only the test part is written into the manual.
"""

from collections.abc import Sequence
from pathlib import Path

import negspacy.negation  # noqa: F401  It registers the component.
import spacy
import typer
from negspacy.termsets import termset

from spacy_clinical_ner.context.reader import ContextReader
from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.evaluation.strict import precision_recall_f

from .assertions import CORPORA
from .pages import fill, markdown_table
from .runs import Bench

OUTPUT = Path("output/context")
# negspacy has no Chinese term set.
CHINESE_CUES = {
    "preceding_negations": ["否认", "无", "未见"],
    "following_negations": [],
    "pseudo_negations": ["无法"],
    "termination": ["但", "，"],
}


def by_our_cues(notes: Sequence[Record], lang: str) -> list[str]:
    places = [[entity.key for entity in note.entities] for note in notes]
    found = ContextReader(lang).read([note.text for note in notes], places)
    return [attributes["assertion"] for attributes in found]


def by_negspacy(notes: Sequence[Record], lang: str) -> list[str]:
    """It reads ``doc.ents``, which cannot overlap, so it is asked as often as that takes."""
    nlp = spacy.blank(lang)
    nlp.add_pipe("sentencizer")
    cues = CHINESE_CUES if lang == "zh" else termset(f"{lang}_clinical").get_patterns()
    negex = nlp.create_pipe("negex", config={"neg_termset": cues})
    verdicts = []
    for note, doc in zip(notes, nlp.pipe(note.text for note in notes), strict=True):
        spans = [doc.char_span(*entity.key, alignment_mode="expand") for entity in note.entities]
        negated: dict[tuple[int, int], bool] = {}
        while waiting := [span for span in spans if (span.start, span.end) not in negated]:
            doc.ents = spacy.util.filter_spans(waiting)
            negated |= {(span.start, span.end): span._.negex for span in negex(doc).ents}
        verdicts += ["negated" if negated[span.start, span.end] else "present" for span in spans]
    return verdicts


def score(value: str, gold: list[str], found: list[str], measure: str) -> float:
    right = sum(wanted == given == value for wanted, given in zip(gold, found, strict=True))
    return 100 * precision_recall_f(right, found.count(value), gold.count(value))[measure]


def cues_table(data: Path, part: str) -> str:
    rows = []
    for name, corpus in CORPORA.items():
        notes = [note for own, note in corpus.read(data) if own == part and note.entities]
        gold = [entity.attributes["assertion"] for note in notes for entity in note.entities]
        ours, theirs = (judge(notes, corpus.lang) for judge in (by_our_cues, by_negspacy))
        measure = "f" if corpus.marks_affirmed else "r"
        our_score, their_score = (score("negated", gold, own, measure) for own in (ours, theirs))
        doubts = gold.count("uncertain")
        rows.append(
            [
                name if corpus.marks_affirmed else f"{name}, recall",
                f"{gold.count('negated'):,}",
                f"{our_score:.1f}",
                f"{their_score:.1f}",
                f"{(100 - our_score) / (100 - their_score):.0%}",
                f"{doubts:,}" if doubts else "",
                f"{score('uncertain', gold, ours, measure):.1f}" if doubts else "",
            ]
        )
    header = ["F1", "Negated", "Ours", "negspacy", "Our share of its errors", "Uncertain", "Ours"]
    return markdown_table(header, rows)


def learnt_table(data: Path, part: str) -> str:
    bench = Bench.public("ct-ebm-sp", data, OUTPUT)
    if not bench.model("fast").exists():
        bench.fit("fast")
    scores = bench.evaluate("fast", getattr(bench, part))["attributes"]["Assertion"]
    rows = (
        [f"`{value}`", f"{own['gold']:,}", *(f"{100 * own[key]:.1f}" for key in "prf")]
        for value, own in scores.items()
    )
    return markdown_table(["", "Entities", "Precision", "Recall", "F1"], rows)


def main(data: Path, part: str = "test", only_cues: bool = False) -> None:
    tables = {"cues": cues_table(data, part)}
    if not only_cues:
        tables["learnt"] = learnt_table(data, part)
    if part == "test":
        fill(Path("docs/benchmarks.md"), tables)
    else:
        print(*tables.values())


if __name__ == "__main__":
    typer.run(main)
