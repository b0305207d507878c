import pytest
from scipy import sparse

from fuzzytext import Weighting


def test_weighting_preserves_its_input_and_ignores_explicit_zeros():
    counts = sparse.csr_array(([2.0, 0.0, 1.0], [0, 1, 1], [0, 2, 3]), shape=(2, 2))
    assert Weighting().fit_transform(counts).toarray().tolist() == [[1, 0], [0, 1]]
    assert counts.data.tolist() == [2, 0, 1]


def test_weighting_rejects_negative_counts_and_missing_lengths():
    with pytest.raises(ValueError, match="row 1"):
        Weighting().fit([[1, 2], [0, -1]])
    with pytest.raises(ValueError, match="lengths"):
        Weighting("ltb").fit(sparse.csr_array([[2.0, 0.0], [0.0, 1.0]]))
