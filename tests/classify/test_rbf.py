import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_topic_texts, make_zipf_rows

import fuzzytext as ft
from fuzzytext import RBFNetwork, Vectorizer, reference
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._runtime.context import make_context
from fuzzytext.classify.rbf import network, training

VARIANTS = [
    {},
    {"centers": "select"},
    {"ridge": "local"},
    {"basis": "diagonal"},
    {"basis": "low-rank"},
    {"centers": "select", "ridge": "local", "basis": "low-rank"},
]
parametrize_variants = pytest.mark.parametrize("options", VARIANTS, ids=str)


def make_labeled_rows(n, seed=0, width=40):
    """Return non-zero rows, and labels that are a noisy linear function of them."""
    X = make_zipf_rows(2 * n, width=width, seed=seed)
    X = X[np.diff(X.indptr) > 3][:n]
    directions = np.random.default_rng(0).standard_normal((width, 3))
    noise = np.random.default_rng(seed).normal(0, 0.3, (n, 3))
    return X, (normalize(X) @ directions + noise).argmax(axis=1)


@pytest.fixture
def clusters(monkeypatch):
    """Record the clusters of the latest fit."""
    recorded, original = [], RBFNetwork._make_clusters

    def record_clusters(*arguments):
        recorded[:] = original(*arguments)
        return recorded

    monkeypatch.setattr(RBFNetwork, "_make_clusters", record_clusters)
    return recorded


@pytest.fixture(scope="module")
def multilabel_data():
    """Vectorize texts of one to three single-topic passages; some topics are rare."""
    passages, topics = map(np.array, make_topic_texts(3000, n_topics=8, purity=0.35))
    rng, weights = np.random.default_rng(0), 0.6 ** np.unique(topics, return_inverse=True)[1]
    passage_indices = [
        rng.choice(3000, rng.integers(1, 4), p=weights / weights.sum()) for _ in range(700)
    ]
    X = Vectorizer().fit_transform([" ".join(passages[indices]) for indices in passage_indices])
    return X, [sorted(set(topics[indices].tolist())) for indices in passage_indices]


@parametrize_with_checks([RBFNetwork(), RBFNetwork(**VARIANTS[-1], max_centers=12)])
@pytest.mark.filterwarnings("ignore:Can't check dok")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("basis", ["spherical", "diagonal", "low-rank"])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_bases_match_the_reference(basis, metric, n_jobs, clusters):
    (X, y), (queries, _) = make_labeled_rows(120), make_labeled_rows(30, seed=1)
    options = {"basis": basis, "metric": metric, "width": 1.5, "shrinkage": 0.3}
    model = RBFNetwork(centers=20, n_jobs=n_jobs, **options).fit(X, y)
    reference_model = reference.RBFNetwork(**options).fit(X, y, clusters)
    assert_allclose(model.centers_.toarray(), reference_model.centers_, atol=1e-5)
    assert_allclose(model.radii_, reference_model.radii_, rtol=1e-5)
    assert_allclose(model.ridges_, reference_model.ridges_)
    assert_allclose(
        model.decision_function(queries), reference_model.compute_outputs(queries), atol=2e-4
    )


@pytest.mark.parametrize("basis", ["spherical", "diagonal", "low-rank"])
@pytest.mark.parametrize("ridge", ["gcv", 0.001])
def test_selection_matches_the_reference(basis, ridge, clusters):
    X, y = make_labeled_rows(120)
    options = {"centers": "select", "ridge": ridge, "basis": basis, "metric": "cosine"}
    model = RBFNetwork(max_centers=41, **options).fit(X, y)
    reference_model = reference.RBFNetwork(**options).fit(X, y, clusters)
    assert 1 < model.n_centers_ == len(reference_model.selected_) < len(clusters) == 41
    assert_allclose(model.decision_function(X), reference_model.compute_outputs(X), atol=5e-4)


def test_local_ridges_match_a_numerical_search_and_drop_bases(clusters, monkeypatch):
    monkeypatch.setattr("fuzzytext.classify.rbf.ridge.SWEEP_BLOCK_SIZE", 7)
    X, y = make_labeled_rows(80)
    model = RBFNetwork(centers=24, ridge="local", metric="cosine").fit(X, y)
    reference_model = reference.RBFNetwork(ridge="local").fit(X, y, clusters)
    assert model.n_centers_ < 24
    assert_allclose(
        model.ridges_, reference_model.ridges_[reference_model.ridges_ < 1e3], rtol=0.01
    )
    assert_allclose(model.decision_function(X), reference_model.compute_outputs(X), atol=5e-4)


@pytest.mark.parametrize("max_operations", [0, 1 << 40])
def test_outputs_match_scikit_learns_ridge(max_operations, monkeypatch):
    monkeypatch.setattr(training, "MAX_FLOAT64_OPERATIONS", max_operations)
    X, y = make_labeled_rows(200, width=300)
    model = RBFNetwork(ridge=0.1).fit(X, y)
    H = rbf_kernel(normalize(X.astype(float)), gamma=model.radii_[0] ** -2)
    assert_allclose(
        model.decision_function(X), Ridge(0.1).fit(H, np.eye(3)[y]).predict(H), atol=1e-4
    )


@parametrize_variants
def test_results_are_independent_of_threads_and_input_format(options, monkeypatch):
    def iter_small_blocks(n_rows, _):
        return (slice(start, start + 64) for start in range(0, n_rows, 64))

    for module in (network, training):
        monkeypatch.setattr(module, "iter_row_blocks", iter_small_blocks)
    X, y = make_labeled_rows(300, width=200)
    outputs = [
        RBFNetwork(max_centers=40, n_jobs=n_jobs, **options).fit(data, y).decision_function(data)
        for n_jobs, data in [(1, X), (2, X.tocsc()), (5, X.toarray())]
    ]
    assert_array_equal(outputs[0], outputs[1])
    assert_array_equal(outputs[0], outputs[2])


@parametrize_variants
def test_classifies_text_after_save_and_load(options, tmp_path):
    texts, labels = make_topic_texts(700, purity=0.3)
    X = Vectorizer().fit_transform(texts)
    model = RBFNetwork(**options).fit(X[:400], labels[:400])
    assert model.score(X[400:], labels[400:]) > 0.9
    ft.save(model, tmp_path / "model")
    for copy in ft.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e9), (1e-60, 0), (1e60, 0)])
def test_circles_are_learned_at_any_scale_and_offset(scale, shift):
    X, y = make_circles(400, noise=0.05, factor=0.6, random_state=0)
    X = X * scale + shift
    assert RBFNetwork().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.98


@pytest.mark.parametrize(("basis", "slope"), [("diagonal", 0), ("low-rank", 1)])
def test_anisotropic_bases_fit_elongated_clusters(basis, slope):
    rng = np.random.default_rng(0)
    stripes, along = rng.integers(3, size=600), rng.normal(0, 10, 600)
    X, y = np.column_stack([along, slope * along + rng.normal(stripes, 0.1)]), stripes
    options = {"centers": 3, "shrinkage": 0.001, "width": 1, "rank": 1, "ridge": 1e-3}
    assert RBFNetwork(basis=basis, **options).fit(X, y).score(X, y) > 0.9
    assert RBFNetwork(**options).fit(X, y).score(X, y) < 0.8


def test_clusters_partition_each_class(clusters):
    X, y = make_labeled_rows(900)
    assert RBFNetwork(centers=400).fit(X, y).n_centers_ == 400
    assert sorted(np.concatenate(clusters)) == list(range(900))
    assert all(len(set(y[cluster])) == 1 for cluster in clusters)
    assert RBFNetwork(centers=1000).fit(X[:9], y[:9]).n_centers_ == 9
    assert RBFNetwork(centers=2).fit(X, y).n_centers_ == 2


def test_near_duplicates_with_other_labels_are_not_interpolated():
    texts, labels = make_topic_texts(500, purity=0.3)
    X = Vectorizer().fit_transform(texts)
    train = sparse.vstack([X[:200], X[:2] + 0.001 * X[2:4], X[5:6]])
    model = RBFNetwork().fit(train, [*labels[:200], "other", "other", labels[5]])
    assert model.score(X[200:], labels[200:]) > 0.85


@pytest.mark.parametrize("centers", [200, "auto"])
def test_mixed_rows_are_classified_after_training_on_nearly_pure_ones(centers):
    rng = np.random.default_rng(0)
    concepts = rng.integers(30, size=600)
    y = np.where(rng.random(600) < 0.9, concepts % 3, rng.integers(3, size=600))
    X = np.eye(30)[concepts] + 0.002 * (rng.random((600, 30)) + np.eye(30)[y])
    mixed = np.eye(30)[concepts] + 0.2 * rng.random((600, 30))
    model = RBFNetwork(metric="cosine", centers=centers).fit(X, y)
    assert model.score(mixed, concepts % 3) > 0.9


def test_tuned_thresholds_improve_macro_f1(multilabel_data):
    X, label_sets = multilabel_data
    y_true = MultiLabelBinarizer().fit_transform(label_sets)[150:]
    tuned, fixed = (RBFNetwork(threshold=t).fit(X[:150], label_sets[:150]) for t in ("auto", 0.5))
    assert_array_equal(tuned.predict(X), tuned.decision_function(X) > 0)
    assert len(set(tuned.thresholds_)) > 1
    tuned_f1, fixed_f1 = (
        f1_score(y_true, m.predict(X[150:]), average="macro") for m in (tuned, fixed)
    )
    assert tuned_f1 > fixed_f1 + 0.05


@parametrize_variants
def test_multilabel_formats_give_equal_predictions(options, multilabel_data, tmp_path):
    X, label_sets = multilabel_data[0][:120], multilabel_data[1][:120]
    binarizer = MultiLabelBinarizer().fit(label_sets)
    y_true, model = binarizer.transform(label_sets), RBFNetwork(max_centers=30, **options)
    predicted = model.fit(X, label_sets).predict(X)
    assert model.classes_.tolist() == binarizer.classes_.tolist()
    assert model.score(X, label_sets) == (predicted == y_true).all(axis=1).mean() > 0
    assert_array_equal(model.fit(X, sparse.csr_array(y_true)).predict(X).toarray(), predicted)
    for y in y_true, iter(label_sets):
        assert_array_equal(model.fit(X, y).predict(X), predicted)
    ft.save(model, tmp_path / "model")
    assert_array_equal(ft.load(tmp_path / "model").predict(X), predicted)
    assert not model.predict(X[:1] * 0).any()


def test_bare_labels_rows_without_labels_and_classes_without_rows():
    model = RBFNetwork().fit(np.eye(3), ["billing", ["billing", "login"], []])
    assert model.predict(np.eye(3)).tolist() == [[1, 0], [1, 1], [0, 0]]
    assert not RBFNetwork().fit(np.eye(3), np.zeros((3, 2), int)).predict(np.eye(3)).any()
    assert RBFNetwork().fit([[1, 2]], [["a", "b"]]).predict([[1, 2]]).tolist() == [[1, 1]]


def test_many_rows_columns_and_labels_stay_sparse():
    X, y = make_zipf_rows(20_000, width=100_000), [[i % 5000, i % 7] for i in range(20_000)]
    tracemalloc.start()
    RBFNetwork(centers=16, threshold=0.3).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@parametrize_variants
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(
    "X", [np.zeros((6, 3)), np.ones((6, 3)), np.full((6, 3), -1e30), np.eye(3).repeat(2, axis=0)]
)
def test_duplicate_centres_and_zero_widths(options, metric, X):
    for y in "aaaaaa", "aabbbb", "ababab":
        model = RBFNetwork(metric=metric, **{"ridge": 0, **options}).fit(X, list(y))
        assert np.isfinite(model.decision_function([[0, 0, 0], [1, 2, 3], X[0]])).all()
        assert y == "ababab" or model.predict(X[-1:]) == y[-1]


@pytest.mark.parametrize("basis", ["spherical", "diagonal", "low-rank"])
def test_scores_and_term_weights(basis):
    X = normalize(np.array([[2, 0, 1, 0], [3, 0, 1, 0], [0, 2, 1, 0], [0, 3, 1, 0], [0, 4, 1, 0]]))
    model, context = RBFNetwork(basis=basis, ridge=0.01).fit(X, [0, 0, 1, 1, 1]), make_context(1)
    queries = as_csr_matrix(
        normalize([[3, 1, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0], [3, 1, 0, 0]]), context
    )
    scores, similarities = model.score_rows(queries, context)
    assert scores[3, 0] > scores[0, 0] > scores[0, 1]
    assert similarities[3] > similarities[0] > similarities[1] == similarities[2] == 0
    assert model.predict(queries.to_csr()).tolist() == [0, 1, 1, 0]
    assert np.sign(model.compute_term_weights(queries.slice_rows(slice(1)), 0)).tolist() == [
        1,
        -1,
        0,
    ]
    assert model.compute_term_weights(queries.slice_rows(slice(2, 3)), 0).shape == (0,)
    assert model.score_rows(queries.slice_rows(slice(0)), context)[0].shape == (0, 2)


@pytest.mark.parametrize("basis", ["spherical", "diagonal", "low-rank"])
def test_term_weights_match_finite_differences(basis, clusters):
    X, y = make_labeled_rows(120)
    options = {"basis": basis, "metric": "cosine", "ridge": 0.01}
    model = RBFNetwork(centers=12, **options).fit(X, y)
    reference_model = reference.RBFNetwork(**options).fit(X, y, clusters)
    row = as_csr_matrix(normalize(X[:1]), make_context(1))
    x = row.to_csr().toarray()
    outputs = reference_model.compute_outputs(
        np.vstack([x, x * (1 + 1e-6 * np.eye(40)[row.columns])])
    )[:, 1]
    weights = model.compute_term_weights(row, 1)
    tangential = weights - weights.sum() * row.values**2
    assert_allclose(tangential, (outputs[1:] - outputs[0]) / 1e-6, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"centers": 0},
        {"centers": "all"},
        {"centers": 10**6},
        {"max_centers": 0},
        {"ridge": -1},
        {"ridge": "loo"},
        {"basis": "full"},
        {"width": 0},
        {"rank": 0},
        {"shrinkage": 0},
        {"metric": "kl"},
        {"threshold": 2},
    ],
    ids=str,
)
def test_invalid_parameter_error_names_the_parameter(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}"):
        RBFNetwork(**options).fit(np.eye(3), [0, 1, 1])
