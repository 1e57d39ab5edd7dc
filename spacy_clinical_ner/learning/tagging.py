"""The objective of training: the gold's tags should be likely."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ..core.records import Record
from ..crf.likelihood import crf_loss
from ..crf.scheme import LabelGroup, split_by_group
from ..text.tokens import Tokens
from .targets import allowed_tags


class Scores(NamedTuple):
    """What a network says of a batch, or the gradient of that."""

    emissions: torch.Tensor  # (tokens, members, scores)
    transitions: list[torch.Tensor]  # For each group: (members, layers, tags, tags)


class TaggingLoss:
    """The negative log-likelihood of a batch's gold, under a CRF or a softmax at each token."""

    def __init__(
        self, records: Sequence[Record], tokens: Tokens, groups: Sequence[LabelGroup], *, crf: bool
    ) -> None:
        self.groups, self.crf, self.paragraphs = groups, crf, tokens.paragraphs
        self.allowed = allowed_tags(records, tokens, groups)

    def __call__(self, scores: Scores) -> tuple[float, Scores]:
        """The summed loss of an average member, and the gradient of that loss per token."""
        tokens, members, _ = scores.emissions.shape
        # One transfer each way, where the network is on a GPU.
        emissions = scores.emissions.float().cpu().numpy()
        d_emissions, d_transitions, loss = np.empty_like(emissions), [], 0.0
        by_group = split_by_group(emissions, self.groups), split_by_group(d_emissions, self.groups)
        for own, d_own, transitions, allowed in zip(
            *by_group, scores.transitions, self.allowed, strict=True
        ):
            moves = transitions.cpu().numpy()
            d_moves = np.zeros_like(moves)
            for member in range(members):
                if self.crf:
                    part, d_own[:, member], d_moves[member] = crf_loss(
                        own[:, member], moves[member], allowed, self.paragraphs
                    )
                else:
                    part, d_own[:, member] = softmax_loss(own[:, member], allowed)
                loss += part
            d_transitions.append(torch.from_numpy(d_moves / (tokens * members)).to(transitions))
        d_emissions /= tokens * members
        return loss / members, Scores(
            torch.from_numpy(d_emissions).to(scores.emissions), d_transitions
        )


def softmax_loss(emissions: np.ndarray, allowed: np.ndarray) -> tuple[float, np.ndarray]:
    """``-log`` of each token's chance of an allowed tag, summed, and its gradient.

    The arguments are shaped as for ``crf_loss``.
    """
    weights = np.exp(np.maximum(emissions - emissions.max(axis=-1, keepdims=True), -80))
    right = weights * allowed.swapaxes(0, 1)
    totals, right_totals = weights.sum(axis=-1, keepdims=True), right.sum(axis=-1, keepdims=True)
    loss = (np.log(totals) - np.log(right_totals)).sum()
    return float(loss), weights / totals - right / right_totals
