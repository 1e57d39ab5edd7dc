"""The CRF against the enumeration of all paths."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.crf.decoding import Decoder
from spacy_clinical_ner.crf.likelihood import crf_loss
from spacy_clinical_ner.crf.scheme import LabelGroup
from spacy_clinical_ner.learning.tagging import softmax_loss


def decode(emissions, transitions, bounds):
    layers, tags, _ = transitions.shape
    decoder = Decoder([LabelGroup(tuple(map(str, range(tags // 4))), layers)], [transitions])
    return decoder(emissions.reshape(len(emissions), -1), bounds)


def tag_names(labels):
    def block(prefix):
        return [(prefix, label) for label in range(labels)]

    return [*block("B"), ("O", None), *block("S"), *block("E"), *block("I")]


def follows(before, after):
    if before[0] in "BI":
        return after[0] in "IE" and after[1] == before[1]
    return after[0] in "BOS"


def legal_paths(length, labels):
    names = tag_names(labels)
    return [
        path
        for path in product(range(len(names)), repeat=length)
        if all(follows(names[a], names[b]) for a, b in pairwise((labels, *path, labels)))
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
def test_loss_and_gradients_sum_over_the_allowed_tags(problem, data):
    emissions, transitions, labels = problem
    length, _, tags = emissions.shape
    paths = legal_paths(length, labels)
    allowed = np.zeros((1, length, tags), bool)
    for token, tag in enumerate(data.draw(st.sampled_from(paths))):
        allowed[0, token, [tag, *data.draw(st.sets(st.integers(0, tags - 1)))]] = True
    agree = [bool(allowed[0, range(length), path].all()) for path in paths]
    loss, *gradients = crf_loss(
        emissions.numpy(), transitions.numpy(), allowed, np.array([0, length])
    )

    inputs = emissions.requires_grad_(), transitions.requires_grad_()
    scores = path_scores(paths, emissions[:, 0].double(), transitions[0].double(), labels)
    expected = scores.logsumexp(0) - scores[agree].logsumexp(0)
    assert loss == pytest.approx(expected.item(), abs=1e-4)
    for ours, theirs in zip(gradients, torch.autograd.grad(expected, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_softmax_loss_is_cross_entropy_on_the_known_tokens():
    emissions = torch.randn(4, 1, 5, generator=torch.Generator().manual_seed(0))
    allowed = np.eye(5, dtype=bool)[None, [2, 0, 4, 1]]
    allowed[0, 3] = True
    loss, gradient = softmax_loss(emissions.numpy(), allowed)
    known = emissions.requires_grad_()[:3, 0]
    expected = torch.nn.functional.cross_entropy(known, torch.tensor([2, 0, 4]), reduction="sum")
    assert loss == pytest.approx(expected.item(), abs=1e-5)
    np.testing.assert_allclose(gradient, torch.autograd.grad(expected, emissions)[0], atol=1e-6)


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


@pytest.mark.parametrize("labels", [3, 4, 7, 8, 9, 16, 23])
def test_many_labels_agree_with_dense_matrices(labels):
    """Their rows of tags span several vectors, and end anywhere within one."""
    rng, names = np.random.default_rng(labels), tag_names(labels)
    emissions = (rng.normal(size=(30, 1, len(names))) * 3).astype("f")
    transitions = rng.normal(size=(1, len(names), len(names))).astype("f")
    legal = torch.tensor([[follows(a, b) for b in names] for a in names])
    inputs = [
        torch.tensor(x[:, 0] if x is emissions else x[0]).double() for x in (emissions, transitions)
    ]
    emitted, moves = (x.requires_grad_() for x in inputs)

    def score(join, allowed=True):
        dense = moves.masked_fill(~legal, -1e9)
        rows = emitted.masked_fill(~torch.as_tensor(allowed), -1e9)
        reached = dense[labels] + rows[0]
        for row in rows[1:]:
            reached = join(reached[:, None] + dense, 0) + row
        return join(reached + dense[:, labels], 0)

    best = torch.autograd.grad(score(torch.amax), emitted)[0].numpy() > 0
    spans, _ = decode(emissions, transitions, np.array([0, 30]))
    assert set(map(tuple, spans.tolist())) == entities_of(best.argmax(axis=1), labels)

    loss, d_emissions, d_transitions = crf_loss(
        emissions, transitions, best[None], np.array([0, 30])
    )
    expected = score(torch.logsumexp) - score(torch.logsumexp, best)
    assert loss == pytest.approx(expected.item(), abs=1e-3)
    for ours, theirs in zip(
        (d_emissions[:, 0], d_transitions[0]), torch.autograd.grad(expected, inputs), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_notes_and_layers_are_independent():
    rng = np.random.default_rng(0)
    emissions, transitions = rng.normal(size=(7, 2, 9)).astype("f"), rng.normal(size=(2, 9, 9))
    allowed = np.eye(9, dtype=bool)[[[2, 0, 5, 3, 2, 2, 4], [2, 2, 3, 2, 1, 8, 6]]]
    together = crf_loss(emissions, transitions, allowed, np.array([0, 3, 3, 7]))[0]
    apart = sum(
        crf_loss(emissions[a:b, [k]], transitions[[k]], allowed[[k], a:b], np.array([0, b - a]))[0]
        for a, b in ((0, 3), (3, 7))
        for k in (0, 1)
    )
    assert together == pytest.approx(apart, abs=1e-4)


def test_extreme_scores_on_a_long_note_stay_finite():
    rng = np.random.default_rng(0)
    emissions = rng.normal(size=(5000, 1, 13)).astype("f") * 500
    transitions, bounds = rng.normal(size=(1, 13, 13)), np.array([0, 5000])
    loss, gradient, _ = crf_loss(
        emissions, transitions, np.eye(13, dtype=bool)[[[3] * 5000]], bounds
    )
    _, probabilities = decode(emissions, transitions, bounds)
    assert np.isfinite(loss) and np.isfinite(gradient).all()
    assert ((probabilities > 0) & (probabilities <= 1)).all()
