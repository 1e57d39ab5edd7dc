import numpy as np

from spacy_clinical_ner.recognition.calibration import fit_calibration
from spacy_clinical_ner.recognition.candidates import gather_candidates
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize


def test_calibration_recovers_the_true_chances():
    rng = np.random.default_rng(0)
    logits = rng.normal(1, 1.5, 20_000)
    true = 1 / (1 + np.exp(-logits))
    overconfident = np.zeros((len(true), 4))
    overconfident[:, 0], overconfident[:, 1] = 3 * logits + 1, 1
    calibration = fit_calibration(overconfident, rng.random(len(true)) < true, recall=0.7)
    assert np.abs(calibration.apply(overconfident) - true).mean() < 0.01


def test_evidence_sees_repeats_within_a_note_and_open_brackets():
    tokens = tokenize(["胃癌，胃癌（早期）", "胃癌"], TextRules(by_character=True))
    spans = np.array([[0, 2, 0], [3, 5, 0], [3, 8, 0], [3, 9, 0], [9, 11, 0]])
    odds = np.array([3.0, 1.0, 0.0, 0.0, -1.0])
    # A second layer finds the first span too, and is less sure of it.
    twice, chances = spans[[0, *range(5)]], np.append(0.6, 1 / (1 + np.exp(-odds)))
    found, places, evidence = gather_candidates(tokens, twice, chances)
    assert places.tolist() == [[0, 0, 2], [0, 3, 9], [0, 3, 8], [0, 3, 5], [1, 0, 2]]
    order = [0, 3, 2, 1, 4]  # The outer span comes first.
    expected = np.array([odds, [1] * 5, [0, 2, 0, 0, 0], [0, 0, 1, 0, 0]]).T
    assert found.tolist() == spans[order].tolist()
    np.testing.assert_allclose(evidence, expected[order], atol=1e-9)
