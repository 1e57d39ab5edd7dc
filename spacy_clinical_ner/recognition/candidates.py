"""From the decoder's spans to distinct entities in text order, each with its evidence."""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel, subkernel
from ..text.features import hash_span, mix
from ..text.tokens import Tokens

_OPENING, _CLOSING = b"()"
_SUREST = 1 - 1e-7


class Candidates(NamedTuple):
    """Each array has a row for each entity. An outer entity comes before those inside it."""

    spans: np.ndarray  # first token, last token + 1, label
    places: np.ndarray  # note, and the start and the end in that note's text
    # What a ``Calibration`` weighs: the entity's log-odds; 1; how far the log-odds of the same
    # mention elsewhere in its note exceed its own; and whether its brackets are unbalanced.
    evidence: np.ndarray


def gather_candidates(tokens: Tokens, spans: np.ndarray, probabilities: np.ndarray) -> Candidates:
    """Of a span that two tag layers found, the likelier is kept."""
    order = _sorting_keys(spans).argsort()
    text = tokens.chars, tokens.kinds, tokens.starts, tokens.ends, tokens.bounds
    spans, places, evidence = _gather(spans, probabilities, order, *text)
    places[:, 1:] = tokens.text_offsets(places[:, 1:]) - tokens.origins[places[:, :1]]
    places[:, 2] += 1
    return Candidates(spans, places, evidence)


@kernel
def _sorting_keys(spans: np.ndarray) -> np.ndarray:
    """By start, then the longest, then by label. A segment has fewer than 2**16 tokens."""
    keys = np.empty(len(spans), np.int64)
    for i in range(len(spans)):
        keys[i] = (spans[i, 0] << 32) - ((spans[i, 1] - spans[i, 0]) << 16) + spans[i, 2]
    return keys


@kernel
def _gather(
    found: np.ndarray,
    probabilities: np.ndarray,
    order: np.ndarray,
    chars: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places here are the first and the last visible character of the joined text."""
    spans, places = np.empty((len(found), 3), np.int64), np.empty((len(found), 3), np.int64)
    evidence, count, note = np.empty((len(found), 4)), 0, 0
    for i in order:
        first, last, label = found[i, 0], found[i, 1], found[i, 2]
        chance = min(max(probabilities[i], 1 - _SUREST), _SUREST)
        odds, before = np.log(chance / (1 - chance)), count - 1
        if (
            count
            and spans[before, 0] == first
            and spans[before, 1] == last
            and spans[before, 2] == label
        ):
            evidence[before, 0] = max(evidence[before, 0], odds)
            continue
        while bounds[note + 1] <= first:
            note += 1
        depth = 0
        for position in range(starts[first], ends[last - 1]):
            depth += int(chars[position] == _OPENING) - int(chars[position] == _CLOSING)
        spans[count, 0], spans[count, 1], spans[count, 2] = first, last, label
        places[count, 0], places[count, 1], places[count, 2] = (
            note,
            starts[first],
            ends[last - 1] - 1,
        )
        evidence[count, 0], evidence[count, 1], evidence[count, 3] = odds, 1, depth != 0
        count += 1
    mentions = np.empty(count, np.int64)
    for i in range(count):
        words = hash_span(chars, kinds, places[i, 1], places[i, 2] + 1)
        mentions[i] = mix(mix(words, places[i, 0]), spans[i, 2])
    _compare_repeats(mentions, evidence)
    return spans[:count], places[:count], evidence[:count]


@subkernel
def _compare_repeats(mentions: np.ndarray, evidence: np.ndarray) -> None:
    """Fill in the third column, by way of a hash table of each mention's likeliest entity."""
    likeliest, slots = np.empty(2 * len(mentions), np.int64), np.empty(len(mentions), np.int64)
    for slot in range(len(likeliest)):
        likeliest[slot] = -1
    for i, mention in enumerate(mentions):
        slot = mention % len(likeliest)
        while likeliest[slot] >= 0 and mentions[likeliest[slot]] != mention:
            slot = (slot + 1) % len(likeliest)
        if likeliest[slot] < 0 or evidence[i, 0] > evidence[likeliest[slot], 0]:
            likeliest[slot] = i
        slots[i] = slot
    for i in range(len(slots)):
        evidence[i, 2] = evidence[likeliest[slots[i]], 0] - evidence[i, 0]
