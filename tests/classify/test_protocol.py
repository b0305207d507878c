"""Behaviour shared by LVQ, fuzzy neighbours and ARTMAP, including what `TextClassifier` calls."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_topic_texts

import fuzzytext as ft
from fuzzytext import LVQ, FuzzyARTMAP, FuzzyKNeighbors, Vectorizer
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._runtime.context import make_context

MODELS = [LVQ(), LVQ(n_prototypes=3), FuzzyKNeighbors(membership_neighbors=3), FuzzyARTMAP()]


@parametrize_with_checks([LVQ(), LVQ(metric="euclidean"), FuzzyKNeighbors(3)])
@pytest.mark.filterwarnings("ignore:n_neighbors=", "ignore:Can't check dok")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (FuzzyKNeighbors(1, m=1), "m must"),
        (FuzzyKNeighbors(1, membership_neighbors=-1), "membership_neighbors"),
        (LVQ(rule=2.1), "rule"),
        (LVQ(metric="kl"), "metric"),
        (LVQ(learning_rate=1), "learning_rate"),
        (LVQ(n_prototypes=0), "n_prototypes"),
    ],
)
def test_invalid_parameter_error_names_the_parameter(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(np.eye(3), [0, 1, 1])


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_defaults_classify_text_after_save_and_load(model, tmp_path):
    texts, labels = make_topic_texts(900, purity=0.3)
    X = Vectorizer().fit_transform(texts)
    ft.save(model.fit(X[:600], labels[:600]), tmp_path / "model")
    assert model.score(X[600:], labels[600:]) > 0.85
    assert_array_equal(ft.load(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.filterwarnings("ignore:n_neighbors=")
def test_scores_and_term_weights(model):
    X = normalize(np.array([[2, 0, 1, 0], [3, 0, 1, 0], [0, 2, 1, 0], [0, 3, 1, 0]], np.float32))
    context = make_context(1)
    queries = as_csr_matrix(normalize([[3, 1, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]]), context)
    scores, similarities = clone(model).fit(X, [0, 0, 1, 1]).score_rows(queries, context)
    assert scores.shape == (3, 2)
    assert scores[0, 0] > scores[0, 1] > 0
    assert np.sign(similarities).tolist() == [1, 0, 0]
    model.fit(X, [0, 0, 1, 1])
    assert np.sign(model.compute_term_weights(queries.slice_rows(slice(1)), 0))[
        [0, 2]
    ].tolist() == [1, 0]
    assert model.compute_term_weights(queries.slice_rows(slice(1)), 1)[0] < 0
    assert model.compute_term_weights(queries.slice_rows(slice(1, 2)), 0).tolist() == [0]
    assert model.compute_term_weights(queries.slice_rows(slice(2, 3)), 0).shape == (0,)
    assert model.score_rows(queries.slice_rows(slice(0)), context)[0].shape == (0, 2)


@pytest.mark.parametrize("model", [LVQ(), FuzzyKNeighbors(2), FuzzyARTMAP()], ids=str)
@pytest.mark.parametrize("X", [np.zeros((6, 3)), np.ones((6, 3)), np.full((6, 3), -1e30)])
def test_single_class_of_identical_rows(model, X):
    assert model.fit(X, ["a"] * 6).predict([[0, 0, 0], [1, 2, 3]]).tolist() == ["a", "a"]
