"""The spaCy tokenizer: our tokens, with whitespace laid out in spaCy's way."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from ..core.records import MAX_NOTE_LENGTH
from ..text.rules import splits_characters
from ..text.words import split_words


class ClinicalTokenizer(DummyTokenizer):
    """A token per character, or runs of letters, runs of digits and single marks."""

    def __init__(self, vocab: Vocab, *, by_character: bool) -> None:
        self.vocab = vocab
        self.by_character = by_character

    def __call__(self, text: str) -> Doc:
        return Doc(self.vocab, *split_words(text, by_character=self.by_character))


def _create(nlp: Language) -> ClinicalTokenizer:
    # spaCy's lower limit guards the memory of its parser and ner. We take long notes in segments.
    nlp.max_length = MAX_NOTE_LENGTH
    return ClinicalTokenizer(nlp.vocab, by_character=splits_characters(nlp.lang or ""))


@registry.tokenizers("spacy_clinical_ner.Tokenizer.v1")
def make_tokenizer() -> Callable[[Language], ClinicalTokenizer]:
    """For ``[nlp.tokenizer]``."""
    return _create
