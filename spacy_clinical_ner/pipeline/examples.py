"""Between notes and spaCy's training examples."""

from collections.abc import Callable, Iterable

from spacy.language import Language
from spacy.training import Example

from ..core.records import Record
from ..formats.docs import SPANS_KEY, add_gold, read_gold

AnyCorpus = Callable[[Language], Iterable[Example]]


def make_example(nlp: Language, record: Record) -> Example:
    """An example whose reference holds the note's exact gold."""
    doc = nlp.make_doc(record.text)
    return Example(doc, add_gold(doc.copy(), record))


def notes_of(corpus: AnyCorpus, nlp: Language, spans_key: str = SPANS_KEY) -> list[Record]:
    """A corpus's whole notes. Ours have them at hand, and any other's are read off its examples."""
    if hasattr(corpus, "notes"):
        return corpus.notes(nlp)
    return [read_gold(example.reference, spans_key) for example in corpus(nlp)]


def raw_texts_of(corpus: AnyCorpus, nlp: Language) -> list[str]:
    """The unlabelled notes that a corpus will show. Only ours can have any."""
    return corpus.raw_texts(nlp) if hasattr(corpus, "raw_texts") else []
