"""What all embedders share, and the ways to combine them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ..text.tokens import Tokens


class Embedder(nn.Module):
    """Maps tokens to ``(tokens, members, width)``: a vector for each member of an ensemble."""

    def fit(self, batches: Callable[[], Iterable[Tokens]]) -> None:
        """Make room for what the training notes hold. What was learnt before stays."""

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        """The array on this module's device."""
        return torch.as_tensor(array, device=next(self.parameters()).device)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        # The tables of an embedder are as long as its training data made them.
        own = self.named_parameters(recurse=False), self.named_buffers(recurse=False)
        for name, tensor in (*own[0], *own[1]):
            if prefix + name in state:
                tensor.data = tensor.new_empty(state[prefix + name].shape)
        super()._load_from_state_dict(state, prefix, *rest)


# Called with the keywords ``members`` and ``by_character``.
BuildEmbedder = Callable[..., Embedder]


class Concatenate(Embedder):
    """Several embedders side by side."""

    def __init__(self, parts: Sequence[BuildEmbedder], **settings: Any) -> None:
        super().__init__()
        self.parts = nn.ModuleList(build(**settings) for build in parts)

    def forward(self, tokens: Tokens, context: torch.Tensor | None) -> torch.Tensor:
        return torch.cat([part(tokens, context) for part in self.parts], dim=-1)


class Context(Embedder):
    """Projects ``context``, the ``(tokens, inputs)`` vectors of a spaCy tok2vec."""

    def __init__(self, *, inputs: int, width: int, members: int, by_character: bool) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Linear(inputs, members * width)

    def forward(self, tokens: Tokens, context: torch.Tensor) -> torch.Tensor:
        return self.project(context).unflatten(1, (-1, self.width))


def fit_embedders(module: nn.Module, batches: Callable[[], Iterable[Tokens]]) -> None:
    for layer in list(module.modules()):
        if isinstance(layer, Embedder):
            layer.fit(batches)
