"""Fitting on partitions gives the single-machine model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from support.partitions import assert_identical, split_partitions
from support.samples import make_topic_texts, make_zipf_texts

import fuzzytext as ft
from fuzzytext import dask as fd

pytestmark = pytest.mark.usefixtures("synchronous_scheduler")


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"min_df": 3, "max_df": 0.5, "ngram_range": (1, 2)},
        {"max_features": 50, "weighting": "nnn", "dtype": np.int64},
        {"analyzer": "char_wb", "ngram_range": (2, 3), "weighting": "ltb"},
        {"analyzer": "byte", "weighting": "ltu"},
        {"n_features": 512, "min_df": 2},
        {"n_features": 512, "weighting": "lnc"},
    ],
)
def test_vectorizer_saves_identical_bytes(parameters, tmp_path):
    texts = make_zipf_texts(300, alphabet="abcdéжз猫")
    local_model = ft.Vectorizer(**parameters).fit(texts)
    distributed_model = fd.fit(
        ft.Vectorizer(**parameters).partial_fit(["discarded"]), split_partitions(texts)
    )
    ft.save(local_model, tmp_path / "local")
    ft.save(distributed_model, tmp_path / "distributed")
    assert (tmp_path / "local").read_bytes() == (tmp_path / "distributed").read_bytes()
    assert_identical(
        fd.gather(fd.transform(distributed_model, split_partitions(texts))),
        local_model.transform(texts),
    )
    assert distributed_model.n_jobs == -1


def make_rows(kind, n=3600):
    """Return more rows than k-means++ samples, including two zero rows."""
    texts = [*make_topic_texts(n, purity=0.7)[0], "", ""]
    X = ft.Vectorizer(weighting="nnn" if kind == "counts" else "ltc").fit_transform(texts)
    return 1e7 * (5 + ft.LSI(6).fit_transform(X).astype(np.float64) * 9) if kind == "dense" else X


def assert_same_centers(distributed_model, local_model):
    assert distributed_model.n_iter_ == local_model.n_iter_
    assert distributed_model.export_state().keys() == local_model.export_state().keys()
    assert_array_equal(distributed_model.labels_, local_model.labels_, strict=True)
    max_magnitude = np.abs(local_model.cluster_centers_).max()
    assert_allclose(
        distributed_model.cluster_centers_, local_model.cluster_centers_, atol=1e-4 * max_magnitude
    )


@pytest.mark.parametrize(
    ("kind", "metric", "init"),
    [
        ("sparse", "cosine", "k-means++"),
        ("sparse", "cosine", "random"),
        ("sparse", "euclidean", "given"),
        ("dense", "euclidean", "k-means++"),
        ("dense", "cosine", "given"),
        ("counts", "kl", "given"),
        ("dense", "euclidean", "duplicates"),
        ("sparse", "cosine", "duplicates"),
    ],
)
def test_kmeans_equals_local_fit(kind, metric, init):
    X = make_rows(kind)
    if init in ("given", "duplicates"):
        # A repeated centre leaves a cluster empty.
        rows = [0, 1, 2, 3] if init == "given" else [0, 0, 1, 0]
        init = np.stack(
            [X[row :: 900 if init == "given" else 3599].sum(axis=0) / 4 for row in rows]
        )
    model = ft.KMeans(4, metric=metric, init=init, refine=False, n_init=1, max_iter=12, tol=0)
    distributed_model, local_model = (
        fd.fit(clone(model), split_partitions(X), sample_size=300),
        model.fit(X),
    )
    assert_same_centers(distributed_model, local_model)
    assert distributed_model.inertia_ == pytest.approx(local_model.inertia_, rel=1e-3)
    assert_array_equal(distributed_model.predict(X), local_model.predict(X))


@pytest.mark.parametrize(
    ("kind", "metric", "m"), [("sparse", "cosine", 1.05), ("dense", "euclidean", 2)]
)
def test_fuzzy_cmeans_equals_local_fit(kind, metric, m, tmp_path):
    X, model = make_rows(kind), ft.FuzzyCMeans(4, m=m, metric=metric, n_init=1, max_iter=15)
    distributed_model, local_model = (
        fd.fit(clone(model), split_partitions(X), sample_size=300),
        model.fit(X),
    )
    assert_same_centers(distributed_model, local_model)
    assert_allclose(distributed_model.memberships_, local_model.memberships_, atol=1e-3)
    assert distributed_model.validity_ == pytest.approx(local_model.validity_, rel=1e-3)
    ft.save(distributed_model, tmp_path / "model")
    assert_identical(
        fd.gather(fd.transform(ft.load(tmp_path / "model"), split_partitions(X))),
        distributed_model.transform(X),
    )


@pytest.mark.parametrize(
    "model",
    [
        ft.KMeans(4),
        ft.KMeans(4, metric="kl"),
        ft.KMeans(4, metric="kl", refine=False),
        ft.KMeans(4, init="maximin", refine=False),
        ft.FuzzyCMeans(4),
    ],
)
def test_initialization_from_a_sample_recovers_topics(model):
    texts, labels = make_topic_texts(2000, purity=0.6)
    X = ft.Vectorizer(weighting="nnn").fit_transform(texts)
    assert (
        ft.cluster_precision(labels, fd.fit(model, split_partitions(X), sample_size=300).labels_)
        > 0.98
    )


def test_convergence_warning_reaches_the_caller():
    with pytest.warns(ConvergenceWarning, match="found 1 distinct clusters"):
        fd.fit(ft.KMeans(3), split_partitions(np.ones((30, 2))))
