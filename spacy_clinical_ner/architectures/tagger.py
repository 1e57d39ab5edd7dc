"""The component's model: an embedder, an encoder and a head, fused into one torch module."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from ..core.errors import InputError
from ..crf.decoding import decode
from ..layers.embedder import Context
from ..layers.network import Network
from ..layers.windows import Window, cut_windows
from ..text.tokens import Tokens
from .bridge import TorchShim, shim_of
from .context import ContextVectors
from .standalone import DEFAULT_WINDOW

# Memory is bounded by taking a long note in overlapping segments, and notes in batches.
SEGMENT_TOKENS, SEGMENT_MARGIN = 16_384, 512
# A CPU is fastest while a batch fits its cache, and a GPU when it is full.
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 2_048, 32_768


class Notes(NamedTuple):
    docs: list[Doc]
    tokens: Tokens
    by_character: bool


class Found(NamedTuple):
    spans: np.ndarray  # (entities, 3): first token, last token + 1, label
    probabilities: np.ndarray  # (entities,)


@registry.architectures("spacy_clinical_ner.Tagger.v1")
def tagger(
    embedder: Model,
    encoder: Model,
    head: Literal["crf", "softmax"] = "crf",
    members: int = 1,
    window: int = DEFAULT_WINDOW,
    adversarial: float = 0.0,
) -> Model[Notes, Found]:
    """``embedder`` is one of ours, or any spaCy tok2vec or listener.

    In training the model gives no prediction. Its callback takes the gold tags, accumulates the
    gradients and returns the loss.
    """
    width = encoder.get_dim("nO")
    if members < 1 or window < 8:
        raise InputError("A tagger needs members of at least 1 and a window of at least 8.")
    fused = any(isinstance(shim, TorchShim) for shim in embedder.shims)
    if fused and embedder.get_dim("nO") != width:
        raise InputError(f"The embedder is {embedder.get_dim('nO')} wide and the encoder {width}.")
    build = partial(
        Network,
        shim_of(embedder).build if fused else partial(_project, embedder, width),
        shim_of(encoder).build,
        width=width,
        crf=head == "crf",
        members=members,
        window=window,
        adversarial=adversarial,
    )
    shims: list[Any] = [TorchShim(build)]
    layers = [] if fused else [embedder]
    return Model(
        "clinical_tagger", _forward, layers=layers, shims=shims, attrs={"dropout_rate": 0.0}
    )


def _project(tok2vec: Model, width: int, **settings: Any) -> Context:
    return Context(inputs=tok2vec.get_dim("nO"), width=width, **settings)


def _forward(model: Model, notes: Notes, is_train: bool) -> tuple[Found, Callable]:
    shim, (docs, tokens, by_character) = shim_of(model), notes
    context = None
    if model.layers and len(tokens):
        context = ContextVectors(
            model.layers[0], docs, tokens, by_character=by_character, is_train=is_train
        )

    def learn(tags: np.ndarray) -> float:
        if not len(tokens):
            return 0.0
        with shim.training(model.attrs["dropout_rate"]):
            loss = shim.module.accumulate_gradients(tokens, context and context.at(tokens), tags)
        if context:
            context.backprop()
        return loss

    found = [Found(np.empty((0, 3), np.int64), np.empty(0))]
    if not is_train:
        on_gpu = shim.module.transitions.is_cuda
        batches = _batches(tokens, GPU_BATCH_TOKENS if on_gpu else CPU_BATCH_TOKENS)
        with torch.inference_mode():
            found += [_predict(shim.module, tokens, context, batch) for batch in batches]
    return Found(*map(np.concatenate, zip(*found, strict=True))), learn


def _batches(tokens: Tokens, enough: int) -> Iterator[list[Window]]:
    """Segments of like length go together, which keeps padding low."""
    segments = [
        segment
        for first, last in pairwise(tokens.bounds.tolist())
        for segment in cut_windows(first, last, size=SEGMENT_TOKENS, margin=SEGMENT_MARGIN)
    ]
    batch: list[Window] = []
    size = 0
    for segment in sorted(segments, key=lambda segment: segment.last - segment.first):
        batch.append(segment)
        size += segment.last - segment.first
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _predict(
    network: Network, tokens: Tokens, context: ContextVectors | None, segments: list[Window]
) -> Found:
    batch = tokens.select([segment[:2] for segment in segments])
    emissions = network(batch, context and context.at(batch)).float().cpu().numpy()
    spans, probabilities = decode(
        emissions, network.transitions.detach().cpu().numpy(), batch.bounds
    )
    # An entity belongs to the segment in whose kept part it starts. It may end in the margin.
    segment = batch.bounds.searchsorted(spans[:, 0], side="right") - 1
    first, _, keep_first, keep_last = np.array(segments)[segment].T
    spans[:, :2] += (first - batch.bounds[segment])[:, None]
    kept = (keep_first <= spans[:, 0]) & (spans[:, 0] < keep_last)
    return Found(spans[kept], probabilities[kept])
