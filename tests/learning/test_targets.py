import numpy as np
import pytest
import torch

from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.crf.scheme import LabelGroup
from spacy_clinical_ner.learning.adversarial import uphill
from spacy_clinical_ner.learning.targets import allowed_tags, group_labels
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize


def allowed(record, *groups):
    """For each group and layer, each token's allowed tags by name."""
    tokens = tokenize([record.text], TextRules.for_language("es"))
    results = []
    for group, layers in zip(groups, allowed_tags([record], tokens, groups), strict=True):
        names = [
            kind + label for kind in "BOSEI" for label in ([""] if kind == "O" else group.labels)
        ]
        results += [[" ".join(np.array(names)[row]) for row in layer] for layer in layers]
    return results


def test_doubtful_tokens_may_be_anything_and_edge_whitespace_is_trimmed():
    entities = [Entity(3, 8, "x"), Entity(9, 12, "x")]
    note = Record(
        "", "uno dos tres cuatro cinco seis", entities, [Unusable(13, 19, "x", "")], [(26, 30)]
    )
    anything = "Bx O Sx Ex Ix"
    assert allowed(note, LabelGroup(("x",))) == [["O", "Sx", anything, anything, "O", anything]]


def test_a_label_that_the_note_did_not_look_for_is_unknown_and_not_absent():
    note = Record("", "uno dos tres", [Entity(4, 12, "x")], looked_for=frozenset("x"))
    assert allowed(note, LabelGroup(("x", "y"))) == [["By O Sy Ey Iy", "Bx", "Ex"]]
    apart = allowed(note, LabelGroup(("x",)), LabelGroup(("y",)))
    assert apart == [["O", "Bx", "Ex"], ["By O Sy Ey Iy"] * 3]


def test_labels_are_grouped_by_the_notes_that_looked_for_them():
    notes = [Record("", "", looked_for=frozenset(labels)) for labels in ("abcd", "ad", "e")]
    assert group_labels("abcde", notes) == [("a", "d"), ("b", "c"), ("e",)]
    assert group_labels("abc", [Record("", "")]) == [("a", "b", "c")]


def test_the_adversarial_step_follows_the_gradient_at_each_notes_own_size():
    torch.manual_seed(0)
    vectors, gradient = torch.randn(5, 2, 3), torch.randn(5, 2, 3)
    step = uphill(vectors, gradient, np.array([0, 2, 5]))
    for note in (slice(0, 2), slice(2, 5)):
        for member in (0, 1):
            own, direction = step[note, member], gradient[note, member]
            assert own.norm().item() == pytest.approx(vectors[note, member].norm().item())
            torch.testing.assert_close(own / own.norm(), direction / direction.norm())
