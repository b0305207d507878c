"""K-means, against the reference and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.preprocessing import normalize
from support.clustering import LAYOUTS, make_random_rows
from support.samples import make_zipf_rows

from fuzzytext import KMeans, reference


@pytest.mark.usefixtures("isa")
@LAYOUTS
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "kl"])
@pytest.mark.parametrize("k", [3, 37])
def test_kmeans_matches_the_reference(k, metric, layout, n_jobs):
    X, queries = make_random_rows(250, 21), make_random_rows(30, 21, seed=1)
    model = KMeans(k, metric=metric, init=X[:k], tol=0, n_jobs=n_jobs).fit(layout(X))
    expected = reference.KMeans(k, metric=metric, init=X[:k]).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-5)
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-4)
    assert model.score(layout(X)) == pytest.approx(-expected.inertia_, rel=1e-4)
    assert_array_equal(model.predict(layout(queries)), expected.predict(queries))
    assert_array_equal(model.transform(layout(queries)).argmin(axis=1), expected.predict(queries))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "kl"])
def test_refinement_matches_the_reference(metric):
    X = make_random_rows(70, 21)
    options = {"metric": metric, "init": X[:5], "refine": True}
    model = KMeans(5, tol=0, **options).fit(sparse.csr_array(X))
    expected = reference.KMeans(5, **options).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-4)
    assert model.inertia_ < KMeans(5, metric=metric, init=X[:5], tol=0).fit(X).inertia_


@LAYOUTS
@pytest.mark.parametrize(("k", "width"), [(5, 12), (20, 51), (40, 12), (130, 40)])
def test_kmeans_matches_scikit_learn_lloyd(k, width, layout):
    X = make_blobs(2000, width, centers=30, cluster_std=width / 4, random_state=0)[0]
    expected = cluster.KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=100).fit(X)
    actual = KMeans(k, metric="euclidean", init=X[:k], tol=0).fit(layout(X))
    assert_array_equal(actual.labels_, expected.labels_)
    assert actual.n_iter_ == expected.n_iter_
    assert actual.inertia_ == pytest.approx(expected.inertia_, rel=1e-5)
    assert_allclose(actual.transform(layout(X)) ** 2, expected.transform(X) ** 2, atol=2e-2)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("k", [3, 11, 20, 50])
def test_quantized_products_do_not_decide_near_ties(k, metric, n_jobs):
    rng = np.random.default_rng(0)
    centers = normalize(rng.normal(size=(k, 45)))
    center_index = rng.integers(k, size=900)
    weights = 0.5 + rng.choice([-2e-6, 2e-6], (900, 1))
    near_ties = weights * centers[center_index] + (1 - weights) * centers[(center_index + 1) % k]
    X = np.vstack([near_ties, *[centers] * 9])
    options = {"metric": metric, "init": centers, "max_iter": 1}
    expected = reference.KMeans(k, **options).fit(X)
    model = KMeans(k, n_jobs=n_jobs, **options).fit(X)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-5)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("is_dense", [False, True])
def test_one_start_is_bit_identical_across_thread_counts(is_dense, metric):
    X = make_random_rows(9000, 130) if is_dense else make_zipf_rows(9000, 3000, entries=30)
    serial, parallel = (
        KMeans(7, metric=metric, n_init=1, refine=False, max_iter=4, n_jobs=n_jobs).fit(X)
        for n_jobs in (1, 3)
    )
    assert_array_equal(serial.cluster_centers_, parallel.cluster_centers_)
    assert_array_equal(serial.labels_, parallel.labels_)
    assert serial.inertia_ == parallel.inertia_ == pytest.approx(-serial.score(X), rel=1e-5)


@LAYOUTS
def test_empty_cluster_receives_the_highest_cost_row(layout):
    X = layout(np.array([[0.0], [1], [2], [9]]))
    model = KMeans(2, metric="euclidean", init=[[1], [100]]).fit(X)
    assert model.cluster_centers_.tolist() == [[1], [9]]
