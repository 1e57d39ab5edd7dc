"""How each language's sentences are put together into notes."""

from typing import NamedTuple


class Style(NamedTuple):
    # By the letter that marks a literal entity.
    labels: dict[str, str]
    # Each kind of note: its sections in order, and the most sentences that each gives.
    plans: list[dict[str, int]]
    # The shortest and the longest note, in characters.
    lengths: tuple[int, int]
    # One of these stands between a list's items.
    separators: tuple[str, ...]


CHINESE_LABELS = {
    "b": "body",
    "c": "crowd",
    "d": "disease",
    "f": "feature",
    "k": "department",
    "m": "drug",
    "o": "treatment",
    "p": "physiology",
    "s": "symptom",
    "t": "test",
    "w": "time",
}
CHINESE_PLANS = [
    {"complaint": 1, "history": 6, "condition": 1},
    {"complaint": 1, "history": 3, "past": 2, "personal": 1, "examination": 3},
    {"oncology": 7, "condition": 1},
    {"complaint": 1, "oncology": 5, "pathology": 1, "course": 2, "condition": 1},
    {"history": 2, "imaging": 2, "laboratory": 1, "oncology": 3, "condition": 1},
    {"past": 3, "personal": 2, "examination": 4, "specialist": 3},
    {"examination": 3, "specialist": 3, "laboratory": 2, "imaging": 2, "diagnosis": 1},
    {"imaging": 5, "pathology": 2, "diagnosis": 1},
    {"diagnosis": 1, "operation": 7, "pathology": 2},
    {"complaint": 1, "laboratory": 2, "course": 4, "diagnosis": 1, "discharge": 3},
    {"course": 4, "laboratory": 2, "nursing": 4},
]
ENGLISH_PLANS = [
    {"complaint": 1, "history": 4, "past": 2, "medications": 2},
    {"past": 3, "medications": 3, "examination": 3},
    {"examination": 3, "laboratory": 2, "imaging": 3, "diagnosis": 2},
    {"diagnosis": 2, "course": 5, "discharge": 3},
    {"abstract": 8},
    {"abstract": 8},
]
STYLES = {
    "zh": Style(CHINESE_LABELS, CHINESE_PLANS, (100, 400), ("、", "、", "、", "，")),
    "en": Style(
        {"d": "Disease", "m": "Chemical"}, ENGLISH_PLANS, (200, 900), (", ", ", ", " and ")
    ),
    "es": Style({"m": "FARMACO"}, [{"medications": 5}], (100, 600), (", ", ", ", " y ")),
}
