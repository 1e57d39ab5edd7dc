"""How each language's bundled model is made from its material.

The lengths are what a few hours on one core allow.
"""

from typing import NamedTuple


class Stage(NamedTuple):
    """One training: on the gold notes, so many times over, and so many composed notes."""

    gold_repeats: int
    composed: int
    steps: int


class Recipe(NamedTuple):
    teacher: str
    # How many notes are composed. A stage trains on the first so many of them.
    composed: int
    # The teacher reads a random sample of the text, since its pass is the slowest step on a CPU.
    characters: int
    epochs: int
    # Each goes on from the one before.
    stages: tuple[Stage, ...]


RECIPES = {
    "es": Recipe(
        teacher="google-bert/bert-base-multilingual-cased",
        composed=600,
        characters=11_000_000,
        epochs=14,
        stages=(Stage(1, 600, 14_000),),
    ),
    "zh": Recipe(
        teacher="google-bert/bert-base-chinese",
        composed=4_000,
        characters=3_000_000,
        epochs=12,
        stages=(Stage(4, 4_000, 7_000), Stage(4, 500, 2_000)),
    ),
    "en": Recipe(
        teacher="google-bert/bert-base-uncased",
        composed=3_000,
        characters=3_000_000,
        epochs=20,
        stages=(Stage(2, 1_500, 4_000),),
    ),
}
# The feature rows that pretraining fills. The annotated notes add a quarter as many.
PRETRAINED_ROWS = 80_000
