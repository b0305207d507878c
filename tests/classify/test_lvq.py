import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from support.samples import make_zipf_rows

from fuzzytext import LVQ, Rocchio, reference

LABELS = np.random.default_rng(0).choice(["a", "b", "c"], 150)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("rule", ["1", "2.1"])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("n_prototypes", [1, 7])
def test_lvq_matches_the_reference(rule, metric, n_prototypes, n_jobs):
    X, queries = make_zipf_rows(150, width=60), make_zipf_rows(40, width=60, seed=1)
    queries = queries[np.diff(queries.indptr) > 3]
    options = {"rule": rule, "metric": metric, "learning_rate": 0.03, "window": 0.1, "n_epochs": 2}
    model = LVQ(n_prototypes=n_prototypes, shuffle=False, n_jobs=n_jobs, **options).fit(X, LABELS)
    untrained = clone(model).set_params(n_epochs=0).fit(X, LABELS)
    start = (untrained.prototypes_, untrained.prototype_labels_) if n_prototypes > 1 else None
    reference_model = reference.LVQ(**options).fit(X, LABELS, start)
    assert abs(model.prototypes_ - untrained.prototypes_).max() > 0.01
    assert_allclose(model.prototypes_.toarray(), reference_model.prototypes_, atol=1e-4)
    assert_array_equal(model.predict(queries), reference_model.predict(queries))


def test_lvq_rescales_before_the_scale_factor_underflows():
    X = np.random.default_rng(0).random((2000, 3)) + np.tile([[0], [5]], (1000, 1))
    y = np.tile([0, 1], 1000)
    options = {"rule": "1", "metric": "euclidean", "learning_rate": 0.9, "n_epochs": 1}
    model, reference_model = (
        LVQ(shuffle=False, **options).fit(X, y),
        reference.LVQ(**options).fit(X, y),
    )
    assert_allclose(model.prototypes_.toarray(), reference_model.prototypes_, atol=1e-4)


def test_lvq_starts_as_the_nearest_centroid():
    X = make_zipf_rows(150)
    model, centroids = LVQ(n_epochs=0).fit(X, LABELS), Rocchio().fit(X, LABELS)
    assert_allclose(model.decision_function(X), centroids.similarities(X), atol=1e-6)


def test_multiple_prototypes_fit_a_bimodal_class():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    y = X.prod(axis=1) > 0
    assert LVQ(n_prototypes=2, metric="euclidean").fit(X, y).score(X, y) > 0.93


def test_lvq_has_no_more_prototypes_than_rows():
    model = LVQ(n_prototypes=5).fit([[1, 0], [0, 1], [1, 2], [0, 1], [0, 0]], list("abbbb"))
    assert model.prototype_labels_.tolist() == list("abbbb")
    assert model.predict([[9, 1], [1, 9], [0, 0]]).tolist() == list("abb")


def test_lvq_raises_above_the_memory_limit():
    with pytest.raises(ValueError, match=r"40,000 prototypes .* GiB"):
        LVQ().fit(sparse.eye_array(40_000), np.arange(40_000))
