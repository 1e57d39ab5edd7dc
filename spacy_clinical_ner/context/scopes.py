"""Which entities each cue speaks of: the one algorithm under every language's cue file.

A cue walks over the items beside it and marks them, until its clause or list ends. An entity takes
the mark of its first item from a cue before it, and that of its last item from a cue after it.
Every walk has a limit, so the time is linear in the note's length.
"""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel, subkernel
from .items import END, ROLE, START
from .roles import (
    ASIDE,
    BACKWARD,
    BLANK_LINE,
    CLOSING,
    COLON,
    COMMA,
    DOUBTS,
    DOUBTS_BACK,
    ENDING,
    FAMILY_HEADING,
    FILLER,
    FORWARD,
    JOIN,
    LINE_END,
    LIST_END,
    MARK,
    NEGATES,
    NEGATES_BACK,
    NEGATES_WITHIN,
    NEIGHBOUR_ONLY,
    NOTE_END,
    NUMBER,
    OPENING,
    OVER_LISTS,
    PATIENT,
    PLAIN,
    RELATIVE,
    RELATIVE_BACK,
    SENTENCE_END,
    STOP,
)

ASSERTIONS, EXPERIENCERS = ("present", "negated", "uncertain"), ("patient", "family")
PRESENT, NEGATED, UNCERTAIN = range(3)
# The columns of the array that ``judge`` gives. CUE is the item that decided, or 0.
FIRST, LAST, ASSERTION, EXPERIENCER, CUE = range(5)
_LONGEST_WALK = 150
_LONGEST_HEADING, _LONGEST_SECTION = 10, 600
_SEPARATOR = COMMA | JOIN


class _Text(NamedTuple):
    """``roles`` are as the lexicon has them, but that the words of an entity play no part."""

    roles: np.ndarray
    in_entity: np.ndarray
    reach: int
    item: int


@kernel
def judge(items: np.ndarray, spans: np.ndarray, reach: int, item: int) -> np.ndarray:
    """A row for each of ``spans``, which are starts and ends in visible characters."""
    count = items.shape[1]
    verdicts = np.zeros((len(spans), 5), np.int64)
    text = _Text(items[ROLE].copy(), np.zeros(count, np.bool_), reach, item)
    # For an item inside an entity, the last item of that entity.
    inside_until = np.zeros(count, np.int64)
    for entity in range(len(spans)):
        first = min(max(_count_up_to(items[END], spans[entity, 0]), 1), count - 2)
        last = max(min(_count_up_to(items[START], spans[entity, 1] - 1), count - 1) - 1, first)
        while last > first and items[ROLE, last] & LINE_END:
            last -= 1
        verdicts[entity, FIRST], verdicts[entity, LAST] = first, last
        _cover(text, items, inside_until, first, last)
    ahead, behind = np.zeros(count, np.int64), np.zeros(count, np.int64)
    family = np.zeros(count, np.bool_)
    for cue in range(1, count - 1):
        role = text.roles[cue]
        if role & (FORWARD | BACKWARD | RELATIVE | RELATIVE_BACK):
            _apply(text, cue, ahead, behind, family)
        elif inside_until[cue] and items[ROLE, cue] & FORWARD:
            # In "masa sin metástasis", it speaks only of what is nested after it.
            stop = cue + 1 if items[ROLE, cue] & NEIGHBOUR_ONLY else inside_until[cue]
            for inner in range(cue + 1, min(stop, cue + reach) + 1):
                if inside_until[inner]:
                    ahead[inner] = cue
    for entity, verdict in enumerate(verdicts):
        first, last = verdict[FIRST], verdict[LAST]
        within = items[ROLE, first] & NEGATES_WITHIN and items[START, first] < spans[entity, 0]
        # An entity may hold its own cue, as "sin fiebre" and "肺癌可能" do.
        first += first < last and text.roles[first] & FORWARD != 0
        last -= first < last and text.roles[last] & DOUBTS_BACK != 0
        if within:
            verdict[ASSERTION], verdict[CUE] = NEGATED, first
        elif behind[last]:
            denied = items[ROLE, behind[last]] & NEGATES_BACK
            verdict[ASSERTION], verdict[CUE] = NEGATED if denied else UNCERTAIN, behind[last]
        elif ahead[first]:
            denied = items[ROLE, ahead[first]] & NEGATES
            verdict[ASSERTION], verdict[CUE] = NEGATED if denied else UNCERTAIN, ahead[first]
        verdict[EXPERIENCER] = family[first] or family[last]
    return verdicts


@subkernel
def _count_up_to(ascending: np.ndarray, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= value else (low, middle)
    return low


@subkernel
def _cover(text: _Text, items: np.ndarray, inside_until: np.ndarray, first: int, last: int) -> None:
    """Take the roles from an entity's words, but for a cue that begins or ends it."""
    for at in range(first, last + 1):
        role, is_word = items[ROLE, at], items[END, at] - items[START, at] > 1
        leads = at == first and role & (FORWARD | RELATIVE) and (is_word or at == last)
        trails = at == last and role & (BACKWARD if at == first else DOUBTS_BACK)
        if not (leads or trails or role & BLANK_LINE):
            text.roles[at], text.in_entity[at] = 0, True
        if at > first:
            inside_until[at] = max(inside_until[at], last)


@subkernel
def _apply(
    text: _Text, cue: int, ahead: np.ndarray, behind: np.ndarray, family: np.ndarray
) -> None:
    role, following = text.roles[cue], text.roles[cue + 1]
    # A cue that can look either way looks back if nothing follows it: "高血压病史：无。"
    is_last = following & (ENDING | COMMA | OPENING | CLOSING) or role & SENTENCE_END
    if role & BACKWARD and (is_last or not role & FORWARD):
        _walk_back(text, cue, behind)
    elif role & FORWARD and following & COLON and text.roles[cue + 2] & LINE_END:
        for at in range(cue + 2, _section_end(text, cue + 2, False)):
            ahead[at] = cue
    elif role & FORWARD:
        _walk_on(text, cue, ahead)
    if role & RELATIVE_BACK and (is_last or not role & RELATIVE):
        at = cue - 1
        while at > cue - 3 * text.reach and not text.roles[at] & (ENDING | COMMA | PATIENT):
            family[at], at = True, at - 1
    if role & RELATIVE:
        for at in range(cue + 1, _family_end(text, cue)):
            # After "no family history of", the patient's own findings begin where the denial ends.
            if ahead[cue] and at > cue + 1 and not ahead[at] and not text.roles[at] & MARK:
                break
            family[at] = True


@subkernel
def _walk_on(text: _Text, cue: int, marks: np.ndarray) -> None:
    roles, own = text.roles, text.roles[cue]
    # Doubt within a denial is denied: "sin lesiones sugestivas de metástasis".
    if own & DOUBTS and marks[cue] and roles[marks[cue]] & NEGATES:
        cue_that_counts = marks[cue]
    else:
        cue_that_counts = cue
    reach = 0 if own & NEIGHBOUR_ONLY else text.reach
    words, depth, aside, fresh = 0, 0, False, False
    for at in range(cue + 1, min(cue + _LONGEST_WALK, len(roles))):
        role = roles[at]
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        if role & ENDING or depth < 0:
            return
        if role & FORWARD and not depth:
            marks[at] = 0 if fresh or aside else cue_that_counts
            return
        if depth or role & CLOSING:
            pass
        elif role & STOP or (role & COLON and at > cue + 1 and not own & OVER_LISTS):
            return
        elif role & _SEPARATOR:
            # After "and", one more item is enough to make a list.
            listing = own if role & MARK else OVER_LISTS
            if own & NEIGHBOUR_ONLY or not (role & JOIN or _list_goes_on(text, at, listing)):
                return
            words, aside, fresh = 0, False, role & COMMA != 0
        elif role & ASIDE:
            aside = True
        elif text.in_entity[at]:
            words = 0
        elif not role & (FILLER | MARK):
            words += 1
        if words <= reach and not aside:
            marks[at] = cue_that_counts


@subkernel
def _list_goes_on(text: _Text, comma: int, cue_role: int) -> bool:
    """Whether another item of the cue's list follows, rather than a clause of its own."""
    words, depth, is_first = 0, 0, True
    passes = False
    for at in range(comma + 1, min(comma + _LONGEST_WALK // 2, len(text.roles))):
        role = text.roles[at]
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        if role & (JOIN | LIST_END) and not depth:
            return True
        if role & (ENDING | COMMA | FORWARD | STOP | BACKWARD | COLON) or depth < 0:
            is_item = role & (ENDING | COMMA) or depth < 0 or (role & FORWARD and not words)
            if is_first and is_item and words <= text.item and cue_role & OVER_LISTS:
                passes = True
            if passes or not role & COMMA:
                return passes
            words, is_first = 0, False
        elif not (depth or text.in_entity[at] or role & (FILLER | MARK)):
            words += 1 + 2 * text.item * (role & (NUMBER | PLAIN) != 0)
            if words > 2 * text.item:
                return False
    return False


@subkernel
def _walk_back(text: _Text, cue: int, marks: np.ndarray) -> None:
    own = text.roles[cue]
    allowed = 0 if own & NEIGHBOUR_ONLY else text.item + 1
    words, seen, listing, at, depth = 0, False, False, cue - 1, 0
    while at > cue - _LONGEST_WALK // 2:
        role = text.roles[at]
        depth = max(depth + (role & CLOSING != 0) - (role & OPENING != 0), 0)
        if role == LINE_END and text.roles[at - 1] & COLON and at == cue - 1:
            pass
        elif role & (ENDING | FORWARD | BACKWARD | STOP) or (role & COLON and seen):
            return
        elif role & _SEPARATOR and not depth:
            # Only a list that a conjunction closes goes on over commas: "A, B y C negativos".
            if role & MARK and not role & JOIN and (seen or words) and not listing:
                return
            if own & MARK and seen:  # A question mark belongs to one diagnosis.
                return
            listing, words = listing or not role & MARK, 0
        elif text.in_entity[at]:
            seen = True
        elif not (depth or role & (FILLER | MARK)):
            words += 1
            if words > allowed or (seen and role & ASIDE == 0 and own & MARK):
                return
        marks[at], at = cue, at - 1


@subkernel
def _family_end(text: _Text, cue: int) -> int:
    """A relative's findings run to the end of the sentence, and a heading's through its section."""
    roles, at = text.roles, cue + 1
    has_colon = roles[at] & COLON != 0
    if roles[at + has_colon] & LINE_END and (has_colon or roles[cue] & FAMILY_HEADING):
        return _section_end(text, at + has_colon, True)
    in_section, depth, words = has_colon and roles[cue] & FAMILY_HEADING, 0, 0
    while at < cue + _LONGEST_WALK and not roles[at] & (LINE_END | PATIENT):
        depth += (roles[at] & OPENING != 0) - (roles[at] & CLOSING != 0)
        words = 0 if text.in_entity[at] else words + (roles[at] & (FILLER | MARK | NUMBER) == 0)
        if depth < 0 or (words > text.reach and not in_section):
            break
        if roles[at] & SENTENCE_END and not (in_section and _list_goes_on(text, at, OVER_LISTS)):
            break
        at += 1
    return at


@subkernel
def _section_end(text: _Text, line_end: int, of_family: bool) -> int:
    """At a blank line or the next heading. Within a family history, "Mother:" is no heading."""
    roles = text.roles
    if roles[line_end] & NOTE_END:
        return line_end
    # ``end`` is where the sentence or line that is being read began.
    end, entities, allowed = line_end + 1, False, False
    for at in range(line_end + 1, len(roles)):
        role = roles[at]
        if role & (PATIENT | FAMILY_HEADING) or at > line_end + _LONGEST_SECTION:
            return at
        entities |= text.in_entity[at]
        allowed |= of_family and role & (RELATIVE | FORWARD | BACKWARD) != 0
        is_short = not (entities or allowed) and at - end <= _LONGEST_HEADING
        is_whole_line = role & LINE_END and roles[end - 1] & LINE_END and not roles[end] & MARK
        if is_short and at > end and (role & COLON or is_whole_line):
            return end
        if role & COLON and roles[at + 1] & LINE_END and not allowed:
            return end
        if role & BLANK_LINE:
            return at
        if role & ENDING:
            end, entities, allowed = at + 1, False, False
    return end
