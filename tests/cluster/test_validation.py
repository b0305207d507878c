"""Invalid parameters and degenerate input, for every clusterer."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from support.clustering import LAYOUTS

from fuzzytext import Agglomerative, FuzzyCMeans, KMeans
from fuzzytext._arrays.points import make_scaled_points
from fuzzytext._runtime.context import make_context


@pytest.mark.parametrize("estimator_class", [KMeans, FuzzyCMeans, Agglomerative])
def test_more_clusters_than_rows_raises(estimator_class):
    with pytest.raises(ValueError, match=r"n_clusters=5 .*n_samples=3"):
        estimator_class(5).fit(np.eye(3))


@LAYOUTS
@pytest.mark.parametrize("value", [0.0, 0.3])
@pytest.mark.parametrize(
    "model",
    [KMeans(3, metric=metric) for metric in ("cosine", "euclidean", "kl")]
    + [
        FuzzyCMeans(3, metric=metric, m=m)
        for metric in ("cosine", "euclidean")
        for m in ("auto", 2)
    ],
    ids=repr,
)
def test_identical_rows_warn_and_stay_finite(model, value, layout):
    with pytest.warns(ConvergenceWarning):
        model.fit(layout(np.full((6, 4), value)))
    assert np.isfinite(model.cluster_centers_).all()
    assert model.n_iter_ < 10


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FuzzyCMeans(2, m=1), "m, unless 'auto', must be a number from 1.001"),
        (FuzzyCMeans(2, metric="kl"), "metric must be"),
        (KMeans(2, init="best"), "init, unless"),
        (KMeans(2, init=np.eye(3)), r"shape \(2, 3\)"),
        (KMeans(2, metric="euclidean", init=np.eye(2, 3) * 1e200), "init has values far beyond"),
        (KMeans(2, metric="kl"), "Negative values in data: row 1"),
        (KMeans(2, refine="yes"), "refine"),
        (Agglomerative(linkage="median"), "linkage must be"),
    ],
)
def test_error_names_the_invalid_parameter(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.diag([1.0, -1, 1]))


def test_dense_rows_far_from_the_origin_keep_precision():
    X, blobs = make_blobs(200, 3, random_state=1)
    assert make_scaled_points(X + 1e9, make_context(1)).squared_norms.max() < 1e3
    for estimator_class in (KMeans, FuzzyCMeans, Agglomerative):
        assert (
            adjusted_rand_score(blobs, estimator_class(3, metric="euclidean").fit_predict(X + 1e9))
            == 1
        )
