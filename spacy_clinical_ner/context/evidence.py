"""What a learnt attribute is told about an entity: hashed features of it and of its sentence.

Saved models depend on these hashes: never change one.
"""

import numpy as np

from ..core.jit import kernel, subkernel
from ..text.features import BUCKETS, mix
from .items import HASH, ROLE, START
from .roles import BACKWARD, BLANK_LINE, COLON, COMMA, ENDING, FORWARD, PLAIN, STOP
from .scopes import ASSERTION, CUE, EXPERIENCER, FIRST, LAST

# In items: how much of an entity is read, and of the text before and after it.
_OWN, _BEFORE, _AFTER = 6, 16, 6
_MOST_FEATURES = 16 + _OWN + 5 * (_BEFORE + _AFTER)


@kernel
def hash_evidence(
    items: np.ndarray, chars: np.ndarray, verdicts: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The buckets, and ``offsets``: entity ``i`` has ``offsets[i]:offsets[i + 1]`` of them.

    ``labels`` has a hash of each entity's label.
    """
    # For each item: the label of an entity there, and the word before the last colon.
    found, heading = np.zeros(items.shape[1], np.int64), np.zeros(items.shape[1], np.int64)
    for entity in range(len(verdicts)):
        for at in range(verdicts[entity, FIRST], verdicts[entity, LAST] + 1):
            found[at] = max(found[at], labels[entity])
    for at in range(1, items.shape[1]):
        goes_on = 0 if items[ROLE, at] & BLANK_LINE else heading[at - 1]
        heading[at] = items[HASH, at - 1] if items[ROLE, at] & COLON else goes_on
    hashes = np.empty(len(verdicts) * _MOST_FEATURES, np.int64)
    offsets, count = np.zeros(len(verdicts) + 1, np.int64), 0
    for entity, verdict in enumerate(verdicts):
        first, last, label = verdict[FIRST], verdict[LAST], labels[entity]
        cue, start = items[HASH, verdict[CUE]], items[START, first]
        said, whole = verdict[ASSERTION] + 3 * verdict[EXPERIENCER], 0
        for at in range(first, min(last + 1, first + _OWN)):
            whole = mix(whole, items[HASH, at])
            hashes[count] = mix(1, items[HASH, at])
            count += 1
        # The first letters show words such as "afebril".
        prefix = mix(mix(0, chars[start]), chars[min(start + 1, len(chars) - 1)])
        own = label, said, mix(said, label), cue, mix(cue, label), whole, prefix, heading[first]
        for kind, value in enumerate(own):
            hashes[count] = mix(2 + kind, value)
            count += 1
        count = _read_side(items, found, first - 1, -1, _BEFORE, hashes, count)
        count = _read_side(items, found, last + 1, 1, _AFTER, hashes, count)
        offsets[entity + 1] = count
    for i in range(count):
        hashes[i] = (hashes[i] >> 32) & (BUCKETS - 1)
    return hashes[:count], offsets


@subkernel
def _read_side(
    items: np.ndarray,
    found: np.ndarray,
    at: int,
    step: int,
    length: int,
    hashes: np.ndarray,
    count: int,
) -> int:
    """Add the words and the entities on one side, each with what lies between it and the entity."""
    commas = entities = stops = previous = 0
    for distance in range(length):
        word, role = items[HASH, at], items[ROLE, at]
        nearness = mix(step, min(distance, 2) + (distance > 3) + (distance > 7))
        between = mix(step, 20 + min(entities, 2) + 3 * min(commas, 1) + 6 * min(stops, 1))
        hashes[count], hashes[count + 1] = mix(nearness, word), mix(mix(step, 10), word)
        count += 2
        if 0 < distance < 4:
            hashes[count] = mix(mix(nearness, word), previous)
            count += 1
        is_new_entity = found[at] and (distance == 0 or found[at] != found[at - step])
        if is_new_entity:
            hashes[count] = mix(mix(between, distance > 3), found[at])
            count += 1
        if is_new_entity or role & (FORWARD | BACKWARD | PLAIN):
            hashes[count] = mix(between, word)
            count += 1
        if role & ENDING:
            break
        commas, stops = commas + (role & COMMA != 0), stops + (role & STOP != 0)
        entities, previous, at = entities + (is_new_entity != 0), word, at + step
    return count
