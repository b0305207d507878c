import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_topic_texts, make_zipf_rows

import fuzzytext
from fuzzytext import IterativeSelection, KMeans, Rocchio, SelectTerms, Vectorizer, reference
from fuzzytext.selection.criteria import CRITERIA

TEXTS, LABELS = make_topic_texts(300, purity=0.4)


@parametrize_with_checks([SelectTerms(), SelectTerms("chi_square"), IterativeSelection(2)])
@pytest.mark.filterwarnings("ignore:Can't check dok", "ignore:found 1 distinct clusters")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_highest_scores_are_kept(criterion):
    X = make_zipf_rows(300)
    selector = SelectTerms(criterion).fit(X, LABELS)
    is_selected = selector.get_support()
    assert is_selected.sum() == 40
    assert selector.scores_[is_selected].min() >= selector.scores_[~is_selected].max()
    selected = selector.transform(X)
    assert isinstance(selected, sparse.csr_array)
    assert selected.has_canonical_format
    assert selected.indices.dtype == selected.indptr.dtype == np.int32
    assert_array_equal(selected.toarray(), X.toarray()[:, is_selected])
    assert_array_equal(selector.inverse_transform(selected).toarray(), X.toarray() * is_selected)


@pytest.mark.parametrize(("keep", "n_kept"), [(1, 1), (1.0, 400), (7, 7), (999, 400), (1e-9, 1)])
def test_keep_is_a_count_or_a_fraction(keep, n_kept):
    assert SelectTerms(keep=keep).fit_transform(make_zipf_rows(30)).shape == (30, n_kept)


def test_ties_are_broken_by_frequency_then_index():
    X = np.array([[1, 1, 1, 1], [0, 0, 0, 1]])
    assert SelectTerms(lambda X: np.ones(4), keep=2).fit(X).columns_.tolist() == [0, 3]


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float64])
def test_values_are_kept_exactly(dtype):
    X = np.array([[2**53 - 1, 0], [1, 0], [0, 1]]).astype(dtype)
    for convert in (np.asarray, sparse.coo_matrix):
        selected = SelectTerms("document_frequency", keep=1).fit_transform(convert(X))
        assert selected.dtype == dtype
        assert_array_equal(sparse.csr_array(selected).toarray(), X[:, :1])


def test_parameters_are_passed_to_the_criterion():
    X = make_zipf_rows(300)
    selector = SelectTerms("chi_square", criterion_params={"combine": "max"}).fit(X, LABELS)
    assert_array_equal(selector.scores_, fuzzytext.chi_square(X, LABELS, combine="max"))
    selector = SelectTerms("entropy_rank", criterion_params={"n_samples": 20}, random_state=5)
    expected = fuzzytext.entropy_rank(X, n_samples=20, random_state=5)
    assert_array_equal(selector.fit(X).scores_, expected)


@pytest.mark.parametrize(
    "selector", [SelectTerms("information_gain", keep=0.5), IterativeSelection(4, keep=0.5)]
)
def test_pipelines_preserve_feature_names_after_save_and_load(selector, tmp_path):
    model = make_pipeline(Vectorizer(), clone(selector), Rocchio()).fit(TEXTS, LABELS)
    assert model.score(TEXTS, LABELS) > 0.95
    names = model[0].get_feature_names_out()[model[1].get_support()]
    fuzzytext.save(model, tmp_path / "model")
    for copy in (fuzzytext.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy[:2].get_feature_names_out(), names)
        assert_array_equal(copy.predict(TEXTS), model.predict(TEXTS))


def test_data_frames_keep_their_names():
    frame = pd.DataFrame({"tea": [1, 1], "pot": [0, 1]})
    selected = SelectTerms(keep=1).set_output(transform="pandas").fit_transform(frame)
    assert selected.to_dict("list") == {"tea": [1, 1]}


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (SelectTerms("chi2"), "criterion must be one of"),
        (SelectTerms("chi_square"), "give labels"),
        (SelectTerms(keep=0), "keep"),
        (SelectTerms(keep=0.0), "keep"),
        (SelectTerms(keep=1.5), "keep"),
        (SelectTerms(keep=True), "keep"),
        (SelectTerms(criterion_params={"combine": "max"}), "'combine'; check criterion_params"),
        (SelectTerms(criterion_params="max"), "criterion_params must be"),
        (SelectTerms(lambda X: [1]), "must return 3 scores"),
        (IterativeSelection(2, criterion="term_strength"), "criterion must be one of"),
        (IterativeSelection(2, step=0), "step must be"),
        (IterativeSelection(5), "5.*3|3.*5"),
    ],
)
def test_invalid_parameters_raise(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(np.eye(3))


def test_iterative_selection_matches_the_reference():
    X = Vectorizer().fit_transform(TEXTS)
    sizes = [round(fraction * X.shape[1]) for fraction in (0.75, 0.5, 0.25, 0.175, 0.15)]
    expected = reference.iterative_selection(
        X,
        lambda rows: KMeans(4, n_init=3).fit(sparse.csr_array(rows)).labels_,
        sizes,
        fuzzytext.chi_square,
    )
    selector = IterativeSelection(4, keep=0.15, step=0.25, warm_start=False).fit(X)
    assert selector.columns_.tolist() == expected
    assert selector.n_iter_ == 5


@pytest.mark.usefixtures("isa")
def test_iterative_selection_drops_the_words_that_topics_share(n_jobs):
    X = Vectorizer().fit_transform(TEXTS)
    selector = IterativeSelection(4, keep=0.4, n_jobs=n_jobs).fit(X)
    with_labels = SelectTerms("chi_square", keep=0.4).fit(X, LABELS)
    assert np.isin(selector.columns_, with_labels.columns_).mean() > 0.9
    assert_array_equal(selector.get_support(), selector.ranking_ < len(selector.columns_))
    assert_array_equal(np.sort(selector.ranking_), np.arange(X.shape[1]))
    assert_array_equal(selector.ranking_, IterativeSelection(4, keep=0.4).fit(X).ranking_)


def test_iterative_selection_with_empty_rows_or_nothing_to_drop():
    X = Vectorizer().fit_transform([*TEXTS, ""])
    assert IterativeSelection(4, keep=5).fit_transform(X).shape == (301, 5)
    assert IterativeSelection(4, keep=1.0).fit(X).n_iter_ == 0
