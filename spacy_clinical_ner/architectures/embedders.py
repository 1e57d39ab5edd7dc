"""Registered embedders."""

from functools import partial

from spacy.util import registry
from thinc.api import Model

from ..layers.char_cnn import CharCNN
from ..layers.embedder import Concatenate
from ..layers.hash_embed import HashEmbed
from ..text.features import parse_features
from .bridge import shim_of
from .standalone import EmbedderModel, embedder_model


@registry.architectures("spacy_clinical_ner.HashEmbed.v1")
def hash_embed(
    width: int,
    character_features: list[str],
    word_features: list[str],
    max_rows: int = 40_000,
    feature_dropout: float = 0.0,
    row_width: int | None = None,
) -> EmbedderModel:
    """The character embedder in Chinese, and the word embedder in other languages."""
    parse_features(character_features + word_features)  # A misspelt name fails now.
    build = partial(
        HashEmbed,
        width=width,
        character_features=character_features,
        word_features=word_features,
        max_rows=max_rows,
        feature_dropout=feature_dropout,
        row_width=row_width,
    )
    return embedder_model("hash_embed", build, width)


@registry.architectures("spacy_clinical_ner.CharCNN.v1")
def char_cnn(width: int) -> EmbedderModel:
    """A word's vector from its characters."""
    return embedder_model("char_cnn", partial(CharCNN, width=width), width)


@registry.architectures("spacy_clinical_ner.Concatenate.v1")
def concatenate(first: Model, second: Model) -> EmbedderModel:
    """Two embedders side by side. Their widths add up."""
    build = partial(Concatenate, [shim_of(first).build, shim_of(second).build])
    return embedder_model("concatenate", build, first.get_dim("nO") + second.get_dim("nO"))
