import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_zipf_rows

from fuzzytext import LVQ, KNeighbors, Rocchio, Weighting, reference

LABELS = np.random.default_rng(0).choice(["a", "b", "c"], 300)


@parametrize_with_checks([Rocchio(), KNeighbors(3), Weighting()])
@pytest.mark.filterwarnings("ignore:n_neighbors=", "ignore:Can't check dok")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def make_nonzero_rows(n, **options):
    rows = make_zipf_rows(n, **options)
    return rows[np.diff(rows.indptr) > 3]


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("repulsion", [0, 0.25])
@pytest.mark.parametrize("signed", [False, True])
def test_rocchio_matches_the_reference(repulsion, signed, n_jobs):
    X, queries = make_zipf_rows(300, signed=signed), make_nonzero_rows(80, signed=signed, seed=1)
    model, reference_model = (
        Rocchio(repulsion=repulsion, n_jobs=n_jobs).fit(X, LABELS),
        reference.Rocchio(repulsion).fit(X, LABELS),
    )
    assert_allclose(model.prototypes_.toarray(), reference_model.prototypes_, atol=1e-6)
    assert_array_equal(model.predict(queries), reference_model.predict(queries))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("weights", ["uniform", "cosine", "squared"])
@pytest.mark.parametrize("k", [1, 4, 290])
def test_neighbors_match_the_reference(weights, k, n_jobs):
    X, queries = make_zipf_rows(300), make_nonzero_rows(80, seed=1)
    model = KNeighbors(k, weights=weights, n_jobs=n_jobs).fit(X, LABELS)
    assert_array_equal(
        model.predict(queries), reference.KNeighbors(k, weights).fit(X, LABELS).predict(queries)
    )


def test_neighbors_match_scikit_learn():
    X, queries = np.split(np.random.default_rng(0).standard_normal((350, 8)), [300])
    model = KNeighbors(7, weights="uniform").fit(X, LABELS)
    sklearn_model = KNeighborsClassifier(7, metric="cosine").fit(X, LABELS)
    assert_allclose(model.predict_proba(queries), sklearn_model.predict_proba(queries), atol=1e-8)
    assert_array_equal(model.kneighbors(queries)[1], sklearn_model.kneighbors(queries)[1])


def test_more_neighbors_than_examples():
    with pytest.warns(UserWarning, match="n_neighbors=5 but there are 3"):
        model = KNeighbors(5, weights="uniform").fit([[1, 0], [1, 1], [0, 1]], ["a", "b", "c"])
    assert model.predict([[1, 9], [9, 1]]).tolist() == ["c", "a"]


@pytest.mark.parametrize("model", [Rocchio(), KNeighbors(2)])
def test_a_zero_row_gets_the_largest_class(model):
    assert model.fit(np.eye(3), ["a", "b", "b"]).predict([[0, 0, 0]]).tolist() == ["b"]


def test_neighbors_copy_the_training_rows():
    X = make_nonzero_rows(50)
    model = KNeighbors(1).fit(X, np.arange(X.shape[0]))
    queries = X.copy()
    X.data[:] = 0
    assert_array_equal(model.predict(queries), np.arange(X.shape[0]))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", None, "b"], "row 1 is missing"),
        (["a", 1, "b"], "row 1 is 1"),
        ([1, 2, 2.5], "row 2"),
        (["a", ["a", "b"], "b"], "row 1 has a list"),
        (["a"], "3 rows but 1 labels"),
        ("abc", "single string"),
    ],
)
def test_invalid_labels_raise(labels, message):
    with pytest.raises(ValueError, match=message):
        Rocchio().fit(np.eye(3), labels)


@pytest.mark.parametrize("model", [Rocchio(repulsion=0.25), LVQ()], ids=str)
def test_unused_columns_are_not_allocated(model):
    def widen_columns(rows):
        arrays = rows.data, rows.indices * 2**22, rows.indptr
        return sparse.csr_array(arrays, shape=(rows.shape[0], 2**31 - 1))

    rows, labels = make_zipf_rows(120, width=500), np.arange(20) % 3
    expected = clone(model).fit(rows[:20], labels).decision_function(rows)
    actual = (
        clone(model).fit(widen_columns(rows[:20]), labels).decision_function(widen_columns(rows))
    )
    assert_allclose(actual, expected, atol=1e-6)
