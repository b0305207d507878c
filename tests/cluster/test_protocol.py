"""Behaviour common to every matrix clusterer and decomposition."""

import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_topic_texts, make_zipf_rows, run_python

import fuzzytext as ft
from fuzzytext import (
    LSI,
    Agglomerative,
    ConceptDecomposition,
    FuzzyCMeans,
    KMeans,
    PoissonNMF,
)
from fuzzytext._runtime import instruction_sets

MODELS = [
    *(KMeans(3, metric=metric) for metric in ("cosine", "euclidean", "kl")),
    *(FuzzyCMeans(3, metric=metric) for metric in ("cosine", "euclidean")),
    LSI(2),
    LSI(2, center=True),
    ConceptDecomposition(3),
    PoissonNMF(3),
]
HIERARCHICAL_MODELS = [Agglomerative(3), Agglomerative(3, linkage="ward", metric="euclidean")]
FOR_EACH_MODEL = pytest.mark.parametrize("model", MODELS, ids=repr)
LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
BLOBS = np.abs(make_blobs(90, centers=np.eye(3, 5) * [9, 7, 5, 0, 0], random_state=0)[0])


def compute_outputs(model, X):
    if isinstance(model, Agglomerative):
        return model.linkage_
    return model.transform(X)


def get_expected_failures(model):
    is_kl = getattr(model, "metric", None) == "kl"
    return (
        {"check_clustering": "the check passes negative values despite the positive_only tag"}
        if is_kl
        else {}
    )


@parametrize_with_checks(MODELS + HIERARCHICAL_MODELS, expected_failed_checks=get_expected_failures)
@pytest.mark.filterwarnings("ignore:Can't check dok", "ignore:n_components=")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        KMeans(40, n_init=2, max_iter=6),
        KMeans(20, metric="euclidean", n_init=1, max_iter=6),
        KMeans(20, metric="kl", n_init=1, max_iter=3),
        FuzzyCMeans(20, n_init=1, max_iter=3),
        FuzzyCMeans(20, m=1.1, metric="euclidean", n_init=1, max_iter=3),
        LSI(5, center=True),
        ConceptDecomposition(20),
        PoissonNMF(20, max_iter=3),
        *HIERARCHICAL_MODELS,
    ],
    ids=repr,
)
def test_every_instruction_set_and_thread_count_gives_the_same_bytes(
    model, is_dense, monkeypatch, tmp_path
):
    n = 700 if isinstance(model, Agglomerative) else 5000
    X = make_zipf_rows(n, 50).toarray() if is_dense else make_zipf_rows(n, 600, entries=25)
    results = set()
    for isa, n_jobs in [(0, 1), *((isa, 3) for isa in instruction_sets.SUPPORTED)]:
        monkeypatch.setattr(instruction_sets, "active", isa)
        fitted = clone(model).set_params(n_jobs=n_jobs).fit(X)
        ft.save(fitted, tmp_path / "model")
        results.add(((tmp_path / "model").read_bytes(), compute_outputs(fitted, X[:200]).tobytes()))
    assert len(results) == 1


@LAYOUTS
@pytest.mark.parametrize("model", MODELS + HIERARCHICAL_MODELS, ids=repr)
def test_save_and_pickle_round_trip(model, layout, tmp_path):
    X, original_path, resaved_path = layout(BLOBS), tmp_path / "first", tmp_path / "second"
    fitted = clone(model).fit(X)
    ft.save(fitted, original_path)
    for restored in (ft.load(original_path), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(compute_outputs(restored, X), compute_outputs(fitted, X))
        ft.save(restored, resaved_path)
        assert original_path.read_bytes() == resaved_path.read_bytes()


@LAYOUTS
@FOR_EACH_MODEL
def test_sparse_and_dense_rows_are_interchangeable(model, layout):
    fitted = clone(model).fit(layout(BLOBS))
    expected = compute_outputs(clone(model).fit(BLOBS), BLOBS)
    for X in (BLOBS, sparse.coo_matrix(BLOBS), np.asfortranarray(BLOBS, np.float32)):
        assert_allclose(np.sort(compute_outputs(fitted, X)), np.sort(expected), atol=1e-3)
        assert_allclose(compute_outputs(fitted, X), compute_outputs(fitted, BLOBS), atol=1e-3)


@LAYOUTS
@pytest.mark.parametrize("scale", [1e-120, 1e-25, 1e12, 1e25, 1e120])
@pytest.mark.parametrize("model", MODELS + HIERARCHICAL_MODELS, ids=repr)
def test_results_are_scale_invariant(model, scale, layout):
    X, metric = layout(BLOBS * scale), getattr(model, "metric", None)
    if (metric == "kl" or isinstance(model, PoissonNMF)) and not 1e-15 < scale < 1e15:
        with pytest.raises(ValueError, match="pass term counts"):
            clone(model).fit(X)
        return
    actual = compute_outputs(clone(model).fit(X), X)
    expected = compute_outputs(clone(model).fit(layout(BLOBS)), layout(BLOBS))
    if isinstance(model, Agglomerative):
        actual, expected = actual[:, 2], expected[:, 2]
    is_relative = metric in ("cosine", "kl") or isinstance(model, FuzzyCMeans)
    assert_allclose(np.sort(actual / (1 if is_relative else scale)), np.sort(expected), atol=5e-3)


@LAYOUTS
@pytest.mark.parametrize("model", MODELS + HIERARCHICAL_MODELS, ids=repr)
def test_nan_error_reports_the_row(model, layout):
    X = BLOBS.copy()
    X[41, 2] = np.nan
    with pytest.raises(ValueError, match="row 41"):
        clone(model).fit(layout(X))


@FOR_EACH_MODEL
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "corrupt", [lambda a: a[:, :2], lambda a: a[:0], lambda a: np.tile(a, (1, 9))]
)
def test_centers_of_the_wrong_shape_raise(model, corrupt):
    fitted = pickle.loads(pickle.dumps(clone(model).fit(BLOBS)))
    name = "components_" if hasattr(fitted, "components_") else "cluster_centers_"
    setattr(fitted, name, corrupt(getattr(fitted, name)))
    for X in (BLOBS, sparse.csr_array(BLOBS)):
        with pytest.raises(ValueError, match=r"shapes|layout|expected"):
            compute_outputs(fitted, X)


@pytest.mark.parametrize("model", MODELS[:5], ids=repr)
def test_nan_centers_give_labels_in_range(model):
    fitted = clone(model).fit(BLOBS)
    fitted.cluster_centers_ = fitted.cluster_centers_ * np.nan
    assert set(fitted.predict(BLOBS)) <= {0, 1, 2}


@pytest.mark.parametrize(
    "estimator_class", [KMeans, FuzzyCMeans, LSI, ConceptDecomposition, PoissonNMF]
)
def test_pipeline_round_trip_and_pandas_output(estimator_class, tmp_path):
    texts = make_topic_texts(80)[0]
    pipeline = make_pipeline(ft.Vectorizer(weighting="nnn"), estimator_class(3))
    expected = pipeline.fit_transform(texts)
    ft.save(pipeline, tmp_path / "model")
    assert_array_equal(ft.load(tmp_path / "model").transform(texts), expected)
    pipeline[-1].set_output(transform="pandas")
    for frame in (pipeline.transform(texts), pipeline.fit_transform(texts)):
        assert list(frame.columns) == [f"{estimator_class.__name__.lower()}{j}" for j in range(3)]
        assert_array_equal(frame, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_keyboard_interrupt_stops_long_fits():
    code = """
        import signal, numpy, scipy.sparse
        from fuzzytext import *
        rows = numpy.random.default_rng(0).random((200_000, 16), "float32")
        counts = scipy.sparse.csr_array(rows)
        long_run = {"init": "random", "n_init": 500, "tol": 0}
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for n_jobs in (1, 3):
            for model, X in [
                (KMeans(200, **long_run), rows),
                (KMeans(2000, metric="kl", init=rows[:2000], refine=True, tol=0), counts),
                (FuzzyCMeans(50, m=1.1, tol=0, max_iter=10**6), rows),
                (PoissonNMF(50, init="random", tol=0, max_iter=10**6), counts),
            ]:
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                try:
                    model.set_params(n_jobs=n_jobs).fit(X)
                except KeyboardInterrupt:
                    print(hasattr(model, "n_iter_"))
    """
    assert run_python(code).split() == ["False"] * 8


def insert_unused_columns(X, column_step):
    """Multiply the column indices by `column_step`, which leaves most unused, as hashing does."""
    return sparse.csr_array(
        (X.data, X.indices * column_step, X.indptr), (X.shape[0], X.shape[1] * column_step)
    )


@pytest.mark.parametrize("model", [m for m in MODELS if getattr(m, "metric", "") != "kl"], ids=repr)
def test_unused_columns_do_not_change_results(model):
    X = ft.Vectorizer().fit_transform(make_topic_texts(200)[0])
    wide = insert_unused_columns(X, 1 + (1 << 18) // X.shape[1])
    assert_allclose(clone(model).fit_transform(wide), clone(model).fit_transform(X), atol=1e-4)


def test_iterative_selection_drops_unused_columns_first():
    X = ft.Vectorizer().fit_transform(make_topic_texts(200)[0])
    column_step = 1 + (1 << 18) // X.shape[1]
    by_count, by_fraction = (
        ft.IterativeSelection(4, keep=keep).fit(insert_unused_columns(X, column_step))
        for keep in (20, 0.5)
    )
    clusters = KMeans(4, n_init=3).fit_predict(X)
    assert_array_equal(
        by_count.columns_,
        column_step * ft.SelectTerms("chi_square", keep=20).fit(X, clusters).columns_,
    )
    assert by_fraction.n_iter_ == 1
    assert by_fraction.transform(insert_unused_columns(X, column_step)).nnz == X.nnz
    assert_array_equal(np.sort(by_fraction.ranking_), np.arange(column_step * X.shape[1]))


def test_fuzzy_cmeans_predict_proba_error_suggests_transform():
    with pytest.raises(AttributeError, match=r"transform\(X\) gives the memberships"):
        FuzzyCMeans(3).fit(BLOBS).predict_proba(BLOBS)
