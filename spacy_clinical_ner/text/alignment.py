"""Placing gold entities on tokens, for training, calibration and the accounts of ``check``."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.records import Entity, Record
from .tokens import Tokens

OFF_TOKENS = "starts or ends inside a token"
CROSSES_BLANK_LINE = "crosses a blank line"


class Alignment(NamedTuple):
    """The gold of some notes, with offsets that count the tokens of all of them."""

    # Each entity on tokens, and the gold entities that come to it once their edges are trimmed.
    placed: dict[Entity, list[Entity]]
    # The gold entities that no model can find, each with the reason.
    misfits: list[tuple[Entity, str]]
    # Ranges of tokens that must not be taken for "no entity". The misfits' are among them.
    doubtful: list[tuple[int, int]]


def align(records: Sequence[Record], tokens: Tokens) -> Alignment:
    """``tokens`` are those of the records' texts."""
    offsets: list[tuple[int, int]] = []
    entities: list[Entity | None] = []
    for record, origin in zip(records, tokens.origins.tolist(), strict=True):
        length, doubtful = len(record.text), record.doubtful
        for start, end in (*(entity.offsets for entity in record.entities), *doubtful):
            offsets.append((origin + min(max(start, 0), length), origin + min(max(end, 0), length)))
        entities += [*record.entities, *[None] * len(doubtful)]
    firsts, lasts, exact = tokens.cover(*np.array(offsets, np.int64).reshape(-1, 2).T)
    paragraphs = tokens.paragraphs
    whole = paragraphs.searchsorted(firsts, side="right") == paragraphs.searchsorted(lasts)
    alignment = Alignment(defaultdict(list), [], [])
    columns = (column.tolist() for column in (firsts, lasts, exact, whole))
    for entity, first, last, on_tokens, in_one_paragraph in zip(entities, *columns, strict=True):
        if entity and on_tokens and in_one_paragraph:
            alignment.placed[Entity(first, last, entity.label)].append(entity)
            continue
        alignment.doubtful.append((first, last))
        if entity:
            alignment.misfits.append((entity, CROSSES_BLANK_LINE if on_tokens else OFF_TOKENS))
    return alignment
