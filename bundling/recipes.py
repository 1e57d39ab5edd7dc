"""How each language's bundled model is made from its material. Dev notes chose these settings."""

from typing import NamedTuple


class Stage(NamedTuple):
    """One training: on the gold notes, so many times over, and so many composed notes."""

    gold_repeats: int
    composed: int
    steps: int


class Recipe(NamedTuple):
    teacher: str
    # The teacher reads a random sample of the text, since its pass is the slowest step on a CPU.
    characters: int
    epochs: int
    # Each goes on from the one before.
    stages: tuple[Stage, ...]


RECIPES = {
    "es": Recipe(
        "google-bert/bert-base-multilingual-cased", 11_000_000, 14, (Stage(1, 600, 14_000),)
    ),
    "zh": Recipe(
        "google-bert/bert-base-chinese",
        3_000_000,
        12,
        (Stage(4, 4_000, 7_000), Stage(4, 500, 2_000)),
    ),
    "en": Recipe("google-bert/bert-base-uncased", 3_000_000, 20, (Stage(2, 1_500, 4_000),)),
}
# The feature rows that pretraining fills. The annotated notes add a quarter as many.
PRETRAINED_ROWS = 80_000
