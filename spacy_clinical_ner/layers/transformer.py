"""A Hugging Face encoder as the embedder. Its libraries are an extra, so they are imported late."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from ..text.tokens import Tokens
from ..text.wordpieces import split_wordpieces
from .dropout import Dropout
from .embedder import Embedder
from .precision import mixed_precision
from .windows import Window, cut_windows

LONGEST_WINDOW = 254


class Transformer(Embedder):
    """The projected mean of a token's wordpiece vectors. Windows are counted in wordpieces.

    ``load(by_character)`` gives the pretrained tokenizer and encoder, when training starts. A saved
    model holds both, so it loads offline.
    """

    description: torch.Tensor

    def __init__(
        self,
        load: Callable[[bool], tuple[Any, Any]],
        *,
        width: int,
        rate_share: float,
        members: int,
        by_character: bool,
    ) -> None:
        super().__init__()
        self.load, self.by_character, self.encoder_share = load, by_character, rate_share
        self.width, self.members = width, members
        self.norm = nn.LayerNorm(width)
        # JSON: the encoder's config, its tokenizer and its special tokens.
        self.register_buffer("description", torch.empty(0, dtype=torch.uint8))

    def fit(self, batches: Callable[[], Iterable[Tokens]]) -> None:
        if len(self.description):
            return
        tokenizer, encoder = self.load(self.by_character)
        description = {
            "config": encoder.config.to_dict() | {"_name_or_path": ""},
            "tokenizer": tokenizer.backend_tokenizer.to_str(),
            "special": [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id],
        }
        self.description = self.tensor(
            np.frombuffer(bytearray(json.dumps(description), "ascii"), "B")
        )
        self._attach(description, encoder)

    def forward(self, tokens: Tokens, context: torch.Tensor | None) -> torch.Tensor:
        ids, counts = split_wordpieces(tokens, self.tokenizer, self.unknown)
        bounds = np.concatenate([[0], counts.cumsum()])[tokens.bounds].tolist()
        groups = defaultdict(list)
        for first, last in pairwise(bounds):
            for window in cut_windows(first, last, size=self.window, margin=self.window // 8):
                # In bfloat16 even masked padding moves the result. So a prediction pads each
                # window by its own length alone, whatever else is in the batch.
                padded = min(-(-(window.last - window.first) // 32) * 32, self.window)
                groups[0 if self.training else padded].append(window)
        owners = np.repeat(np.arange(len(tokens)), counts)
        sums = self.project.weight.new_zeros(len(tokens), self.project.in_features)
        with mixed_precision(sums.device):
            for length, windows in groups.items():
                pieces, vectors = self._encode(ids, windows, length)
                sums = sums.index_add(0, self.tensor(owners[pieces]), vectors.float())
        means = sums / self.tensor(counts).unsqueeze(1)
        return self.norm(self.project(means).unflatten(1, (-1, self.width)))

    def _encode(
        self, ids: np.ndarray, windows: list[Window], length: int
    ) -> tuple[np.ndarray, torch.Tensor]:
        """The pieces that these windows keep, and their vectors."""
        first, last, keep_first, keep_last = np.array(windows).T[..., None]
        grid = first + np.arange(-1, (length or (last - first).max()) + 1)
        inputs = np.where(grid < last, ids.take(grid, mode="clip"), self.closing)
        inputs[:, 0] = self.opening
        states = self.encoder(
            input_ids=self.tensor(inputs), attention_mask=self.tensor(grid <= last).long()
        ).last_hidden_state
        kept = np.flatnonzero((keep_first <= grid) & (grid < keep_last))
        return grid.ravel()[kept], states.flatten(0, 1).index_select(0, self.tensor(kept))

    def _attach(self, description: dict[str, Any], encoder: Any) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_str(description["tokenizer"])
        self.tokenizer.no_padding()
        self.opening, self.closing, self.unknown = description["special"]
        self.window = min(LONGEST_WINDOW, encoder.config.max_position_embeddings - 4)
        # The vocabulary is most of a multilingual model, and a few notes have little to teach it.
        encoder.get_input_embeddings().requires_grad_(False)
        for parent in list(encoder.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Dropout) and child.p:
                    setattr(parent, name, Dropout())
        encoder.rate_share = self.encoder_share
        self.encoder = encoder.float()
        self.project = nn.Linear(encoder.config.hidden_size, self.members * self.width)
        self.to(self.norm.weight.device).train(self.training)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        from transformers import AutoConfig, AutoModel

        description = json.loads(state[prefix + "description"].numpy().tobytes())
        config = AutoConfig.for_model(**description["config"])
        self._attach(description, AutoModel.from_config(config, trust_remote_code=False))
        super()._load_from_state_dict(state, prefix, *rest)
