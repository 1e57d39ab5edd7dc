"""From token vectors to tag scores."""

from collections.abc import Sequence

import torch
from torch import nn

from ..crf.scheme import LabelGroup, split_by_group
from .convolution import Conv
from .dropout import Dropout


class Head(nn.Module):
    """Emissions of ``(rows, length, scores)``: each group's tags in each of its layers, in a row.

    Without ``crf`` the transitions stay zero, and the decoder still gives well-formed entities.
    """

    def __init__(self, *, width: int, groups: Sequence[LabelGroup], crf: bool) -> None:
        super().__init__()
        self.groups = list(groups)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout()
        self.output = Conv(width, sum(group.layers * group.tags for group in groups))
        # For each group: (layers, tags, tags).
        self.transitions = nn.ParameterList(
            nn.Parameter(torch.zeros(group.layers, group.tags, group.tags), requires_grad=crf)
            for group in groups
        )
        for group, _, bias, _ in self._by_group():
            bias[:, group.outside] = 4.0  # Most tokens are outside any entity: start from there.

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(self.norm(x)))

    def inherit(self, old: Head) -> None:
        """Take over what another head has learnt of the labels that both have."""
        self.norm.load_state_dict(old.norm.state_dict())
        for group, weight, bias, transitions in self._by_group():
            for old_group, old_weight, old_bias, old_transitions in old._by_group():
                if not (shared := [label for label in group.labels if label in old_group.labels]):
                    continue
                layers = min(group.layers, old_group.layers)
                tags, old_tags = (torch.as_tensor(g.tags_of(shared)) for g in (group, old_group))
                weight[:, :layers, tags] = old_weight[:, :layers, old_tags]
                bias[:layers, tags] = old_bias[:layers, old_tags]
                transitions[:layers, tags[:, None], tags] = old_transitions[
                    :layers, old_tags[:, None], old_tags
                ]

    def _by_group(self) -> list[tuple[LabelGroup, torch.Tensor, torch.Tensor, torch.Tensor]]:
        """Views of each group's weight ``(width, layers, tags)``, bias and transitions."""
        weights = split_by_group(self.output.weight.data.flatten(1).T, self.groups)
        biases = split_by_group(self.output.bias.data, self.groups)
        transitions = (parameter.data for parameter in self.transitions)
        return list(zip(self.groups, weights, biases, transitions, strict=True))
