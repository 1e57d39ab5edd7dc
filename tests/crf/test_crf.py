"""The CRF against the enumeration of all paths."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.crf.decoding import decode
from spacy_clinical_ner.crf.likelihood import crf_loss
from spacy_clinical_ner.crf.scheme import UNKNOWN


def tag_names(labels):
    def block(prefix):
        return [(prefix, label) for label in range(labels)]

    return [*block("B"), ("O", None), *block("S"), *block("E"), *block("I")]


def legal_paths(length, labels):
    names = tag_names(labels)

    def follows(before, after):
        if names[before][0] in "BI":
            return names[after][0] in "IE" and names[after][1] == names[before][1]
        return names[after][0] in "BOS"

    return [
        path
        for path in product(range(len(names)), repeat=length)
        if all(follows(*pair) for pair in pairwise((labels, *path, labels)))
    ]


def entities_of(path, labels):
    found = set()
    for t, (kind, label) in enumerate(tag_names(labels)[tag] for tag in path):
        if kind in "BS":
            first = t
        if kind in "ES":
            found.add((first, t + 1, label))
    return found


def path_scores(paths, emissions, transitions, labels):
    padded = torch.tensor([(labels, *path, labels) for path in paths])
    emitted = emissions[torch.arange(len(emissions)), padded[:, 1:-1]].sum(dim=1)
    return emitted + transitions[padded[:, :-1], padded[:, 1:]].sum(dim=1)


@st.composite
def problems(draw):
    length, labels = draw(st.integers(1, 4)), draw(st.integers(1, 2))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 10_000)))
    tags, scale = 4 * labels + 1, draw(st.sampled_from([0.5, 3.0, 10.0]))
    emissions = torch.randn(length, 1, tags, generator=generator) * scale
    return emissions, torch.randn(1, tags, tags, generator=generator) * 2, labels


@given(problems(), st.data())
def test_loss_and_gradients_sum_out_unknown_tags(problem, data):
    emissions, transitions, labels = problem
    paths = legal_paths(len(emissions), labels)
    gold = [data.draw(st.sampled_from([tag, UNKNOWN])) for tag in data.draw(st.sampled_from(paths))]
    agree = [all(want in (tag, UNKNOWN) for tag, want in zip(p, gold, strict=True)) for p in paths]
    inputs = emissions.requires_grad_(), transitions.requires_grad_()
    scores = path_scores(paths, emissions[:, 0].double(), transitions[0].double(), labels)
    expected = scores.logsumexp(0) - scores[agree].logsumexp(0)

    loss = crf_loss(*inputs, np.array([gold]), np.array([0, len(gold)]))

    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    gradients = torch.autograd.grad(loss, inputs), torch.autograd.grad(expected, inputs)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


@given(problems())
def test_best_path_and_entity_probabilities(problem):
    emissions, transitions, labels = problem
    paths = legal_paths(len(emissions), labels)
    chances = path_scores(paths, emissions[:, 0].double(), transitions[0].double(), labels).softmax(
        0
    )

    bounds = np.array([0, len(emissions)])
    spans, probabilities = decode(emissions.numpy(), transitions.numpy(), bounds)

    assert set(map(tuple, spans.tolist())) == entities_of(paths[chances.argmax()], labels)
    for span, probability in zip(spans.tolist(), probabilities, strict=True):
        holding = [tuple(span) in entities_of(path, labels) for path in paths]
        assert probability == pytest.approx(chances[holding].sum().item(), abs=1e-5)


def test_notes_and_layers_are_independent():
    torch.manual_seed(0)
    emissions, transitions = torch.randn(7, 2, 9), torch.randn(2, 9, 9)
    tags = np.array([[2, 0, 5, 3, 2, UNKNOWN, 4], [2, 2, 3, 2, 1, 8, 6]])
    together = crf_loss(emissions, transitions, tags, np.array([0, 3, 3, 7]))
    apart = sum(
        crf_loss(emissions[a:b, [k]], transitions[[k]], tags[k : k + 1, a:b], np.array([0, b - a]))
        for a, b in ((0, 3), (3, 7))
        for k in (0, 1)
    )
    assert together.item() == pytest.approx(apart.item(), abs=1e-4)


def test_extreme_scores_on_a_long_note_stay_finite():
    torch.manual_seed(0)
    emissions = (torch.randn(5000, 1, 13) * 500).requires_grad_()
    transitions, bounds = torch.randn(1, 13, 13), np.array([0, 5000])
    loss = crf_loss(emissions, transitions, np.full((1, 5000), 3), bounds)
    loss.backward()
    _, probabilities = decode(emissions.detach().numpy(), transitions.numpy(), bounds)
    assert loss.isfinite() and emissions.grad.isfinite().all()
    assert ((probabilities > 0) & (probabilities <= 1)).all()
