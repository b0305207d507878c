"""The clustering quality metrics."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import fuzzytext as ft
from fuzzytext import reference


def test_metrics_match_the_reference_and_validate_input():
    rng = np.random.default_rng(0)
    classes, clusters = rng.choice(list("abcd"), 200), rng.integers(-1, 5, 200)
    entropy = ft.cluster_entropy(classes, clusters)
    assert entropy == pytest.approx(reference.cluster_entropy(classes, clusters))
    assert entropy == pytest.approx(
        mutual_info_score(classes, classes) - mutual_info_score(classes, clusters)
    )
    assert ft.cluster_entropy(["a", "b"], [0, 0], base=2) == pytest.approx(1)
    assert ft.cluster_precision(classes, clusters) == reference.cluster_precision(classes, clusters)
    assert ft.partition_coefficient(np.full((3, 4), 0.25)) == 0.25
    assert ft.partition_coefficient(np.full((3, 4), 0.25), normalize=True) == 0
    with pytest.raises(ValueError, match="200 classes but 2 clusters"):
        ft.cluster_precision(classes, [0, 1])
    with pytest.raises(ValueError, match="a row for each document"):
        ft.partition_coefficient([0.5, 0.5])
