"""Registered encoders. Each keeps its width, and can be switched off by a plain setting."""

from functools import partial
from typing import Literal

from spacy.util import registry

from ..core.errors import InputError
from ..layers.attention import SelfAttention
from ..layers.convolution import IDCNN, MultiWidthCNN, Norm, ResidualCNN
from ..layers.encoder import BuildEncoder, Chain, Encoder
from ..layers.gates import GatedMerge
from ..layers.recurrent import Bidirectional, Cell
from .bridge import shim_of
from .standalone import EncoderModel, encoder_model


@registry.architectures("spacy_clinical_ner.ResidualCNN.v1")
def residual_cnn(width: int, dilations: list[int], norm: Norm = "layer") -> EncoderModel:
    """Off with ``dilations = []``."""
    build = partial(ResidualCNN, width=width, dilations=dilations, norm=norm)
    return encoder_model("residual_cnn", build, width)


@registry.architectures("spacy_clinical_ner.IDCNN.v1")
def idcnn(width: int, repeats: int = 4) -> EncoderModel:
    """Off with ``repeats = 0``."""
    build = partial(IDCNN, width=width, repeats=repeats) if repeats else Encoder
    return encoder_model("idcnn", build, width)


@registry.architectures("spacy_clinical_ner.MultiWidthCNN.v1")
def multi_width_cnn(width: int, sizes: list[int]) -> EncoderModel:
    """Off with ``sizes = []``."""
    if any(size % 2 == 0 for size in sizes):
        raise InputError(f"The sizes of MultiWidthCNN must be odd, but are {sizes}.")
    build = partial(MultiWidthCNN, width=width, sizes=sizes) if sizes else Encoder
    return encoder_model("multi_width_cnn", build, width)


@registry.architectures("spacy_clinical_ner.BiLSTM.v1")
@registry.architectures("spacy_clinical_ner.Recurrent.v1")
def recurrent(
    width: int, cell: Cell | None = "lstm", depth: int = 1, residual: bool = False
) -> EncoderModel:
    """Bidirectional layers, by default one BiLSTM. Off with ``cell = null`` or ``depth = 0``."""
    _require_multiple(width, 2, "the two directions")
    layers = [partial(Bidirectional, width=width, cell=cell, residual=residual)] if cell else []
    return encoder_model("recurrent", partial(Chain, layers * depth), width)


@registry.architectures("spacy_clinical_ner.SelfAttention.v1")
def self_attention(width: int, heads: int = 4) -> EncoderModel:
    """Off with ``heads = 0``."""
    _require_multiple(width, heads or 1, "the attention heads")
    build = partial(SelfAttention, width=width, heads=heads) if heads else Encoder
    return encoder_model("self_attention", build, width)


@registry.architectures("spacy_clinical_ner.Highway.v1")
def highway(
    layer: EncoderModel, gate: Literal["joint", "conventional"] | None = "joint"
) -> EncoderModel:
    """Mix ``layer``'s output with its input. With ``gate = null``, just ``layer``."""
    if gate is None:
        return layer
    width, (inner,) = _parts(layer)
    # The gate starts open to the layer. Half open, the model learns to lean on the embeddings.
    build = partial(GatedMerge, inner, Encoder, width=width, joint=gate == "joint", bias=3.0)
    return encoder_model("highway", build, width)


@registry.architectures("spacy_clinical_ner.DynamicAttention.v1")
def dynamic_attention(first: EncoderModel, second: EncoderModel) -> EncoderModel:
    """Run two encoders side by side and mix them with the joint gate."""
    width, branches = _parts(first, second)
    build = partial(GatedMerge, *branches, width=width, joint=True)
    return encoder_model("dynamic_attention", build, width)


@registry.architectures("spacy_clinical_ner.Chain.v1")
def chain(first: EncoderModel, second: EncoderModel) -> EncoderModel:
    """One encoder after the other."""
    width, parts = _parts(first, second)
    return encoder_model("chain", partial(Chain, parts), width)


def _parts(*models: EncoderModel) -> tuple[int, list[BuildEncoder]]:
    widths = {model.name: model.get_dim("nO") for model in models}
    if len({model.get_dim("nO") for model in models}) > 1:
        raise InputError(f"Encoders that are combined must be equally wide, but got {widths}.")
    return models[0].get_dim("nO"), [shim_of(model).build for model in models]


def _require_multiple(width: int, parts: int, purpose: str) -> None:
    if width % parts:
        raise InputError(f"The width {width} cannot be shared among {purpose}.")
