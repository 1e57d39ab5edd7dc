"""Warnings that count what was repaired or left out. They name places, and never quote a note."""

import logging
from collections.abc import Sequence

logger = logging.getLogger("spacy_clinical_ner")


def name_places(places: Sequence[str], most: int = 3) -> str:
    """The first few distinct places, for a message."""
    distinct = list(dict.fromkeys(places))
    rest = [f"and {len(distinct) - most:,} more"] if len(distinct) > most else []
    return "; ".join([*distinct[:most], *rest])


def report(what: str, places: Sequence[str]) -> None:
    """Warn of something that happened once at each of ``places``, if there are any."""
    if places:
        logger.warning("%s: %s (%s)", what, f"{len(places):,}", name_places(places))
