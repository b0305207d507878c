"""Representative rows, and labels applied to matches."""

import numpy as np
import pytest

from fuzzytext import Matches
from fuzzytext._arrays.texts import read_texts
from fuzzytext.linkage.review import apply_labels, select_representatives


@pytest.mark.parametrize(
    ("records", "expected_row"),
    [
        ([("Anna Berg", " "), ("Anna Berg", ""), ("A Berg", "Oslo")], 2),
        ([("Annna Bergh", "Oslo"), ("Anna Berg", "Oslo"), ("Ana Berg", "Oslo")], 1),
        ([("A. Berg", "Oslo"), ("Anna Berg", "Oslo")], 1),
        ([("Anna Berg", "")] * 3, 0),
    ],
    ids=["complete", "central", "long", "first"],
)
def test_representative_is_complete_then_central(records, expected_row):
    columns = [read_texts([*column, ""]) for column in zip(*records, strict=True)]
    groups = np.array([0] * len(records) + [1])
    assert select_representatives(columns, groups).nonzero()[0].tolist() == [
        expected_row,
        len(records),
    ]


@pytest.mark.parametrize(
    ("one_to_one", "expected_pairs"),
    [(False, [(0, 6), (0, 5), (1, 6), (2, 7)]), (True, [(0, 6), (2, 7)])],
)
def test_labels_add_and_remove_matches(one_to_one, expected_pairs):
    matches = Matches(
        np.arange(4), np.arange(5, 9, dtype=np.int32), np.full(4, 0.5), (4, 9), np.full(4, 0.7)
    )
    result = apply_labels(matches, {(0, 6): True, (2, 7): True, (3, 8): False}, one_to_one)
    assert list(zip(result.query, result.choice, strict=True)) == expected_pairs
    assert result.probability[[0, -1]].tolist() == [1, 1]
    np.testing.assert_array_equal(result.score[[0, -1]], [np.nan, 0.5])
