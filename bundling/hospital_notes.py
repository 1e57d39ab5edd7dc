"""Chinese hospital notes, composed from the sentences and words in assets/zh-hospital."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from spacy_clinical_ner.core.records import Entity, Record

ASSETS = Path(__file__).parent.parent / "assets" / "zh-hospital"
LABELS = {
    "b": "body",
    "c": "crowd",
    "d": "disease",
    "f": "feature",
    "k": "department",
    "m": "drug",
    "o": "treatment",
    "p": "physiology",
    "s": "symptom",
    "t": "test",
    "w": "time",
}
CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")
MARKUP = re.compile(
    r"\[(?P<letter>[a-z]):(?P<literal>[^\[\]]+)\]|\{(?P<slot>[\w.-]+)(?P<many>\*)?\}"
)
NUMBER = re.compile(r"(\d+(?:\.(\d+))?)-([\d.]+)")

# Each kind of note: its sections in order, and the most sentences that each gives.
PLANS = [
    {"complaint": 1, "history": 6, "condition": 1},
    {"complaint": 1, "history": 3, "past": 2, "personal": 1, "examination": 3},
    {"oncology": 7, "condition": 1},
    {"complaint": 1, "oncology": 5, "pathology": 1, "course": 2, "condition": 1},
    {"history": 2, "imaging": 2, "laboratory": 1, "oncology": 3, "condition": 1},
    {"past": 3, "personal": 2, "examination": 4, "specialist": 3},
    {"examination": 3, "specialist": 3, "laboratory": 2, "imaging": 2, "diagnosis": 1},
    {"imaging": 5, "pathology": 2, "diagnosis": 1},
    {"diagnosis": 1, "operation": 7, "pathology": 2},
    {"complaint": 1, "laboratory": 2, "course": 4, "diagnosis": 1, "discharge": 3},
    {"course": 4, "laboratory": 2, "nursing": 4},
]
# A section's sentences come from this many neighbouring lines, which tend to share a specialty.
NEIGHBOURS = 12
TO_ASCII = str.maketrans("，：；（）“”", ',:;()""')

# How often a slot is filled from the public term lists, and not from ours.
PUBLIC_SHARE = {"disease": 0.6, "operation": 0.6, "cancer": 0.3, "resection": 0.4, "drug": 0.25}
CATALOGUE_STYLE = re.compile(
    "其他|其它|特指|未|不明|不伴|伴有|所致|引起|分类|可归|以及|[或和及的在于史者]|状态|术后|操作|"
    "后遗|随诊|筛查|并发|累及|部位|交搭|动态|观察|医疗"
)
DISEASE_ENDING = re.compile("(炎|癌|瘤|病|综合征|骨折|结核|结石|囊肿|梗死|溃疡|息肉|脓肿|中毒)$")
DRUG_ENDING = re.compile(
    "(胶囊|注射液|口服液|软膏|滴眼液|[缓控]释片|肠溶片|霉素|西林|沙星|洛尔|地平)$"
)
GENERIC = re.compile("疾病|[发患生看治致得防抗]病|^[抗消防治致]|常见|多发病|慢性病")

Piece = tuple[str, str | None]


def write_notes(count: int, data: Path, seed: int = 0) -> list[Record]:
    """Notes of about 100 to 400 characters. ``data`` holds ``icd-zh/`` and ``thuocl/``."""
    writer = Writer(public_terms(data), random.Random(seed))
    return [writer.note(f"zh-hospital-{seed}-{index}") for index in range(count)]


def read_lines(path: Path) -> list[str]:
    """A file's lines, without the empty ones."""
    return [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def public_terms(data: Path) -> dict[str, list[str]]:
    """By slot, the ICD names and THUOCL terms that a doctor might write as they stand."""

    def usable(name: str) -> bool:
        return bool(re.fullmatch("[一-鿿]{3,16}", name)) and not CATALOGUE_STYLE.search(name)

    def icd(file: str, skipped_chapters: str = "") -> list[str]:
        rows = (line.partition(" ") for line in read_lines(data / "icd-zh" / file))
        return [name for code, _, name in rows if code[0] not in skipped_chapters and usable(name)]

    def having(pattern: str | re.Pattern[str], names: list[str]) -> list[str]:
        return sorted({name for name in names if re.search(pattern, name)})

    terms = [line.split()[0] for line in read_lines(data / "thuocl" / "THUOCL_medical.txt")]
    terms = [term for term in terms if usable(term) and not GENERIC.search(term)]
    # The skipped chapters list symptoms, external causes and reasons for a visit.
    diseases = icd("ZD_INFO.dat", "RUVWXYZ") + having(DISEASE_ENDING, terms)
    operations = having("(?<!检查)术$", icd("SS_INFO.dat")) + having("(切除|修补|成形)术$", terms)
    return {
        "disease": sorted(set(diseases)),
        "cancer": having("(癌|恶性肿瘤|肉瘤|淋巴瘤)$", diseases),
        "operation": operations,
        "resection": having("(切除|根治|清扫)术$", operations),
        "drug": having(DRUG_ENDING, terms),
    }


class Writer:
    """Fills the sentences' markup at random."""

    def __init__(self, public: dict[str, list[str]], rng: random.Random) -> None:
        self.public = public
        self.rng = rng
        self.sections = {path.stem: read_lines(path) for path in ASSETS.glob("sentences/*.txt")}
        self.words: dict[str, list[Piece]] = {}
        for path in sorted(ASSETS.glob("words/*/*.txt")):
            folder = path.parent.name
            words = [(word, None if folder == "plain" else folder) for word in read_lines(path)]
            for slot in {path.stem, folder}:
                self.words.setdefault(slot, []).extend(words)

    def note(self, note_id: str) -> Record:
        """One note, in one style of punctuation."""
        pieces: list[Piece] = []
        while not 100 <= sum(len(text) for text, _ in pieces) <= 400:
            run_on = self.rng.choice([0, 0, 0.5])
            pieces = []
            for sentence in self.sentences():
                if pieces and pieces[-1][0].endswith("。") and self.rng.random() < run_on:
                    pieces[-1] = (pieces[-1][0][:-1] + "，", None)
                pieces.extend(self.fill(sentence))
        text, entities = "", []
        for piece, label in pieces:
            if label:
                entities.append(Entity(len(text), len(text) + len(piece), label))
            text += piece
        return Record(
            note_id, text.translate(TO_ASCII) if self.rng.random() < 0.2 else text, entities
        )

    def sentences(self) -> Iterator[str]:
        """The templates of one note, in order."""
        for section, most in self.rng.choice(PLANS).items():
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
                yield self.flat(match["literal"]), LABELS[match["letter"]]
            elif match["many"]:
                separator = self.rng.choice("、、、，")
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
