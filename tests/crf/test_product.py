import numpy as np
import pytest

from spacy_clinical_ner.crf.product import multiply, pad


@pytest.mark.parametrize("size", [3, 8, 33, 81])
@pytest.mark.parametrize("scale", [0.0, 1e-200, 1.0, 1e200])
def test_it_equals_numpy_at_any_size_and_scale(size, scale):
    rng = np.random.default_rng(size)
    matrix, vector = np.exp(rng.normal(size=(size, size))), scale * rng.random(size) ** 30
    expected = vector @ matrix
    multiply(vector, *pad(matrix))
    np.testing.assert_allclose(vector, expected, rtol=1e-5)
