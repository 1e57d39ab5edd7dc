"""A Hugging Face encoder as the embedder. Its libraries are an extra, so they are imported late."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ..text.featurizers import WordpieceWindows
from ..text.rules import TextRules
from ..text.tokens import Tokens
from .dropout import Dropout
from .embedder import Embedder, TokenBatches
from .precision import mixed_precision

LONGEST_WINDOW = 254


class Transformer(Embedder):
    """The projected mean of a token's wordpiece vectors. Windows are counted in wordpieces.

    ``load(rules)`` gives the pretrained tokenizer and encoder, when training starts. A saved model
    holds both, so it loads offline.
    """

    description: torch.Tensor  # The JSON of ``describe``, as bytes.

    def __init__(
        self,
        load: Callable[[TextRules], tuple[Any, Any]],
        *,
        width: int,
        rate_share: float,
        members: int,
        rules: TextRules,
    ) -> None:
        super().__init__()
        self.load, self.rules, self.encoder_share = load, rules, rate_share
        self.width, self.members = width, members
        self.norm = nn.LayerNorm(width)
        self.register_buffer("description", torch.empty(0, dtype=torch.uint8))

    def fit(self, batches: TokenBatches) -> None:
        if len(self.description):
            return
        tokenizer, encoder = self.load(self.rules)
        description = describe(tokenizer, encoder)
        data = bytearray(json.dumps(description), "ascii")
        self.description = self.tensor(np.frombuffer(data, np.uint8))
        self._attach(description, encoder)

    def featurize(self, tokens: Tokens) -> tuple[list[tuple], np.ndarray]:
        return self.windows(tokens, pad_apart=not self.training)

    def forward(self, blocks: Sequence[tuple], counts: torch.Tensor) -> torch.Tensor:
        def encode(**inputs: torch.Tensor) -> torch.Tensor:
            return self.encoder(**inputs).last_hidden_state

        means = token_means(encode, blocks, counts)
        return self.norm(self.project(means).unflatten(1, (-1, self.width)))

    def _attach(self, description: dict[str, Any], encoder: Any) -> None:
        self.windows = wordpiece_windows(description, self.rules)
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


def describe(tokenizer: Any, encoder: Any) -> dict[str, Any]:
    """All that a Hugging Face model is besides its weights, as JSON can hold it."""
    return {
        "config": encoder.config.to_dict() | {"_name_or_path": ""},
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "special": [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id],
    }


def wordpiece_windows(description: dict[str, Any], rules: TextRules) -> WordpieceWindows:
    """The featurizer of a model that ``describe`` described."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(description["tokenizer"])
    tokenizer.no_padding()
    tokenizer.no_truncation()
    opening, closing, unknown = description["special"]
    size = min(LONGEST_WINDOW, description["config"].get("max_position_embeddings", 512) - 4)
    return WordpieceWindows(tokenizer, opening, closing, unknown, size, size // 8, rules)


def token_means(
    encode: Callable[..., torch.Tensor], blocks: Sequence[tuple], counts: torch.Tensor
) -> torch.Tensor:
    """``(tokens, hidden width)``: the mean over each token's pieces of what ``encode`` gives."""
    with mixed_precision(counts.device):
        vectors = [
            encode(input_ids=ids, attention_mask=mask).flatten(0, 1).index_select(0, cells)
            for ids, mask, cells, _ in blocks
        ]
    pieces, owners = torch.cat(vectors).float(), torch.cat([owners for *_, owners in blocks])
    sums = pieces.new_zeros(len(counts), pieces.shape[1]).index_add(0, owners, pieces)
    return sums / counts.unsqueeze(1)
