"""Texts in, entities out: tokens, then an engine's emissions, the CRF and calibration."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..core.records import Entity, Record, in_text_order
from ..crf.decoding import Decoder
from ..layers.network import Network
from ..text.alignment import align
from ..text.batching import batched
from ..text.tokens import Tokens, join_ranges, tokenize
from ..text.windows import cut_windows
from .calibration import Calibration, fit_calibration
from .candidates import Candidates, gather_candidates
from .engines import choose_engine
from .state import State

# Memory is bounded by taking a long note in overlapping segments, and notes in batches.
SEGMENT_TOKENS, SEGMENT_MARGIN = 16_384, 512
BATCH_CHARACTERS = 50_000

# For a network whose embedder is another library's. It takes that library's objects for the notes,
# such as spaCy's Docs, and their tokens, and gives (tokens, inputs) vectors.
TokenVectors = Callable[[Any, Tokens], torch.Tensor]


class Recognizer:
    """Runs a network as its weights are now. Threads may share one.

    ``kept`` is the model from before a fine-tuning, which finds ``state.kept_labels``.
    """

    def __init__(
        self,
        network: Network,
        state: State,
        *,
        kept: Recognizer | None = None,
        token_vectors: TokenVectors | None = None,
    ) -> None:
        self.state, self.kept, self.token_vectors = state, kept, token_vectors
        self.pads_to_longest = network.gap is None
        self.engine = choose_engine(network, int8=state.int8)
        transitions = [tensor.detach().cpu().numpy() for tensor in network.transitions]
        self.decoder = Decoder(state.groups, transitions)

    def find(
        self, texts: Sequence[str], threshold: float | None = None, docs: Any = None
    ) -> list[list[Entity]]:
        """Each text's entities in text order, the outer first. ``docs`` go to ``token_vectors``.

        Without a ``threshold``, an entity needs the confidence that calibration chose.
        """
        calibration, labels = self.state.calibration, self.state.own_labels
        tokens = tokenize(texts, self.state.rules)
        spans, places, evidence = self._candidates(tokens, docs)
        least = calibration.threshold if threshold is None else threshold
        found: list[list[Entity]] = [[] for _ in texts]
        columns = places.tolist(), spans[:, 2].tolist(), calibration.apply(evidence).tolist()
        for (note, start, end), label, score in zip(*columns, strict=True):
            if score >= least:
                found[note].append(Entity(start, end, labels[label], score))
        if self.kept is None:
            return found
        return [
            in_text_order([*own, *(e for e in earlier if e.label in self.state.kept_labels)])
            for own, earlier in zip(found, self.kept.find(texts, threshold, docs), strict=True)
        ]

    def fit_calibration(self, notes: Sequence[Record], docs: Sequence[Any]) -> Calibration:
        """The confidences and the threshold that suit these dev notes."""
        labels = self.state.own_labels
        rows, verdicts, wanted = [], [], 0
        pairs = zip(notes, docs, strict=True)
        for batch in batched(pairs, size=BATCH_CHARACTERS, length=lambda pair: len(pair[0].text)):
            records, own_docs = zip(*batch, strict=True)
            tokens = tokenize([record.text for record in records], self.state.rules)
            # On tokens, so that a space at the edge of a gold entity makes no right answer wrong.
            gold, _, doubtful = align(records, tokens)
            unjudged = np.zeros(len(tokens), bool)
            for first, last in doubtful:
                unjudged[first:last] = True
            wanted += sum(entity.label in labels for entity in gold)
            spans, places, evidence = self._candidates(tokens, own_docs)
            owners = places[:, 0]
            for (first, last, label), row, note in zip(
                spans.tolist(), evidence, owners, strict=True
            ):
                right = Entity(first, last, labels[label]) in gold
                if right or (
                    records[note].looked_for_label(labels[label]) and not unjudged[first:last].any()
                ):
                    rows.append(row)
                    verdicts.append(right)
        return fit_calibration(np.array(rows), np.array(verdicts), sum(verdicts) / max(wanted, 1))

    def _candidates(self, tokens: Tokens, docs: Any) -> Candidates:
        vectors = self.token_vectors(docs, tokens) if self.token_vectors and len(tokens) else None
        if len(tokens.origins) == 1 and 0 < len(tokens) <= SEGMENT_TOKENS:
            # One note at a time, as in a service, needs no cutting or batching.
            emissions = self.engine(tokens, vectors)
            return gather_candidates(tokens, *self.decoder(emissions, tokens.paragraphs))
        segments = cut_windows(tokens.bounds, SEGMENT_TOKENS, SEGMENT_MARGIN)
        lengths = (segments[1] - segments[0]).tolist()
        order: Sequence[int] = range(len(lengths))
        if self.pads_to_longest:
            order = sorted(order, key=lengths.__getitem__)
        parts = [(np.empty((0, 3), np.int64), np.empty(0))]
        for batch in batched(order, size=self.engine.batch_tokens, length=lengths.__getitem__):
            parts.append(self._decode(tokens, vectors, *segments.take(batch, axis=1)))
        spans, probabilities = map(np.concatenate, zip(*parts, strict=True))
        return gather_candidates(tokens, spans, probabilities)

    def _decode(
        self,
        tokens: Tokens,
        vectors: torch.Tensor | None,
        first: np.ndarray,
        last: np.ndarray,
        keep_first: np.ndarray,
        keep_last: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The spans that some segments hold, and their probabilities."""
        batch = tokens.select(first, last)
        if vectors is not None:
            vectors = vectors[torch.as_tensor(join_ranges(first, last)[0], device=vectors.device)]
        spans, probabilities = self.decoder(self.engine(batch, vectors), batch.paragraphs)
        # An entity belongs to the segment in whose kept part it starts. It may end in the margin.
        segment = batch.bounds.searchsorted(spans[:, 0], side="right") - 1
        spans[:, :2] += (first - batch.bounds[:-1])[segment, None]
        kept = (keep_first[segment] <= spans[:, 0]) & (spans[:, 0] < keep_last[segment])
        return spans[kept], probabilities[kept]
