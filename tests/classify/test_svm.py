from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_zipf_rows
from threadpoolctl import threadpool_limits

from fuzzytext import LinearSVM, reference

X = normalize(make_zipf_rows(200, width=60, signed=True))


def make_labels(n_classes):
    return np.random.default_rng(0).integers(n_classes, size=200) ** 2 % (2 * n_classes + 1)


@cache
def fit_reference(n_classes):
    with threadpool_limits(1):
        return reference.LinearSVM().fit(X, make_labels(n_classes))


@parametrize_with_checks([LinearSVM()])
@pytest.mark.filterwarnings("ignore:Can't check dok")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("n_classes", [2, 9, 35])
def test_svm_matches_the_reference(n_classes, n_jobs):
    actual = LinearSVM(tol=1e-5, max_iter=3000, n_jobs=n_jobs).fit(X, make_labels(n_classes))
    expected = fit_reference(n_classes)
    assert_allclose(actual.coef_, expected.coef_, atol=2e-3)
    assert_allclose(actual.intercept_, expected.intercept_, atol=2e-3)


def test_svm_matches_liblinear():
    actual = LinearSVM(C=1, balance=0, intercept_scaling=1, tol=1e-4).fit(X, make_labels(5))
    expected = LinearSVC(tol=1e-6).fit(X.toarray(), make_labels(5))
    assert_allclose(actual.decision_function(X), expected.decision_function(X.toarray()), atol=2e-3)


def test_multilabel_weights_equal_those_of_a_binary_fit():
    indicator = np.random.default_rng(0).random((200, 3)) < 0.3
    model = LinearSVM(balance=0, tol=1e-5).fit(X, indicator)
    binary_model = LinearSVM(balance=0, tol=1e-5).fit(X, indicator[:, 1])
    assert_allclose(model.coef_[1], binary_model.coef_[1], atol=2e-3)
    assert_array_equal(model.predict(X), model.decision_function(X) > 0)


def test_too_many_dual_variables_raise_an_error():
    n = 2**15 + 1
    with pytest.raises(ValueError, match="4 GiB; use Rocchio"):
        LinearSVM().fit(np.ones((n, 1)), np.arange(n))
