"""Attributes that are learnt from annotations: one small network over each entity's evidence."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..core.records import Entity
from ..layers.bag import Bag, Bags
from ..recognition.weights import round_rows
from .scopes import ASSERTIONS, EXPERIENCERS

# An attribute with more values is free text, which would put the notes' words into the model.
MOST_VALUES = 50
BUILT_IN = {"assertion": ASSERTIONS, "experiencer": EXPERIENCERS}
WIDTH, EPOCHS, FEWEST_STEPS, BATCH, RATE, DROPOUT = 32, 20, 300, 256, 0.08, 0.45
# The head start of the value that the cues give, where the user's values are the built-in ones.
_TRUST_IN_CUES, _FEWEST_CASES = 3.0, 5
logger = logging.getLogger("spacy_clinical_ner")


class Attribute(NamedTuple):
    """An entity with one of the ``labels`` takes one of the ``values``, where None is no value."""

    name: str
    values: list[str | None]
    labels: list[str]


def find_attributes(entities: Sequence[Entity]) -> list[Attribute]:
    """Those that can be learnt from these entities."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    labels: dict[str, set[str]] = defaultdict(set)
    for entity in entities:
        for name, value in entity.attributes.items():
            counts[name][value] += 1
            labels[name].add(entity.label)
    attributes = []
    for name, seen in sorted(counts.items()):
        values = sorted(value for value, times in seen.items() if times > 1)
        if len(seen) > MOST_VALUES or not values:
            cause = f"over {MOST_VALUES} values" if values else "no value twice"
            logger.warning("The attribute %s is not learnt, as it has %s.", name, cause)
            continue
        if set(seen) <= set(built_in := BUILT_IN.get(name.casefold(), ())):
            # A few corrected notes must not unteach a value that they happen to lack.
            values = list(built_in)
        attributes.append(Attribute(name, [None, *values], sorted(labels[name])))
    return attributes


class AttributeModel(nn.Module):
    """Scores the values of several attributes, side by side."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        super().__init__()
        self.attributes = list(attributes)
        self.sizes = [len(attribute.values) for attribute in attributes]
        self.evidence = Bag(WIDTH)
        self.output = nn.Linear(WIDTH, sum(self.sizes))
        # From the cues' verdict, as ``assertion + 3 * experiencer``.
        self.verdict = nn.Parameter(torch.tensor(_head_starts(attributes)))
        self.eval()

    def forward(self, evidence: Bags, verdicts: np.ndarray) -> Sequence[torch.Tensor]:
        hidden = self.evidence(evidence, DROPOUT * self.training).relu()
        scores = self.output(F.dropout(hidden, 0.1, self.training))
        return (scores + self.verdict[torch.from_numpy(verdicts)]).split(self.sizes, dim=1)

    @torch.inference_mode()
    def predict(self, evidence: Bags, verdicts: np.ndarray) -> list[np.ndarray]:
        """For each attribute, the number of each entity's value."""
        return [scores.numpy().argmax(axis=1) for scores in self(evidence, verdicts)]

    def fit(self, evidence: Bags, verdicts: np.ndarray, entities: Sequence[Entity]) -> None:
        """Learn from gold entities."""
        self.evidence.fit(evidence, spread=0.05)
        answers = torch.tensor([[_answer(e, own) for e in entities] for own in self.attributes])
        optimizer = torch.optim.Adagrad(self.parameters(), RATE, initial_accumulator_value=1e-2)
        steps = max(FEWEST_STEPS, EPOCHS * len(entities) // BATCH)
        self.train()
        for step in range(steps):
            chosen = torch.randint(len(entities), (BATCH,)).numpy()
            scores = self(evidence.select(chosen), verdicts[chosen])
            losses = [
                F.cross_entropy(own, right, reduction="sum", ignore_index=-1)
                for own, right in zip(scores, answers[:, chosen], strict=True)
            ]
            optimizer.zero_grad()
            torch.stack(losses).sum().backward()
            optimizer.param_groups[0]["lr"] = RATE * min(1, 2 - 2 * step / steps)
            with torch.sparse.check_sparse_tensor_invariants(False):
                optimizer.step()
        self.eval()
        # So that it is saved in a byte a number.
        self.evidence.table.data = round_rows(self.evidence.table.data)
        # Where the notes have next to no cases of a verdict, nothing speaks against it.
        is_rare = torch.from_numpy(
            np.bincount(verdicts, minlength=len(self.verdict)) < _FEWEST_CASES
        )
        self.verdict.data[is_rare] += 1e3 * torch.tensor(_head_starts(self.attributes))[is_rare]


def _answer(entity: Entity, attribute: Attribute) -> int:
    """-1 where the entity says nothing that can be learnt."""
    value = entity.attributes.get(attribute.name)
    usable = entity.label in attribute.labels and value in attribute.values
    return attribute.values.index(value) if usable else -1


def _head_starts(attributes: Sequence[Attribute]) -> list[list[float]]:
    rows = []
    for experiencer in EXPERIENCERS:
        for assertion in ASSERTIONS:
            said = {("assertion", assertion), ("experiencer", experiencer)}
            pairs = ((own.name, value or "") for own in attributes for value in own.values)
            rows.append([_TRUST_IN_CUES * ((n.casefold(), v.casefold()) in said) for n, v in pairs])
    return rows
