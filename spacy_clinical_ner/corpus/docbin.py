"""spaCy's DocBin. Importing this module imports spaCy, which takes seconds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import DocBin
from spacy.vocab import Vocab

from ..errors import InputError
from ..records import Record
from ..tokenizer import ClinicalTokenizer
from ..tokens import splits_characters
from .docs import SPANS_KEY, add_gold, read_gold
from .drafts import Draft, Mention

_SPANCAT_KEY = "sc"


def read(path: Path) -> Iterator[Draft]:
    try:
        docs = DocBin().from_bytes(path.read_bytes()).get_docs(Vocab())
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: this is not a spaCy DocBin, or it is damaged.") from None
    for number, doc in enumerate(docs, 1):
        source = f"{path}, doc {number}"
        key = SPANS_KEY if SPANS_KEY in doc.spans else _SPANCAT_KEY
        if key not in doc.spans and not doc.has_annotation("ENT_IOB"):
            yield Draft.unannotated(source)
            continue
        record = read_gold(doc, key)
        mentions = [Mention(start, end, label) for start, end, label, _ in record.entities]
        record.entities, record.source = [], source
        if record.id == "":
            record.id = f"{path.stem}-{number}"
        yield Draft(record, mentions)


def write(records: Iterable[Record], path: Path, lang: str) -> None:
    tokenizer = ClinicalTokenizer(Vocab(), by_character=splits_characters(lang))
    docs = (add_gold(tokenizer(record.text), record) for record in records)
    DocBin(["ENT_IOB", "ENT_TYPE"], docs=docs).to_disk(path)
