"""How each language's bundled models are made from its material.

The lengths are what a few hours on one core allow.
"""

from typing import NamedTuple


class Stage(NamedTuple):
    """One training: on the gold notes, so many times over, and so many composed notes."""

    gold_repeats: int
    composed: int
    steps: int


class Course(NamedTuple):
    """So many epochs of pretraining, and then each stage goes on from the one before."""

    epochs: int
    stages: tuple[Stage, ...]


class Recipe(NamedTuple):
    teacher: str
    # How many notes are composed. A stage trains on the first so many of them.
    composed: int
    # The teacher reads a random sample of the text, since its pass is the slowest step on a CPU.
    characters: int
    # By preset.
    courses: dict[str, Course]


RECIPES = {
    "es": Recipe(
        teacher="google-bert/bert-base-multilingual-cased",
        composed=600,
        characters=11_000_000,
        courses={"fast": Course(14, (Stage(1, 600, 14_000),))},
    ),
    "zh": Recipe(
        teacher="google-bert/bert-base-chinese",
        composed=4_000,
        characters=3_000_000,
        courses={
            "fast": Course(12, (Stage(4, 4_000, 7_000), Stage(4, 500, 2_000))),
            "accurate": Course(10, (Stage(4, 4_000, 4_000),)),
        },
    ),
    "en": Recipe(
        teacher="google-bert/bert-base-uncased",
        composed=3_000,
        characters=3_000_000,
        courses={"fast": Course(20, (Stage(2, 1_500, 4_000),))},
    ),
}
# The feature rows that the first pretraining fills. Each later step adds a quarter as many.
PRETRAINED_ROWS = 80_000
# A table that will be trained further needs no more, and compresses by a quarter.
START_BITS = 6
