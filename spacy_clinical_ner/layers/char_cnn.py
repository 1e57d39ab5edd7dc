"""A word's vector from its characters."""

import numpy as np
import torch
from torch import nn

from ..text.featurizers import ALPHABET, spell_words
from ..text.rules import TextRules
from ..text.tokens import Tokens
from .convolution import Conv
from .embedder import Embedder


class CharCNN(Embedder):
    """A convolution of size 3 over a word's characters, then the maximum of each feature.

    It runs once for each distinct word of the batch.
    """

    def __init__(self, *, width: int, members: int, rules: TextRules) -> None:
        super().__init__()
        self.width = width
        self.characters = nn.Embedding(ALPHABET, 32)
        self.conv = Conv(32, members * width, size=3)

    def featurize(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        return spell_words(tokens)

    def forward(self, spellings: torch.Tensor, word_of_token: torch.Tensor) -> torch.Tensor:
        """spellings: ``(words, characters)``, padded with 0. word_of_token: ``(tokens,)``."""
        mask = (spellings > 0).unsqueeze(-1)
        words = (self.conv(self.characters(spellings) * mask).relu_() * mask).amax(dim=1)
        return words.index_select(0, word_of_token).unflatten(1, (-1, self.width))
