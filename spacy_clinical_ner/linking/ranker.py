"""Choosing among a mention's candidate codes, as learnt from annotations."""

import numpy as np
import torch
from torch import nn

from ..layers.bag import Bag, Bags
from ..text.tokens import join_ranges
from .candidates import EXACT, MEASURES, SIMILARITY, Candidates

HIDDEN, DROPOUT = 16, 0.2
# With few examples there are more epochs.
EPOCHS, FEWEST_EXAMPLES, BATCH, RATE = 4, 3_000, 32, 0.1
# Before any learning, a candidate scores by its likeness, and "no code" as a poor match does.
_LIKENESS, _EXACTNESS, _NO_CODE = 10.0, 2.0, 4.0


class Ranker(nn.Module):
    """A softmax over each mention's candidates and "none of these"."""

    def __init__(self) -> None:
        super().__init__()
        self.differences = Bag(1)
        output = nn.Linear(HIDDEN, 1)
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
        self.measures = nn.Sequential(nn.Linear(MEASURES, HIDDEN), nn.Tanh(), output)
        self.eval()

    def forward(self, measures: np.ndarray, differences: Bags, bounds: np.ndarray) -> torch.Tensor:
        """``(mentions, 1 + most candidates)`` log-probabilities. The first is of no code."""
        x = torch.from_numpy(measures)
        alike = torch.maximum(x[:, SIMILARITY], x[:, 4 + SIMILARITY])
        scores = _LIKENESS * alike + _EXACTNESS * (x[:, EXACT] + x[:, 4 + EXACT])
        learnt = self.measures(2 * x - 1) + self.differences(differences, DROPOUT * self.training)
        table = scores.new_full((len(bounds) - 1, 1 + np.diff(bounds).max()), -1e4)
        table[:, 0] = _NO_CODE
        table[_cells(bounds)] = scores + learnt[:, 0]
        return table.log_softmax(dim=1)

    @torch.inference_mode()
    def predict(self, measures: np.ndarray, differences: Bags, bounds: np.ndarray) -> np.ndarray:
        """Each candidate's probability."""
        return self(measures, differences, bounds)[_cells(bounds)].exp().numpy()

    def fit(self, candidates: Candidates, differences: Bags, right: np.ndarray) -> None:
        """``right`` says of each candidate whether it is the mention's code."""
        _, measures, bounds = candidates
        self.differences.fit(differences, spread=0.0)
        optimizer = torch.optim.Adagrad(self.parameters(), RATE, initial_accumulator_value=0.1)
        self.train()
        for _ in range(min(max(EPOCHS, FEWEST_EXAMPLES // (len(bounds) - 1)), 30)):
            for batch in torch.randperm(len(bounds) - 1).split(BATCH):
                rows, own = join_ranges(bounds[batch.numpy()], bounds[batch.numpy() + 1])
                chances = self(measures[rows], differences.select(rows), own)
                answers = torch.zeros(chances.shape)
                answers[_cells(own)] = torch.from_numpy(right[rows]).float()
                optimizer.zero_grad()
                nn.functional.nll_loss(chances, answers.argmax(dim=1), reduction="sum").backward()
                with torch.sparse.check_sparse_tensor_invariants(False):
                    optimizer.step()
        self.eval()


def _cells(bounds: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Each candidate's row and column in a table of mentions."""
    mentions = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    columns = 1 + np.arange(bounds[-1]) - bounds[mentions]
    return torch.from_numpy(mentions), torch.from_numpy(columns)
