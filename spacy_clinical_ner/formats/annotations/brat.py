"""brat's standoff format: a folder with a ``.txt`` and an ``.ann`` for each note."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ...core.errors import InputError
from ...core.records import Record
from .drafts import Draft, Mention
from .objects import BOM, decode

_ENTITY = re.compile(r"T\S*\s+(\S+)\s+(\d{1,15}\s\d{1,15}(?:; ?\d{1,15} \d{1,15})*)(?:\s(.*))?")
# Relations, events, attributes, normalisations, equivalences and comments.
_OTHER_LINE = re.compile(r"[REAMN]\d\S*\s|[*#]")
_WITHIN_A_LINE = re.compile(r"[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_CONFIGURATION = """[entities]
{labels}

[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""


def read(files: Sequence[Path], root: Path, encoding: str) -> list[Draft]:
    """Notes of the same name and text in several subfolders are copies, one per annotator."""
    pairs: dict[Path, dict[str, Path]] = defaultdict(dict)
    for file in files:
        if file.suffix.lower() in (".txt", ".ann"):
            pairs[file.with_suffix("")][file.suffix.lower()] = file
    drafts = []
    texts_by_name = defaultdict(set)
    for stem, pair in pairs.items():
        if ".ann" not in pair:
            drafts.append(Draft.unannotated(str(pair[".txt"])))
            continue
        if ".txt" not in pair:
            raise InputError(f"{pair['.ann']}: brat needs the note beside it, in {stem.name}.txt.")
        # brat counts a BOM, so it stays in the text unless the quotes show otherwise.
        text = decode(pair[".txt"].read_bytes(), encoding, pair[".txt"])
        record = Record(stem.name, text, source=str(pair[".ann"]))
        mentions = list(_mentions(pair[".ann"], encoding))
        folder = stem.parent.relative_to(root).as_posix()
        drafts.append(Draft(record, mentions, (stem.name, text), folder))
        texts_by_name[record.id].add(text)
    for draft in drafts:
        if len(texts_by_name[draft.record.id]) > 1:
            draft.record.id = f"{draft.annotator}/{draft.record.id}"
    return drafts


def _mentions(path: Path, encoding: str) -> Iterator[Mention]:
    content = decode(path.read_bytes(), encoding, path).removeprefix(BOM)
    # A quote may hold U+2028 or a form feed, at which splitlines() would split.
    for number, line in enumerate(re.split(r"\r\n?|\n", content), 1):
        line = line.lstrip()
        if not line or _OTHER_LINE.match(line):
            continue
        entity = _ENTITY.fullmatch(line)
        if not entity:
            raise InputError(
                f"{path}, line {number}: expected a brat line such as T1<tab>DRUG 0 7<tab>aspirin."
            )
        label, offsets, quote = entity.groups()
        fragments = sorted(tuple(map(int, fragment.split())) for fragment in offsets.split(";"))
        length = sum(end - start + 1 for start, end in fragments) - 1
        # brat allows a comment after the quote.
        if quote and quote[length : length + 1].isspace():
            quote = quote[:length]
        gaps = tuple((before[1], after[0]) for before, after in pairwise(fragments))
        quote = quote if quote and quote.strip() else None
        yield Mention(fragments[0][0], fragments[-1][1], label, quote, gaps)


def write(records: Sequence[Record], folder: Path) -> None:
    labels = sorted({entity.label for record in records for entity in record.entities})
    for label in labels:
        if len(label.split()) > 1:
            raise InputError(f"brat allows no space in a label. Rename {label!r}.")
    folder.mkdir()
    configuration = _CONFIGURATION.format(labels="\n".join(labels))
    (folder / "annotation.conf").write_bytes(configuration.encode())
    for record, name in zip(records, _file_names(records), strict=True):
        (folder / f"{name}.txt").write_bytes(record.text.encode())
        (folder / f"{name}.ann").write_bytes("".join(_lines(record)).encode())


def _lines(record: Record) -> Iterator[str]:
    for number, entity in enumerate(record.entities, 1):
        start, end, label = entity.key
        fragments = list(_WITHIN_A_LINE.finditer(record.text, start, end))
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        quote = " ".join(fragment[0] for fragment in fragments)
        yield f"T{number}\t{label} {offsets}\t{quote}\n"


def _file_names(records: Sequence[Record]) -> Iterator[str]:
    """The ids, as names that are safe and distinct on every file system."""
    taken = set()
    for number, record in enumerate(records, 1):
        name = re.sub(r"[^\w.-]|^\.|\.$", "_", str(record.id)[:60])
        if not name or _WINDOWS_DEVICE.match(name):
            name = f"_{name}"
        while name.casefold() in taken:
            name = f"{name}-{number}"
        taken.add(name.casefold())
        yield name
