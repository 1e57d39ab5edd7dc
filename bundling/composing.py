"""Hospital notes, composed from the sentences and words in ``assets/LANG-hospital``."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from spacy_clinical_ner.core.records import Entity, Record

from .chinese_terms import public_terms, read_lines
from .styles import STYLES

ASSETS = Path(__file__).parent.parent / "assets"
CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")
MARKUP = re.compile(
    r"\[(?P<letter>[a-z]):(?P<literal>[^\[\]]+)\]|\{(?P<slot>[\w.-]+)(?P<many>\*)?\}"
)
NUMBER = re.compile(r"(\d+(?:\.(\d+))?)-([\d.]+)")

# A section's sentences come from this many neighbouring lines, which tend to share a specialty.
NEIGHBOURS = 12
TO_ASCII = str.maketrans("，：；（）“”", ',:;()""')

# How often a slot is filled from the public term lists, and not from ours.
PUBLIC_SHARE = {"disease": 0.6, "operation": 0.6, "cancer": 0.3, "resection": 0.4, "drug": 0.25}

Piece = tuple[str, str | None]


def write_notes(lang: str, count: int, data: Path, seed: int = 0) -> list[Record]:
    """For Chinese, ``data`` holds ``icd-zh/`` and ``thuocl/``."""
    writer = Writer(lang, public_terms(data) if lang == "zh" else {}, random.Random(seed))
    return [writer.note(f"{lang}-hospital-{seed}-{index}") for index in range(count)]


class Writer:
    """Fills the sentences' markup at random."""

    def __init__(self, lang: str, public: dict[str, list[str]], rng: random.Random) -> None:
        self.lang, self.style, self.public, self.rng = lang, STYLES[lang], public, rng
        assets = ASSETS / f"{lang}-hospital"
        self.sections = {path.stem: read_lines(path) for path in assets.glob("sentences/*.txt")}
        self.words: dict[str, list[Piece]] = {}
        for path in sorted(assets.glob("words/*/*.txt")):
            folder = path.parent.name
            words = [(word, None if folder == "plain" else folder) for word in read_lines(path)]
            for slot in {path.stem, folder}:
                self.words.setdefault(slot, []).extend(words)

    def note(self, note_id: str) -> Record:
        """One note, in one style of punctuation."""
        pieces: list[Piece] = []
        shortest, longest = self.style.lengths
        while not shortest <= sum(len(text) for text, _ in pieces) <= longest:
            pieces = self.chinese_text() if self.lang == "zh" else self.spaced_text()
        text, entities = "", []
        for piece, label in pieces:
            if label:
                entities.append(Entity(len(text), len(text) + len(piece), label))
            text += piece
        return Record(
            note_id, text.translate(TO_ASCII) if self.rng.random() < 0.2 else text, entities
        )

    def chinese_text(self) -> list[Piece]:
        """Some writers run their sentences on with commas."""
        run_on, pieces = self.rng.choice([0, 0, 0.5]), []
        for sentence in self.sentences():
            if pieces and pieces[-1][0].endswith("。") and self.rng.random() < run_on:
                pieces[-1] = (pieces[-1][0][:-1] + "，", None)
            pieces.extend(self.fill(sentence))
        return pieces

    def spaced_text(self) -> list[Piece]:
        """Each sentence begins with a capital. One without a full stop has a line of its own."""
        pieces, gap = [], ""
        for sentence in self.sentences():
            (first, label), *rest = (piece for piece in self.fill(sentence) if piece[0])
            is_prose = sentence.endswith(".")
            pieces += [
                (gap if is_prose or not gap else "\n", None),
                (first[0].upper() + first[1:], label),
                *rest,
            ]
            gap = " " if is_prose else "\n"
        return pieces

    def sentences(self) -> Iterator[str]:
        """The templates of one note, in order."""
        for section, most in self.rng.choice(self.style.plans).items():
            lines = self.sections[section]
            start = self.rng.randrange(1 - NEIGHBOURS, len(lines))
            window = range(max(start, 0), min(start + NEIGHBOURS, len(lines)))
            count = min(self.rng.randint(1, most), len(window))
            yield from (lines[index] for index in sorted(self.rng.sample(window, count)))

    def fill(self, template: str) -> Iterator[Piece]:
        """A template's stretches of text, each with its label or None."""
        template = CHOICE.sub(lambda match: self.rng.choice(match[1].split("|")), template)
        end = 0
        for match in MARKUP.finditer(template):
            yield template[end : match.start()], None
            end = match.end()
            if match["letter"]:
                yield self.flat(match["literal"]), self.style.labels[match["letter"]]
            elif match["many"]:
                separator = self.rng.choice(self.style.separators)
                items = [tuple(self.slot(match["slot"])) for _ in range(self.rng.randint(2, 3))]
                for index, item in enumerate(dict.fromkeys(items)):
                    yield separator if index else "", None
                    yield from item
            else:
                yield from self.slot(match["slot"])
        yield template[end:], None

    def flat(self, template: str) -> str:
        """A template's text alone, since entities do not nest."""
        return "".join(text for text, _ in self.fill(template))

    def slot(self, name: str) -> Iterator[Piece]:
        """A number in the range that ``name`` spells, or a word from the list that it names."""
        if number := NUMBER.fullmatch(name):
            value = self.rng.uniform(float(number[1]), float(number[3]))
            yield f"{value:.{len(number[2] or '')}f}", None
            return
        word, label = self.rng.choice(self.words[name])
        if self.public.get(name) and self.rng.random() < PUBLIC_SHARE[name]:
            word = self.rng.choice(self.public[name])
        yield from [(self.flat(word), label)] if label else self.fill(word)
