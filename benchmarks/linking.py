"""How often ``clinical_linker`` gives the right code, and what a long term list costs.

python -m benchmarks.linking DATA [--part dev] [--only-gold]

Only the test part is written into the manual. ``--only-gold`` trains no recognizer.
"""

import csv
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

import torch
import typer
from python_calamine import CalamineWorkbook

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.corpus.public import find_corpus
from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes
from spacy_clinical_ner.corpus.writing import write_notes
from spacy_clinical_ner.formats.term_lists import Term
from spacy_clinical_ner.linking.catalogue import TermList
from spacy_clinical_ner.linking.linker import Linker
from spacy_clinical_ner.linking.memory import Coded, coded_mentions

from .pages import fill, markdown_table
from .process import measure
from .runs import SEEDS, Bench, cached

OUTPUT = Path("output/linking")
LONG_LIST = 100_000
# It prints the seconds that a list takes, once the libraries and the kernels are loaded.
INDEXING = """
import spacy, sys, time
for terms in sys.argv[1:]:
    started, nlp = time.perf_counter(), spacy.blank("es")
    nlp.add_pipe("clinical_linker", config={"terms": terms}).worker.link([("carcinoma", "")])
print(time.perf_counter() - started)
"""
# A mention, and the codes of which it should get one.
Question = tuple[str, str, list[str]]


def accuracy(linker: Linker, questions: Sequence[Question]) -> float:
    """The best code counts, however weak. One of a row's two codes counts a half."""
    links = linker.link([(text, label) for text, label, _ in questions])
    return 100 * mean(
        bool(link and link.code in codes) / len(codes)
        for link, (_, _, codes) in zip(links, questions, strict=True)
    )


def on_gold(
    terms: list[Term], lang: str, train: list[Coded], questions: list[Question]
) -> list[str]:
    """The accuracy with the list alone, and trained."""
    listed, trained = Linker(TermList(terms, lang)), []
    for seed in SEEDS:
        torch.manual_seed(seed)
        trained.append(accuracy(listed.with_learnt(train), questions))
    return [f"{accuracy(listed, questions):.1f}", f"{mean(trained):.1f}"]


def icd_o(data: Path) -> list[Term]:
    rows = _rows(data / "cantemist" / "valid-codes.tsv")
    return [Term(term, code) for code, *terms in rows for term in dict.fromkeys(terms) if term]


def cantemist_norm(data: Path) -> dict[str, list[Record]]:
    def read(part: str) -> list[Record]:
        folder = data / "cantemist" / part.replace("-ner", "-norm")
        return read_notes(folder, ReadOptions(empty_notes="keep"))

    splits = find_corpus("cantemist").splits.items()
    return {split: [note for part in parts for note in read(part)] for split, parts in splits}


def yidu_n7k(data: Path, part: str) -> tuple[list[Term], list[Coded], list[Question]]:
    """Its rows name terms, and a few terms have several codes, so a term serves as its code."""

    def read(name: str) -> list[Question]:
        book = CalamineWorkbook.from_path(data / "yidu-n7k" / name)
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
        return [(str(text), "", str(terms).split("##")) for text, terms in rows]

    train = read("train.xlsx")
    questions = read("val.xlsx") if part == "test" else train[4::5]
    if part != "test":
        del train[4::5]
    coded = [Coded(text, "", c, n) for n, (text, _, codes) in enumerate(train) for c in codes]
    return [Term(t, t) for _, t in _rows(data / "yidu-n7k" / "code.txt")], coded, questions


def end_to_end(notes: dict[str, list[Record]], terms: Path, part: str) -> str:
    """F1 of span, label and code together, as ``train`` and ``evaluate`` give it."""
    paths = {split: OUTPUT / f"{split}.jsonl" for split in notes}
    for split, path in paths.items():
        write_notes(notes[split], path)
    bench = Bench("es", OUTPUT, **paths)

    def run(seed: int) -> dict:
        bench.fit(f"fast-{seed}", "--terms", terms, "--seed", seed)
        return bench.evaluate(f"fast-{seed}", paths[part])["codes"]["end_to_end"]

    scores = [cached(OUTPUT / f"{part}-{seed}.json", lambda seed=seed: run(seed)) for seed in SEEDS]
    return f"{100 * mean(score['f'] for score in scores):.1f}"


def index_cost(terms: list[Term]) -> str:
    """The long list is made of random pairs of the real terms' halves."""
    rng, words = random.Random(0), [term.text.split() for term in terms]
    pairs = (rng.sample(words, 2) for _ in range(LONG_LIST))
    made_up = [" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]) for a, b in pairs]
    path = write_terms((Term(text, str(n)) for n, text in enumerate(made_up)), OUTPUT / "long.csv")
    tiny = write_terms(terms[:10], OUTPUT / "tiny.csv")
    base, cost = measure("-c", INDEXING, tiny), measure("-c", INDEXING, tiny, path)
    seconds, memory = float(cost.lines[-1][1]), (cost.memory - base.memory) / 1e6
    return f"{LONG_LIST:,} terms are read and indexed in {seconds:.1f} s and {memory:.0f} MB.\n"


def write_terms(terms: Iterable[Term], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("term", "code", "label"), *terms])
    return path


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def main(data: Path, part: str = "test", only_gold: bool = False) -> None:
    terms, notes = icd_o(data), cantemist_norm(data)
    listed = write_terms(terms, OUTPUT / "icd-o.csv")
    questions = [(m.text, m.label, [m.code]) for m in coded_mentions(notes[part])]
    spanish = on_gold(terms, "es", coded_mentions(notes["train"]), questions)
    operations, coded, questions = yidu_n7k(data, part)
    rows = [
        ["CANTEMIST-NORM", *spanish, "" if only_gold else end_to_end(notes, listed, part)],
        ["Yidu-N7K", *on_gold(operations, "zh", coded, questions), ""],
    ]
    header = ["", "Accuracy, list alone", "Accuracy, trained", "F1, end to end"]
    tables = {"codes": markdown_table(header, rows), "indexing": index_cost(terms)}
    if part == "test" and not only_gold:
        fill(Path("docs/benchmarks.md"), tables)
    else:
        print(*tables.values())


if __name__ == "__main__":
    typer.run(main)
