"""The one torch module: embedder, encoder and head."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ..text.tokens import Tokens
from .dropout import Dropout
from .embedder import BuildEmbedder
from .encoder import BuildEncoder
from .heads import Head
from .precision import mixed_precision
from .windows import Layout


class Network(nn.Module):
    """Maps tokens to emissions of ``(tokens, nesting layers, tags)``.

    With several ``members`` it is an ensemble: each has its own weights and its own loss, and a
    prediction averages their emissions and transitions.
    """

    def __init__(
        self,
        embedder: BuildEmbedder,
        encoder: BuildEncoder,
        *,
        width: int,
        crf: bool,
        members: int,
        window: int,
        adversarial: float,
        by_character: bool,
        labels: int,
        layers: int,
    ) -> None:
        super().__init__()
        self.width, self.crf, self.window, self.adversarial = width, crf, window, adversarial
        self.embedder = embedder(members=members, by_character=by_character)
        self.dropout = Dropout()
        encoders = [encoder() for _ in range(members)]
        self.encoders: Any = nn.ModuleList(encoders)
        self.gap = encoders[0].gap
        self.heads = self._new_heads(labels, layers)

    def grow(self, *, labels: int, layers: int) -> None:
        """Add labels or nesting layers, and keep what was learnt."""
        heads = self._new_heads(labels, layers).to(self.transitions.device)
        for new, old in zip(heads, self.heads, strict=True):
            new.inherit(old)
        self.heads = heads.train(self.training)

    @property
    def transitions(self) -> torch.Tensor:
        return _mean([head.transitions for head in self.heads])

    def forward(self, tokens: Tokens, context: torch.Tensor | None = None) -> torch.Tensor:
        x = self.embedder(tokens, context)
        return _mean(self._emissions(x, self._layout(tokens, x)))

    def accumulate_gradients(
        self, tokens: Tokens, context: torch.Tensor | None, tags: np.ndarray
    ) -> float:
        """Backpropagate the loss per token, and return the summed loss of one member.

        With ``adversarial``, a second pass sees the embeddings moved uphill by that fraction of
        their size (the fast gradient method of Miyato et al. 2017).
        """
        embedded = self.embedder(tokens, context)
        layout = self._layout(tokens, embedded)
        x = embedded.detach().requires_grad_()

        def backpropagate(x: torch.Tensor) -> float:
            with mixed_precision(x.device):
                emissions = zip(self.heads, self._emissions(self.dropout(x), layout), strict=True)
            loss = _mean([head.loss(scores, tags, tokens.bounds) for head, scores in emissions])
            (loss / len(tokens)).backward()
            return loss.item()

        loss = backpropagate(x)
        assert x.grad is not None
        if self.adversarial:
            backpropagate(x + self.adversarial * _uphill(x.detach(), x.grad, tokens.bounds))
        embedded.backward(x.grad)
        return loss

    def _new_heads(self, labels: int, layers: int) -> Any:
        return nn.ModuleList(
            Head(width=self.width, layers=layers, labels=labels, crf=self.crf)
            for _ in self.encoders
        )

    def _layout(self, tokens: Tokens, x: torch.Tensor) -> Layout:
        return Layout(tokens.bounds, gap=self.gap, window=self.window, device=x.device)

    def _emissions(self, x: torch.Tensor, layout: Layout) -> list[torch.Tensor]:
        return [
            layout.stitch(head(layout.encode(encoder, own))).unflatten(
                1, head.transitions.shape[:2]
            )
            for own, encoder, head in zip(x.unbind(1), self.encoders, self.heads, strict=True)
        ]


def _uphill(x: torch.Tensor, gradient: torch.Tensor, bounds: np.ndarray) -> torch.Tensor:
    """The gradient, scaled for each note and member to be as long as ``x``."""
    notes = len(bounds) - 1
    note = torch.as_tensor(np.repeat(np.arange(notes), np.diff(bounds)), device=x.device)

    def energy(y: torch.Tensor) -> torch.Tensor:
        return y.new_zeros(notes, y.shape[1]).index_add_(0, note, y.square().sum(dim=-1))

    return gradient * (energy(x).sqrt() / (energy(gradient).sqrt() + 1e-12))[note].unsqueeze(-1)


def _mean(tensors: list[torch.Tensor]) -> torch.Tensor:
    return tensors[0] if len(tensors) == 1 else torch.stack(tensors).mean(dim=0)
