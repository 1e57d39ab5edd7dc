"""What all embedders share, and the ways to combine them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ..text.rules import TextRules
from ..text.tokens import Tokens

# Gives the training notes' tokens afresh at each call.
TokenBatches = Callable[[], Iterable[Tokens]]


class Embedder(nn.Module):
    """Gives each token a vector for each member of an ensemble: ``(tokens, members, width)``.

    ``featurize`` does all the work on text and gives arrays. ``forward`` takes those as tensors.
    """

    def featurize(self, tokens: Tokens) -> tuple[Any, ...]:
        """The arguments of ``forward``: arrays, or tuples and lists of them."""
        raise NotImplementedError

    def fit(self, batches: TokenBatches) -> None:
        """Make room for what the training notes hold. What was learnt before stays."""

    def fit_while_training(self) -> None:
        """In place of ``fit``, where the training notes cannot be read ahead."""
        self.fit(list)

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


# Called with the keywords ``members`` and ``rules``.
BuildEmbedder = Callable[..., Embedder]


class Concatenate(Embedder):
    """Several embedders side by side."""

    def __init__(self, parts: Sequence[BuildEmbedder], **settings: Any) -> None:
        super().__init__()
        self.parts: Any = nn.ModuleList(build(**settings) for build in parts)

    def featurize(self, tokens: Tokens) -> tuple[Any, ...]:
        return tuple(part.featurize(tokens) for part in self.parts)

    def forward(self, *features: tuple) -> torch.Tensor:
        return torch.cat([part(*own) for part, own in zip(self.parts, features, strict=True)], -1)


class Projection(Embedder):
    """Projects ``(tokens, inputs)`` vectors that come from elsewhere, such as a spaCy tok2vec."""

    def __init__(self, *, inputs: int, width: int, members: int, rules: TextRules) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Linear(inputs, members * width)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return self.project(vectors).unflatten(1, (-1, self.width))


def fit_embedders(module: nn.Module, batches: TokenBatches) -> None:
    """Call ``fit`` on every embedder within the module."""
    for layer in list(module.modules()):
        if isinstance(layer, Embedder):
            layer.fit(batches)


def as_tensors(arrays: Any, device: torch.device) -> Any:
    """The same tuples and lists, with each NumPy array as a tensor on ``device``."""
    if isinstance(arrays, np.ndarray) and device.type == "cuda":
        # From ordinary memory, a copy would wait for all that the GPU has still to do.
        return torch.from_numpy(arrays).pin_memory().to(device, non_blocking=True)
    if isinstance(arrays, np.ndarray):
        return torch.as_tensor(arrays, device=device)
    if isinstance(arrays, tuple | list):
        return tuple(as_tensors(part, device) for part in arrays)
    return arrays
