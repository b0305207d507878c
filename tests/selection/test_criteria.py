import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.feature_selection import mutual_info_classif
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from support.samples import make_zipf_rows, run_python

import fuzzytext
from fuzzytext import (
    chi_square,
    chi_square_by_class,
    entropy_rank,
    information_gain,
    profile_rank,
    reference,
    related_threshold,
    similar_pairs,
    term_strength,
)
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._native import _core
from fuzzytext._runtime import instruction_sets
from fuzzytext._runtime.context import make_context
from fuzzytext.selection import unsupervised
from fuzzytext.similarity.engine import SearchEngine, Strategy

SUPERVISED = ["chi_square", "information_gain", "profile_rank"]
UNSUPERVISED = ["document_frequency", "term_contribution", "term_strength", "entropy_rank"]
parametrize_criteria = pytest.mark.parametrize("name", SUPERVISED + UNSUPERVISED)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")


@pytest.fixture(params=list(Strategy), ids=lambda strategy: strategy.name)
def strategy(request, monkeypatch):
    monkeypatch.setattr(SearchEngine, "strategy", request.param)


def make_skewed_labels(n, n_classes=7, seed=0):
    return ((n_classes + 1) ** np.random.default_rng(seed).random(n)).astype(int)


def make_label_lists(n, n_classes=7, seed=0):
    """Return label lists. For an odd `seed`, every row also has class 99."""
    sampled = make_skewed_labels(3 * n, n_classes, seed).reshape(n, 3).tolist()
    return [[99] * (seed % 2) + labels[: (i + 1) % 4] for i, labels in enumerate(sampled)]


def compute_scores(name, X, module=fuzzytext, **options):
    labels = [make_skewed_labels(X.shape[0])] * (name in SUPERVISED)
    return getattr(module, name)(X, *labels, **options)


@pytest.mark.usefixtures("isa")
@parametrize_criteria
@pytest.mark.parametrize("signed", [False, True])
def test_criteria_match_the_reference(name, signed, n_jobs):
    X = make_zipf_rows(70, width=90, signed=signed)
    expected = compute_scores(name, X, reference)
    assert np.ptp(expected) > 0.01
    assert_allclose(compute_scores(name, X, n_jobs=n_jobs), expected, rtol=1e-9, atol=1e-9)


@parametrize_criteria
def test_results_are_identical_on_any_threads_and_instruction_set(name, monkeypatch):
    X = make_zipf_rows(150 if name == "entropy_rank" else 1500, width=10_000, entries=400)
    expected = compute_scores(name, X, n_jobs=1)
    for isa in instruction_sets.SUPPORTED:
        monkeypatch.setattr(instruction_sets, "active", isa)
        assert_array_equal(compute_scores(name, X, n_jobs=2 + isa), expected)


@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([1, 2, 9, 60]),
    n_classes=st.sampled_from([1, 2, 12]),
    labels=st.sampled_from([make_skewed_labels, make_label_lists]),
)
def test_supervised_criteria_on_any_labels(seed, n, n_classes, labels):
    X, y = make_zipf_rows(n, width=25, seed=seed, levels=2), labels(n, n_classes, seed)
    for name in SUPERVISED:
        assert_allclose(getattr(fuzzytext, name)(X, y), getattr(reference, name)(X, y), atol=1e-11)
    assert_allclose(chi_square(X, y, combine="max"), reference.chi_square(X, y, "max"), atol=1e-11)
    assert_allclose(chi_square_by_class(X, y)[1].toarray(), reference.chi_square_by_class(X, y))


def test_supervised_criteria_agree_with_scikit_learn_and_scipy():
    X, y = make_zipf_rows(300, width=30), make_skewed_labels(300)
    is_present = X.toarray()[:, :-1] != 0
    nats = mutual_info_classif(is_present, y, discrete_features=True)
    assert_allclose(information_gain(X, y)[:-1], nats / np.log(2), atol=1e-12)
    tables = [np.bincount(2 * term + (y == 1)).reshape(2, 2) for term in is_present.T]
    pearson = [chi2_contingency(table, correction=False).statistic for table in tables]
    assert_allclose(chi_square(X, y == 1)[:-1], pearson, atol=1e-10)


def test_chi_square_is_that_of_the_contingency_table():
    X, y = [[1], [1], [0], [0]], [0, 0, 1, 1]
    assert chi_square(X, y).tolist() == chi_square(X, y, combine="max").tolist() == [4]
    assert information_gain(X, y).tolist() == [1]
    classes, class_scores = chi_square_by_class(X, ["tea", "tea", "pot", "pot"])
    assert (classes.tolist(), class_scores.toarray().tolist()) == (["pot", "tea"], [[0], [4]])


def test_constant_presence_scores_zero():
    X, y = np.array([[0, 1], [0, 2], [0, 3]]), ["a", "b", "b"]
    for scores in (chi_square(X, y), chi_square(X, y, combine="max"), information_gain(X, y)):
        assert scores.tolist() == [0, 0]


def test_nonzero_weights_count_as_presence():
    X, y = make_zipf_rows(200), make_skewed_labels(200)
    assert_array_equal(information_gain(X, y), information_gain(X != 0, y))
    assert_array_equal(chi_square(X, y), chi_square(X != 0, y))


def test_label_formats_give_equal_scores():
    X, lists, y = make_zipf_rows(50), make_label_lists(50), make_skewed_labels(50)
    indicator = MultiLabelBinarizer().fit_transform(lists)
    for variant in (indicator, sparse.csr_array(indicator), list(map(set, lists))):
        assert_array_equal(chi_square(X, variant), chi_square(X, lists))
    for variant in ([[label] for label in y], y[:, None], y.astype(str), iter(y)):
        assert_array_equal(information_gain(X, variant), information_gain(X, y))


def test_many_labels_and_terms_stay_sparse():
    n = 100_000
    scores = chi_square(sparse.eye_array(n), [[i % 20_000] for i in range(n)], combine="max")
    assert_allclose(scores, (n - 5) ** 2 * n / ((n - 1) * 5 * (n - 5)))


def test_profile_rank_marks_the_union_of_the_profiles():
    counts = [[5, 3, 3, 0, 0], [0, 0, 1, 2, 0], [0, 0, 0, 2, 0]]
    assert_allclose(profile_rank(counts, ["a", "b", "b"]), [1, 1 / 2, 1 / 2, 1, 0])


@parametrize_criteria
def test_stored_zeros_and_repeated_entries(name):
    X = make_zipf_rows(40, width=30)
    X.data[::3] = 0
    arrays = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr
    stored = X.data.copy()
    for variant in (X, sparse.csr_array(arrays, shape=X.shape), X.tocsc()):
        assert_allclose(
            compute_scores(name, variant), compute_scores(name, X.toarray()), atol=1e-10
        )
    assert_array_equal(X.data, stored)


@parametrize_criteria
@pytest.mark.parametrize("X", [np.zeros((3, 2)), np.ones((1, 2)), np.ones((4, 2)), np.eye(3)])
def test_degenerate_matrices(name, X):
    assert_allclose(compute_scores(name, X), compute_scores(name, X, reference), atol=1e-12)
    assert compute_scores(name, X[:, :0]).shape == (0,)


@pytest.mark.parametrize("name", UNSUPERVISED)
def test_no_rows(name):
    assert compute_scores(name, np.zeros((0, 2))).tolist() == [0, 0]


@parametrize_criteria
def test_high_dimensional_matrices(name):
    X = make_zipf_rows(40, width=30)
    wide = sparse.csr_array((X.data, X.indices * 100_000, X.indptr), shape=(40, 3_000_000))
    scores = compute_scores(name, wide)
    assert_array_equal(scores[::100_000], compute_scores(name, X))
    assert np.count_nonzero(scores) <= 30
    class_scores = [chi_square_by_class(rows, make_skewed_labels(40))[1] for rows in (X, wide)]
    assert_array_equal(class_scores[0].indices * 100_000, class_scores[1].indices)


@parametrize_criteria
def test_invalid_matrices_raise(name):
    with pytest.raises(ValueError, match="row 1 contains NaN"):
        compute_scores(name, np.array([[1, 0], [np.nan, 1]]))
    with pytest.raises(ValueError, match="vectorize texts first"):
        compute_scores(name, np.array([["tea"]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: chi_square(X, [0, 1, 1], combine="sum"), "combine must be"),
        (lambda X: chi_square(X, [0, 1]), "3 rows but 2 labels"),
        (lambda X: chi_square(X, None), "give labels"),
        (lambda X: information_gain(X, [0, 0.5, 1]), "row 1 has 0.5"),
        (lambda X: term_strength(X, threshold=-0.1), "threshold must be"),
        (lambda X: term_strength(X, n_related=0), "n_related must be"),
        (lambda X: entropy_rank(X, n_samples=1), "n_samples must be"),
        (lambda X: fuzzytext.term_contribution(X * 1e60), "too large"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3))


def test_kernels_check_the_classes():
    context = make_context(1)
    rows = as_csr_matrix(np.eye(3), context)
    for members in (
        as_csr_matrix(np.eye(4), context),
        rows._replace(columns=np.array([0, 1, 3], np.int32)),
        rows._replace(offsets=np.array([0, 3]), columns=np.zeros(3, np.int32)),
    ):
        with pytest.raises(ValueError, match=r"class|out of range"):
            _core.compute_information_gain(rows, members, context)


@pytest.mark.usefixtures("isa", "strategy")
@pytest.mark.parametrize("threshold", [0, 0.3, 0.7, 1, None])
def test_term_strength_matches_the_reference(threshold, n_jobs):
    X = make_zipf_rows(600, width=30, entries=4, levels=2)
    expected = reference.term_strength(X, threshold)
    assert_allclose(term_strength(X, threshold=threshold, n_jobs=n_jobs), expected, rtol=1e-14)


@pytest.mark.parametrize("threshold", [0.4, 0.6])
def test_term_strength_over_several_tiles(threshold):
    X = make_zipf_rows(17_000, width=3000, entries=8)
    pairs, is_present = (
        (similar_pairs(X, threshold=threshold) != 0).astype(float),
        (X != 0).astype(float),
    )
    related = pairs + pairs.T
    expected = ((related @ is_present) * is_present).sum(axis=0) / np.maximum(
        related.sum(axis=0) @ is_present, 1
    )
    assert_allclose(term_strength(X, threshold=threshold), expected, rtol=1e-14)


@pytest.mark.usefixtures("strategy")
@pytest.mark.parametrize("n_related", [0.5, 10, 300, np.inf])
def test_related_threshold_matches_the_reference(n_related, n_jobs):
    X = make_zipf_rows(700)
    expected = reference.related_threshold(X, min(n_related, 700))
    assert related_threshold(X, n_related=n_related, n_jobs=n_jobs) == expected


def test_a_wrong_estimate_does_not_change_the_threshold(monkeypatch):
    monkeypatch.setattr(unsupervised, "_estimate_min_score", lambda *_: 1.0)
    X = make_zipf_rows(200)
    assert related_threshold(X) == reference.related_threshold(X)


@linux_only
@pytest.mark.unsanitized
def test_term_strength_stores_no_pairs():
    code = """
        import re, numpy
        from fuzzytext import term_strength
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        rows = numpy.ones((8000, 2))
        term_strength(rows[:100], threshold=0.1)
        before = peak()
        print(term_strength(rows, threshold=0.1, n_jobs=1).tolist(), peak() - before < 16_000)
    """
    assert run_python(code) == "[1.0, 1.0] True"


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    "X",
    [
        normalize(make_zipf_rows(250, width=60)),
        sparse.vstack([make_zipf_rows(30, width=20, entries=2, levels=1)] * 4),
        np.random.default_rng(0).normal(size=(200, 3)) * [1, 30, 0.1],
        np.random.default_rng(0).lognormal(0, 2, (200, 5)),
        np.arange(50)[:, None] ** [1, 0],
    ],
    ids=["unit rows", "duplicates", "one dominant column", "heavy tails", "one varying column"],
)
def test_entropy_rank_is_exact(X, n_jobs):
    X = X.astype(np.float32)
    assert_allclose(entropy_rank(X, n_jobs=n_jobs), reference.entropy_rank(X), 1e-7, 1e-7)


def test_entropy_rank_of_a_sample():
    X = make_zipf_rows(100)
    sampled = np.random.default_rng(3).permutation(100) < 30
    assert_array_equal(entropy_rank(X, n_samples=30, random_state=3), entropy_rank(X[sampled]))
    assert_array_equal(entropy_rank(X, n_samples=500), entropy_rank(X))


@linux_only
@pytest.mark.parametrize("name", ["term_strength", "entropy_rank"])
def test_keyboard_interrupt_stops_scoring(name):
    code = f"""
        import signal, numpy
        from fuzzytext import {name}
        rows = numpy.random.default_rng(0).random((500_000, 4), "float32")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            {name}(rows)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code) == "interrupted"
