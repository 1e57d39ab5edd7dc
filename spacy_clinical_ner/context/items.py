"""Notes as items: each is a phrase of the lexicon, another token, or the end of a line."""

import numpy as np

from ..core.jit import kernel, subkernel
from ..text import characters
from ..text.features import find_slot, hash_span, mix
from .roles import (
    BLANK_LINE,
    CLOSING,
    COLON,
    COMMA,
    FILLER,
    FORWARD,
    JOIN,
    LINE_END,
    MARK,
    NOTE_END,
    NUMBER,
    OPENING,
    SENTENCE_END,
)

# The rows of the array that ``find_items`` gives. START and END are visible characters.
ROLE, HASH, START, END = range(4)
# In a hash table of phrases: a longer phrase begins so.
_BEGINS = 1 << 30
# A shorter line was ended on purpose. In columns, of which a Chinese character takes two.
_WRAPPED_LINE = 36
_PERIOD, _COMMA, _COLON, _SEMICOLON, _QUESTION, _EXCLAMATION = b".,:;?!"
_ROUND, _ROUND_END, _SQUARE, _SQUARE_END, _BAR = b"()[]|"
_FULL_STOP = ord("。")


@kernel
def index_phrases(
    hashes: np.ndarray, bounds: np.ndarray, roles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """``roles`` has each phrase's role and rank. A higher rank replaces the roles of a lower."""
    size = 64
    while size < 3 * len(hashes):
        size *= 2
    keys, found, ranks = np.zeros(size, np.int64), np.zeros(size, np.int32), np.zeros(size, np.int8)
    for phrase in range(len(bounds) - 1):
        key = 0
        for token in range(bounds[phrase], bounds[phrase + 1]):
            key = mix(key, hashes[token])
            slot = find_slot(keys, key)
            keys[slot] = key
            if token + 1 < bounds[phrase + 1]:
                found[slot] |= _BEGINS
                continue
            if roles[phrase, 1] > ranks[slot]:
                found[slot], ranks[slot] = found[slot] & _BEGINS, roles[phrase, 1]
            found[slot] |= roles[phrase, 0]
    return keys, found


@kernel
def find_items(
    chars: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    after_blank_line: np.ndarray,
    bounds: np.ndarray,
    keys: np.ndarray,
    roles: np.ndarray,
) -> np.ndarray:
    """``(4, items)``. The longest phrase is taken, and an ending stands around each note."""
    items, count = np.empty((4, 2 * len(starts) + len(bounds)), np.int64), 0
    for note in range(len(bounds) - 1):
        token, stop, line_start = bounds[note], bounds[note + 1], 0
        while token < stop:
            start, ending = starts[token], 0
            if token == bounds[note] or after_blank_line[token]:
                ending = LINE_END | BLANK_LINE | NOTE_END * (token == bounds[note])
            elif kinds[start - 1] == characters.NEWLINE or kinds[start - 1] == characters.GAP:
                before, length = items[ROLE, count - 1], ends[token - 1] - line_start
                ending = 0 if _is_wrap(kinds, start, before, length) else LINE_END
            if token == bounds[note] or kinds[start - 1] == characters.NEWLINE or ending:
                line_start = start
            if ending:
                items[ROLE, count], items[HASH, count] = ending, ending
                items[START, count] = items[END, count] = start
                count += 1
            key = name = mix(0, hash_span(chars, kinds, start, ends[token]))
            role, last, ahead = 0, token, token
            while True:
                found = roles[find_slot(keys, key)]
                if found & ~_BEGINS:
                    role, last, name = found & ~_BEGINS, ahead, key
                ahead += 1
                if not found & _BEGINS or ahead == stop or after_blank_line[ahead]:
                    break
                if kinds[starts[ahead] - 1] == characters.NEWLINE and (
                    not _is_wrap(kinds, starts[ahead], role, ends[ahead - 1] - line_start)
                ):
                    break
                key = mix(key, hash_span(chars, kinds, starts[ahead], ends[ahead]))
            if last == token and kinds[start] >= characters.DIGIT:
                role |= _role_of_character(chars, kinds, start)
            items[ROLE, count], items[HASH, count] = role, name
            items[START, count], items[END, count] = start, ends[last]
            count, token = count + 1, last + 1
    items[ROLE, count] = items[HASH, count] = LINE_END | BLANK_LINE | NOTE_END
    items[START, count] = items[END, count] = len(chars)
    return items[:, : count + 1].copy()


@subkernel
def _is_wrap(kinds: np.ndarray, start: int, role_before: int, length: int) -> bool:
    """Whether the line that begins at ``start`` goes on with the sentence of the one before."""
    kind = kinds[start]
    if kind == characters.MARK or kind == characters.DIGIT or role_before & COLON:
        return False
    columns = length * (2 if kind == characters.HAN else 1)
    is_open = role_before & (FORWARD | JOIN | COMMA | FILLER) != 0
    if kinds[start - 1] == characters.GAP:  # Some systems pad their lines with spaces.
        return kind == characters.LOWER or (is_open and kind == characters.UPPER)
    if role_before & (JOIN | COMMA):
        return True
    if kind == characters.UPPER:
        return columns >= _WRAPPED_LINE and (is_open or kinds[start + 1] == characters.UPPER)
    return columns >= _WRAPPED_LINE or (is_open and kind == characters.LOWER)


@subkernel
def _role_of_character(chars: np.ndarray, kinds: np.ndarray, at: int) -> int:
    char = chars[at]
    if kinds[at] != characters.MARK:
        return NUMBER if kinds[at] == characters.DIGIT else 0
    if at and kinds[at - 1] == characters.DIGIT and kinds[at + 1] == characters.DIGIT:
        return MARK
    if char == _PERIOD:
        # A small letter after it shows an abbreviation, as in "E. coli".
        single = (
            at > 1 and kinds[at - 1] == characters.UPPER and kinds[at - 2] <= characters.NEWLINE
        )
        following = kinds[min(at + 1 + (kinds[at + 1] == characters.SPACE), len(kinds) - 1)]
        return MARK if single and following == characters.LOWER else MARK | SENTENCE_END
    if char in (_SEMICOLON, _QUESTION, _EXCLAMATION, _BAR) or char == _FULL_STOP:
        return MARK | SENTENCE_END
    if char in (_ROUND, _SQUARE):
        return MARK | OPENING
    if char in (_ROUND_END, _SQUARE_END):
        return MARK | CLOSING
    return MARK | (COMMA if char == _COMMA else COLON if char == _COLON else 0)
