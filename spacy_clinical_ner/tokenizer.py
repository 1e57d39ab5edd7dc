"""The spaCy tokenizer: our tokens, with whitespace laid out in spaCy's way."""

from collections.abc import Callable

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from .jit import kernel
from .records import MAX_NOTE_LENGTH
from .tokens import splits_characters, tokenize


class ClinicalTokenizer(DummyTokenizer):
    """A token per character, or runs of letters, runs of digits and single marks."""

    def __init__(self, vocab: Vocab, *, by_character: bool) -> None:
        self.vocab = vocab
        self.by_character = by_character

    def __call__(self, text: str) -> Doc:
        tokens = tokenize([text], by_character=self.by_character)
        points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        starts, ends, spaces = _add_whitespace(points, tokens.starts, tokens.ends)
        if len(starts) == len(text):
            words = list(text)
        else:
            offsets = zip(starts.tolist(), ends.tolist(), strict=True)
            words = [text[start:end] for start, end in offsets]
        return Doc(self.vocab, words=words, spaces=spaces.tolist())


@kernel
def _add_whitespace(
    points: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One space after a token is that token's flag. Any other whitespace is a token."""
    most = 2 * len(starts) + 1
    word_starts, word_ends = np.empty(most, np.int64), np.empty(most, np.int64)
    spaces = np.zeros(most, np.bool_)
    count = position = 0
    for i in range(len(starts) + 1):
        start = starts[i] if i < len(starts) else len(points)
        if position < start:
            word_starts[count], word_ends[count] = position, start
            count += 1
        if i < len(starts):
            word_starts[count], word_ends[count] = start, ends[i]
            spaces[count] = ends[i] < len(points) and points[ends[i]] == 32
            position = ends[i] + spaces[count]
            count += 1
    return word_starts[:count], word_ends[:count], spaces[:count]


def _create(nlp: Language) -> ClinicalTokenizer:
    # spaCy's lower limit guards the memory of its parser and ner. We take long notes in segments.
    nlp.max_length = MAX_NOTE_LENGTH
    return ClinicalTokenizer(nlp.vocab, by_character=splits_characters(nlp.lang or ""))


@registry.tokenizers("spacy_clinical_ner.Tokenizer.v1")
def make_tokenizer() -> Callable[[Language], ClinicalTokenizer]:
    return _create
