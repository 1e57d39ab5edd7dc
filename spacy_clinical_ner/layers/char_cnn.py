"""A word's vector from its characters."""

import numpy as np
import torch
from torch import nn

from ..core.jit import kernel
from ..text.features import hash_tokens
from ..text.tokens import ACCENT, Tokens
from .convolution import Conv
from .embedder import Embedder

ALPHABET = 2048  # Characters beyond it share rows.
LONGEST_WORD = 24  # Of a longer word the CNN reads the start.


class CharCNN(Embedder):
    """A convolution of size 3 over a word's characters, then the maximum of each feature.

    It runs once for each distinct word of the batch.
    """

    def __init__(self, *, width: int, members: int, by_character: bool) -> None:
        super().__init__()
        self.width = width
        self.characters = nn.Embedding(ALPHABET, 32)
        self.conv = Conv(32, members * width, size=3)

    def forward(self, tokens: Tokens, context: torch.Tensor | None) -> torch.Tensor:
        _, examples, word_of_token = np.unique(
            hash_tokens(tokens), return_index=True, return_inverse=True
        )
        ids = self.tensor(
            _spell(tokens.chars, tokens.kinds, tokens.starts[examples], tokens.ends[examples])
        )
        mask = (ids > 0).unsqueeze(-1)
        x = self.characters(ids) * mask
        words = (self.conv(x).relu_() * mask).amax(dim=1)
        return words.index_select(0, self.tensor(word_of_token)).unflatten(1, (-1, self.width))


@kernel
def _spell(
    chars: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Ids padded with 0. Words that hash alike must be spelt alike, so accents are left out."""
    ids = np.zeros((len(starts), min((ends - starts).max(), LONGEST_WORD)), np.int64)
    for word in range(len(starts)):
        count = 0
        for position in range(starts[word], ends[word]):
            if kinds[position] != ACCENT and count < LONGEST_WORD:
                ids[word, count] = 1 + chars[position] % (ALPHABET - 1)
                count += 1
    return ids
