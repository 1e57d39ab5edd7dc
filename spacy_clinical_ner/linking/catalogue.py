"""A term list and a memory of annotations, made ready for searching."""

import re
from collections.abc import Sequence

import numpy as np

from ..formats.term_lists import Term
from ..layers.bag import Bags
from ..text.rules import TextRules
from .candidates import CODE
from .differences import PARTS, hash_differences, hash_parts, sections
from .index import build_index
from .memory import Memory
from .units import NO_SPELLING, Wordings, learn_spelling, read_wordings

# Chinese lists of operations say "lesion" where a surgeon says what was there.
_LESION, _LESIONS = "病损", re.compile("(肿物|肿块|包块|占位|息肉|囊肿|结节|瘤|病灶|病变).*[术除]")
_ANY_LABEL, _OTHER_LABEL = -1, -2


class TermList:
    """The terms, their units, and the spelling that they teach."""

    def __init__(self, terms: Sequence[Term], lang: str) -> None:
        self.terms, self.lang, self.rules = terms, lang, TextRules.for_language(lang)
        texts = [term.text for term in terms]
        self.spelling = learn_spelling(texts, self.rules)
        self.wordings = read_wordings(texts, self.rules, NO_SPELLING)
        self.names_lesions = any(_LESION in text for text in texts)

    def read(self, mentions: Sequence[str]) -> Wordings:
        """The mentions' units, in this list's spelling."""
        return read_wordings(mentions, self.rules, self.spelling)

    def broadened(self, mentions: Sequence[str]) -> Wordings:
        """The same, with the list's own word for what they name."""
        wordings = self.read(mentions)
        if not self.names_lesions:
            return wordings
        texts = [text + _LESION * bool(_LESIONS.search(text)) for text in mentions]
        return wordings._replace(units=self.read(texts).units)


class Catalogue:
    """Numbers the codes and the labels, and indexes the terms and then the memory's wordings."""

    def __init__(self, listed: TermList, memory: Memory) -> None:
        codes = [*(term.code for term in listed.terms), *memory.codes]
        labels = [*(term.label or "" for term in listed.terms), *memory.labels]
        ordered = sorted((sections(code)[0], code) for code in set(codes))
        self.codes = [code for _, code in ordered]
        heads = np.cumsum(
            [n > 0 and head != ordered[n - 1][0] for n, (head, _) in enumerate(ordered)]
        )
        families = np.stack([heads.searchsorted(heads), heads.searchsorted(heads, "right")], axis=1)
        self._parts = np.zeros((len(self.codes), PARTS), np.int64)
        code_numbers = {code: number for number, code in enumerate(self.codes)}
        self._labels = {label.casefold(): n for n, label in enumerate(dict.fromkeys(labels))}
        self._labels[""] = _ANY_LABEL
        self.index = build_index(
            listed.wordings.join(memory.wordings),
            np.array([code_numbers[code] for code in codes], np.int64),
            self.number_labels(labels),
            np.concatenate([np.zeros(len(listed.terms), np.int64), memory.notes]),
            families,
            listed.rules.by_character,
        )

    def number_labels(self, labels: Sequence[str]) -> np.ndarray:
        """Labels match in any letter case."""
        numbers = [self._labels.get(label.casefold(), _OTHER_LABEL) for label in labels]
        return np.array(numbers, np.int64)

    def differences(self, mentions: Wordings, rows: np.ndarray) -> Bags:
        """What the ranker is told of these candidates, besides their measures."""
        codes = rows[:, CODE]
        # Most codes of a long list are never a candidate, so their parts are hashed when they are.
        parts = self._parts
        for code in np.unique(codes[parts[codes, 0] == 0]).tolist():
            parts[code] = hash_parts(self.codes[code])
        return hash_differences(self.index, mentions.units, rows, parts[codes])
