"""Corpora whose gold entities say whether they are present, negated or uncertain.

Each has a dev part, on which the cues were written, and a test part that was not looked at.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from spacy_clinical_ner.core.records import Entity, Record, fingerprint
from spacy_clinical_ner.corpus.public import load_public

LABELLED_BY_A_MODEL = Path(__file__).parent / "data" / "yidu-assertions.csv"
# Each note, after the name of its part.
Parts = Iterator[tuple[str, Record]]


class Corpus(NamedTuple):
    lang: str
    read: Callable[[Path], Parts]
    marks_affirmed: bool = True


def _mention(start: int, end: int, assertion: str) -> Entity:
    return Entity(start, end, "FINDING", attributes={"assertion": assertion})


def ct_ebm_sp(data: Path) -> Parts:
    """Its disorders, procedures and drugs."""
    values = {"Negated": "negated", "Speculated": "uncertain"}
    for split, notes in load_public("ct-ebm-sp", data / "ct-ebm-sp").items():
        for note in notes:
            mentions = [
                _mention(*e.offsets, values.get(e.attributes.get("Assertion", ""), "present"))
                for e in note.trimmed().entities
                if e.label in ("DISO", "PROC", "CHEM")
            ]
            yield "test" if split == "test" else "dev", Record(note.id, note.text, mentions)


def nubes(data: Path) -> Parts:
    """The disorders, procedures and drugs within the scope of a cue that is a word of its own."""
    for path in sorted((data / "nubes").glob("SAMPLE-*/*.ann")):
        spans, scopes = {}, []
        for line in path.read_text("utf-8").splitlines():
            if span := re.match(r"(T\d+)\t(\w+) (\d+) (\d+)\t", line):
                spans[span[1]] = span[2], int(span[3]), int(span[4])
            elif scope := re.match(r"R\d+\tScope Arg1:(T\d+) Arg2:(T\d+)", line):
                scopes.append(scope.groups())
        cued = [(spans[cue][0], *spans[of][1:]) for cue, of in scopes if {cue, of} <= spans.keys()]
        mentions = []
        for label, start, end in spans.values():
            kinds = {kind for kind, first, last in cued if first <= start and end <= last}
            values = {"negated" if kind.startswith("Neg") else "uncertain" for kind in kinds}
            if (
                label in ("DISO", "PROC", "SUBS")
                and len(values) == 1
                and "NegMorMarker" not in kinds
            ):
                mentions.append(_mention(start, end, *values))
        text = path.with_suffix(".txt").read_bytes().decode("utf-8")
        yield "dev" if path.parent.name <= "SAMPLE-005" else "test", Record("", text, mentions)


def negex_kit(data: Path) -> Parts:
    """The capitals that mark the condition are undone. Copies of a sentence stay in one part."""
    for line in (data / "negex-kit" / "first-half.tsv").read_text("utf-8").splitlines()[1:]:
        _, condition, text, status, *_ = line.split("\t")
        if found := re.search(r"\s+".join(map(re.escape, condition.upper().split())), text):
            text = text[: found.start()] + found[0].lower() + text[found.end() :]
            mention = _mention(*found.span(), "negated" if status == "Negated" else "present")
            yield "test" if fingerprint(text.lower()) % 2 else "dev", Record("", text, [mention])


def yidu(data: Path, strata: tuple[str, ...] = ("random", "enriched")) -> Parts:
    """Mentions in its training notes, which a language model labelled."""
    texts = {str(n.id): n.text for n in load_public("yidu", data / "yidu-s4k")["train"]}
    mentions = defaultdict(list)
    with LABELLED_BY_A_MODEL.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["stratum"] in strata:
                mention = _mention(int(row["start"]), int(row["end"]), row["assertion"])
                mentions[row["part"], row["note"]].append(mention)
    for (part, name), entities in mentions.items():
        yield part, Record(name, texts[name], entities)


CORPORA = {
    "CT-EBM-SP": Corpus("es", ct_ebm_sp),
    "NUBes": Corpus("es", nubes, marks_affirmed=False),
    "NegEx kit": Corpus("en", negex_kit),
    "Yidu-S4K, random": Corpus("zh", lambda data: yidu(data, ("random",))),
    "Yidu-S4K, with added doubts": Corpus("zh", yidu),
}
