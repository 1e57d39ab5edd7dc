"""spaCy's DocBin. Importing this module imports spaCy, which takes seconds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...core.errors import InputError
from ...core.records import Record
from ...text.rules import splits_characters
from ...text.words import split_words
from ..docs import SPANS_KEY, add_gold, read_gold
from .drafts import Draft, Mention

_SPANCAT_KEY = "sc"


def read(path: Path) -> Iterator[Draft]:
    """A Doc with neither entity tags nor a span group is not annotated."""
    try:
        docs = DocBin().from_bytes(path.read_bytes()).get_docs(Vocab())
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path}: this is not a spaCy DocBin, or it is damaged.") from None
    except MemoryError:
        raise InputError(f"{path} unpacks to more than the memory holds. Split it.") from None
    for number, doc in enumerate(docs, 1):
        source = f"{path}, doc {number}"
        key = SPANS_KEY if SPANS_KEY in doc.spans else _SPANCAT_KEY
        if key not in doc.spans and not doc.has_annotation("ENT_IOB"):
            yield Draft.unannotated(source)
            continue
        record = read_gold(doc, key)
        mentions = [
            Mention(*entity.key, score=entity.score, attributes=entity.attributes, code=entity.code)
            for entity in record.entities
        ]
        record.entities, record.source = [], source
        if record.id == "":
            record.id = f"{path.stem}-{number}"
        yield Draft(record, mentions)


def write(records: Iterable[Record], path: Path, lang: str) -> None:
    """Write all that the records hold, on the tokens of ``lang``."""
    vocab, by_character = Vocab(), splits_characters(lang)
    docs = (
        add_gold(Doc(vocab, *split_words(record.text, by_character=by_character)), record)
        for record in records
    )
    DocBin(["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], docs=docs).to_disk(path)
