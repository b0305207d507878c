import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from support.samples import make_zipf_rows

from fuzzytext import FuzzyKNeighbors, reference

LABELS = np.random.default_rng(0).choice(["a", "b", "c"], 150)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(("k", "m", "K"), [(1, 2, 0), (5, 2, 4), (140, 1.2, 0), (15, 1.05, 200)])
def test_fuzzy_neighbors_match_the_reference(k, m, K, n_jobs):
    X = make_zipf_rows(150)
    queries = sparse.vstack([make_zipf_rows(60, seed=1), X[:10]])
    model = FuzzyKNeighbors(k, m=m, membership_neighbors=K, n_jobs=n_jobs).fit(X, LABELS)
    reference_model = reference.FuzzyKNeighbors(k, m, K).fit(X, LABELS)
    assert_allclose(model.memberships_.toarray(), reference_model.memberships_, atol=1e-9)
    assert_allclose(model.predict_proba(queries), reference_model.predict_proba(queries), atol=1e-4)


def test_fuzzy_neighbors_match_scikit_learn():
    X, queries = np.split(normalize(np.random.default_rng(0).standard_normal((200, 8))), [150])
    sklearn_model = KNeighborsClassifier(7, weights=lambda d: d**-2).fit(X, LABELS)
    model = FuzzyKNeighbors(7, m=2).fit(X, LABELS)
    assert_allclose(model.predict_proba(queries), sklearn_model.predict_proba(queries), atol=1e-5)


def test_equal_neighbors_share_all_the_weight():
    with pytest.warns(UserWarning, match="n_neighbors=5 but there are 3"):
        model = FuzzyKNeighbors(5, m=50).fit([[1, 2], [2, 4], [1, 2.1]], ["a", "b", "c"])
    assert_allclose(model.predict_proba([[3, 6]]), [[0.5, 0.5, 0]])
