"""The registered transformer embedder."""

from functools import partial
from typing import Any

from spacy.util import registry

from ..core.errors import InputError
from ..core.extras import require_extra
from ..layers.transformer import Transformer
from ..text.rules import TextRules
from .standalone import EmbedderModel, embedder_model

CHINESE_ENCODER = "google-bert/bert-base-chinese"
MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"


@registry.architectures("spacy_clinical_ner.Transformer.v1")
def transformer(width: int, name: str | None = None, rate_share: float = 0.02) -> EmbedderModel:
    """``name`` is a Hugging Face model or a folder. It learns at ``rate_share`` of the rate."""
    require_extra("transformers")
    build = partial(Transformer, partial(load_pretrained, name), width=width, rate_share=rate_share)
    return embedder_model("transformer_embed", build, width)


def load_pretrained(name: str | None, rules: TextRules) -> tuple[Any, Any]:
    """The tokenizer and the encoder of a Hugging Face model, or of the language's default."""
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained

    name = name or (CHINESE_ENCODER if rules.by_character else MULTILINGUAL_ENCODER)
    own_code = {"trust_remote_code": False}
    try:
        # Dropout on attention weights would rule out torch's fused attention on a CPU.
        settings = own_code | {"attention_probs_dropout_prob": 0.0}
        loaded = huggingface_from_pretrained(name, own_code | {"use_fast": True}, settings)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the transformer {name}: {error}\n"
            "On a machine with no network, copy its folder there and give --transformer FOLDER."
        ) from error
    tokenizer = loaded.tokenizer
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id):
        raise InputError(f"{name} is not an encoder like BERT: it lacks a CLS, SEP or UNK token.")
    return tokenizer, loaded.transformer
