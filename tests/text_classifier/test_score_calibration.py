import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from fuzzytext._base.calibration import Temperature, fit_temperature
from fuzzytext._native import _core


@pytest.mark.usefixtures("isa")
def test_the_fitted_temperature_makes_confidence_equal_accuracy():
    rng = np.random.default_rng(0)
    y_true, magnitudes = rng.integers(5, size=501, dtype=np.int32), rng.random(501) + 0.1
    scores = rng.normal(size=(501, 5)) + 2 * np.eye(5)[y_true]
    scale, exponent, _ = fit_temperature(scores * magnitudes[:, None], magnitudes, y_true, (0, -1))
    assert exponent == -1
    accuracy = (np.sum(scores.argmax(axis=1) == y_true) + 6) / 511
    assert_allclose(softmax(scale * scores, axis=1).max(axis=1).mean(), accuracy, atol=1e-3)


def test_a_row_of_weight_3_counts_as_three_rows():
    rng = np.random.default_rng(0)
    y_true, weights = rng.integers(5, size=3000, dtype=np.int32), np.float32([1, 3]).repeat(1500)
    scores = rng.normal(size=(3000, 5)) + (4 - weights[:, None]) * np.eye(5)[y_true]
    rows = np.arange(3000).repeat(weights.astype(int))
    actual = fit_temperature(scores, np.ones(3000), y_true, (0,), weights=weights)
    expected = fit_temperature(scores[rows], np.ones(6000), y_true[rows], (0,))
    assert actual.scale == pytest.approx(expected.scale, rel=0.01)


def test_probabilities_match_scipy():
    rng = np.random.default_rng(0)
    scores, magnitudes = np.asfortranarray(rng.normal(size=(50, 7))), rng.random(50)
    actual = Temperature(3, -0.5, 0.1).compute_probabilities(scores, magnitudes)
    assert_allclose(
        actual, 0.9 * softmax(3 * scores / magnitudes[:, None] ** 0.5, axis=1) + 0.1 / 7
    )
    positions, best, runner_up = _core.find_top_two(actual)
    assert_array_equal(positions, scores.argmax(axis=1))
    assert_array_equal(np.column_stack([runner_up, best]), np.sort(actual)[:, -2:])
    assert _core.find_best_classes(np.float32([[0, 0, 0], [-1, 0, 0]]), 2).tolist() == [2, 1]
