"""Noticing that notes are plainly not in a model's language, where it would find only nonsense."""

import re
from collections.abc import Iterable
from itertools import islice

from ..core.errors import InputError

NAMES = {"zh": "Chinese", "es": "Spanish", "en": "English"}
# These may be written in Chinese characters, or may be any language.
_NOT_JUDGED = ("ja", "ko", "xx", "mul")
# Common words that the other language lacks.
_TELLING = {
    "es": {"de", "la", "el", "en", "con", "que", "del", "los", "las", "por", "una", "se", "y"},
    "en": {"the", "of", "and", "with", "was", "is", "for", "to", "in", "on", "were", "had", "at"},
}
_HAN, _WORD = re.compile("[\u3400-\u9fff]+"), re.compile(r"\b[a-zà-ÿ]+\b")
_SAMPLE_NOTES, _SAMPLE_LENGTH = 200, 400


def describe_language(lang: str) -> str:
    """For a message, as in "Spanish (es)"."""
    return f"{NAMES[lang]} ({lang})" if lang in NAMES else f"'{lang}'"


def is_foreign(text: str, lang: str | None, *, evidence: int = 20) -> bool:
    """Whether the start of the text shows another script, or English for Spanish or the reverse.

    That takes ``evidence`` words or Chinese characters: a table of results is in no language.
    """
    if lang is None or lang in _NOT_JUDGED:
        return False
    if lang == "zh":
        return not _HAN.search(text) and len(_WORD.findall(text[:_SAMPLE_LENGTH])) >= evidence
    start = text[:_SAMPLE_LENGTH]
    if _HAN.search(start):
        return sum(map(len, _HAN.findall(start))) >= max(evidence, len(start) / 4)
    if lang not in _TELLING:
        return False
    words = set(start.lower().split())
    own, other = _TELLING[lang], _TELLING["en" if lang == "es" else "es"]
    return words.isdisjoint(own) and len(words & other) >= max(2, evidence // 4)


def require_language(texts: Iterable[str], lang: str | None, source: str) -> None:
    """Refuse notes of which most, among the first, are foreign."""
    sample = [is_foreign(text, lang, evidence=3) for text in islice(texts, _SAMPLE_NOTES)]
    if lang and 2 * sum(sample) > len(sample):
        raise InputError(
            f"{source}: the model is for {describe_language(lang)}, and this is another language."
        )
