"""The spaCy tokenizer: our tokens, with whitespace laid out in spaCy's way."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from ..core.jit import kernel
from ..core.records import MAX_NOTE_LENGTH
from ..text.rules import splits_characters
from ..text.words import find_words

_CACHED_WORDS = 2**17
# ``doc.text`` joins the tokens anew at each call, which takes a tenth of our whole time.
_TEXTS: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()


class ClinicalTokenizer(DummyTokenizer):
    """A token per character, or runs of letters, runs of digits and single marks.

    A Doc is made five times as fast from its words' ids as from strings, so the ids are cached.
    """

    def __init__(self, vocab: Vocab, by_character: bool) -> None:
        self.vocab, self.by_character = vocab, by_character
        # Rows of (id, id ^ the word's hash). One that a thread has half written matches no word.
        self._cache = np.zeros((_CACHED_WORDS, 2), np.uint64)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClinicalTokenizer, (self.vocab, self.by_character)

    def __call__(self, text: str) -> Doc:
        try:
            doc = self._make_doc(text)
        except KeyError:  # A memory zone has taken some cached words out of the vocabulary.
            self._cache[:] = 0
            doc = self._make_doc(text)
        _TEXTS[doc] = text
        return doc

    def _make_doc(self, text: str) -> Doc:
        starts, ends, spaces, hashes = find_words(text, by_character=self.by_character)
        ids, missing = _look_up(self._cache, hashes)
        if len(missing):
            offsets = zip(starts[missing].tolist(), ends[missing].tolist(), strict=True)
            ids[missing] = [self.vocab.strings.add(text[start:end]) for start, end in offsets]
            _remember(self._cache, hashes[missing], ids[missing])
        return Doc(self.vocab, ids.tolist(), spaces.tolist())


def text_of(doc: Doc) -> str:
    """``doc.text``, at no cost if our tokenizer made the Doc."""
    return _TEXTS.get(doc) or doc.text


@kernel
def _look_up(cache: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ids, missing, count = np.empty(len(hashes), np.uint64), np.empty(len(hashes), np.int64), 0
    for word, hashed in enumerate(hashes):
        row = hashed & (len(cache) - 1)
        ids[word], missing[count] = cache[row, 0], word
        count += ids[word] ^ cache[row, 1] != np.uint64(hashed)
    return ids, missing[:count]


@kernel
def _remember(cache: np.ndarray, hashes: np.ndarray, ids: np.ndarray) -> None:
    for word, hashed in enumerate(hashes):
        row = hashed & (len(cache) - 1)
        cache[row, 0], cache[row, 1] = ids[word], ids[word] ^ np.uint64(hashed)


def _create(nlp: Language) -> ClinicalTokenizer:
    # spaCy's lower limit guards the memory of its parser and ner. We take long notes in segments.
    nlp.max_length = MAX_NOTE_LENGTH
    return ClinicalTokenizer(nlp.vocab, splits_characters(nlp.lang or ""))


@registry.tokenizers("spacy_clinical_ner.Tokenizer.v1")
def make_tokenizer() -> Callable[[Language], ClinicalTokenizer]:
    """For ``[nlp.tokenizer]``."""
    return _create
