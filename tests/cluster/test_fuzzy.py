"""Fuzzy c-means, against the reference and published results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering import LAYOUTS, TOPICS, WEIGHTS, make_random_rows, select_first_start

import fuzzytext as ft
from fuzzytext import FuzzyCMeans, KMeans, reference


@pytest.mark.usefixtures("isa")
@LAYOUTS
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.filterwarnings("ignore:every membership")
@pytest.mark.parametrize(("k", "m"), [(3, 2), (19, 1.2), (4, 1.02)])
def test_fuzzy_cmeans_matches_the_reference(k, m, metric, layout, n_jobs):
    X, queries = make_random_rows(131, 21), make_random_rows(30, 21, seed=1)
    options = {"m": m, "metric": metric, "max_iter": 4}
    model = FuzzyCMeans(k, n_init=1, tol=0, n_jobs=n_jobs, **options).fit(layout(X))
    start = X[select_first_start(layout(X), k, "k-means++", metric)]
    expected = reference.FuzzyCMeans(k, init=start, **options).fit(X)
    assert_allclose(model.memberships_, expected.memberships_, atol=5e-4)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-4)
    assert_allclose(model.transform(layout(queries)), expected.transform(queries), atol=5e-4)
    assert model.objective_ == pytest.approx(expected.objective_, rel=1e-5)
    assert model.validity_ == pytest.approx(expected.validity_, rel=2e-3, abs=1e-6)


def test_fuzzy_cmeans_matches_published_results_on_iris():
    model = FuzzyCMeans(3, m=2, metric="euclidean", tol=1e-5).fit(load_iris().data)
    assert model.objective_ == pytest.approx(60.5057, abs=1e-4)
    assert ft.partition_coefficient(model.memberships_) == pytest.approx(0.7834, abs=1e-4)


def test_fuzzy_memberships_on_text_collapse_only_with_fixed_m():
    model = FuzzyCMeans(4).fit(WEIGHTS)
    assert nmi(TOPICS, model.labels_) >= nmi(TOPICS, KMeans(4).fit_predict(WEIGHTS)) - 0.01
    assert 0.5 < model.memberships_.max(axis=1).mean() < 0.99
    with pytest.warns(ConvergenceWarning, match="close to 1/4 at m=2; use m='auto'"):
        FuzzyCMeans(4, m=2).fit(WEIGHTS)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_row_at_a_center_has_membership_one(metric):
    model = FuzzyCMeans(3, m=2, metric=metric).fit(load_iris().data)
    assert_array_equal(model.transform(model.cluster_centers_), np.eye(3))


def test_zero_row_has_uniform_memberships():
    X = sparse.vstack([WEIGHTS, 0 * WEIGHTS[:1]])
    assert FuzzyCMeans(4).fit(X).memberships_[-1].tolist() == [0.25] * 4
