"""A language's cue file, as a table of phrases and the roles that each plays."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeGuard

import numpy as np

from ..core.errors import InputError
from ..text.features import hash_tokens
from ..text.rules import TextRules
from ..text.tokens import tokenize
from .items import index_phrases
from .roles import SECTIONS

CUES = Path(__file__).with_name("cues")
MOST_PHRASES = 200_000
_CHOICE = re.compile(r"\{([^{}]*)\}")
_LIMITS = ("reach", "item")


class Lexicon(NamedTuple):
    """``keys`` and ``roles`` are a hash table of the phrases and of their beginnings."""

    keys: np.ndarray
    roles: np.ndarray
    # How many other words a cue reaches over, and how many a list's item may have.
    reach: int
    item: int


NO_CUES = Lexicon(np.zeros(1, np.int64), np.zeros(1, np.int32), 0, 0)


def has_cues(lang: str) -> bool:
    """Whether the package has a cue file for the language."""
    return (CUES / f"{lang}.toml").is_file()


def read_cue_file(path: Path) -> str:
    """A user's cue file, once it is known to be usable."""
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the cues in {path}: {error}.") from error
    _parse(text, str(path))
    return text


@cache
def load_lexicon(lang: str, more: str = "") -> Lexicon | None:
    """The language's cues and those in ``more``, whose roles win. None if there are neither."""
    own = (CUES / f"{lang}.toml").read_text("utf-8") if has_cues(lang) else ""
    if not (own or more):
        return None
    rules, limits = TextRules.for_language(lang), {"reach": 6, "item": 2}
    phrases: list[str] = []
    roles: list[tuple[int, int]] = []
    for rank, text in enumerate((own, more)):
        listed, given = _parse(text, f"the cues of '{lang}'")
        limits |= given
        phrases += [phrase for phrase, _ in listed]
        roles += [(role, rank) for _, role in listed]
    tokens = tokenize(phrases, rules)
    ranked = np.array(roles, np.int64).reshape(-1, 2)
    keys, table = index_phrases(hash_tokens(tokens), tokens.bounds, ranked)
    return Lexicon(keys, table, **limits)


def _parse(text: str, source: str) -> tuple[list[tuple[str, int]], dict[str, int]]:
    """Each phrase with one of its roles, and the limits that the file sets."""
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from error
    phrases, limits = list[tuple[str, int]](), {}
    for section, table in tables.items():
        for key, value in table.items() if isinstance(table, dict) else [("", None)]:
            name = f"{section}.{key}".rstrip(".")
            if section == "limits" and key in _LIMITS and type(value) is int and 0 <= value < 100:
                limits[key] = value
            elif name in SECTIONS and _is_strings(value):
                for phrase in (phrase for pattern in value for phrase in _expand(pattern)):
                    phrases.append((phrase, SECTIONS[name]))
                    if len(phrases) > MOST_PHRASES:
                        raise InputError(f"{source} spells over {MOST_PHRASES:,} phrases.")
            else:
                raise InputError(
                    f"{source}: cannot use {name}. limits.reach and limits.item take a number "
                    f"below 100, and these take a list of phrases: {', '.join(SECTIONS)}."
                )
    return phrases, limits


def _is_strings(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _expand(pattern: str) -> Iterator[str]:
    """``"no {se |}ve"`` spells "no se ve" and "no ve"."""
    parts: Sequence[str] = _CHOICE.split(pattern, maxsplit=1)
    if len(parts) == 1:
        yield pattern
        return
    for choice in parts[1].split("|"):
        yield from _expand(parts[0] + choice + parts[2])
