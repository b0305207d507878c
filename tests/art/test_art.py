import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.samples import make_topic_texts, make_zipf_rows, run_python

import fuzzytext as ft
from fuzzytext import FuzzyART, FuzzyARTMAP, Vectorizer, reference

VARIANTS = {
    "paper": {},
    "vigilant": {"vigilance": 0.9},
    "difference": {"choice": "difference", "alpha": 1 / 64},
    "anchored": {"choice": "difference", "alpha": 1 / 64, "anchored": True},
    "negative tracking": {"match_tracking": "-", "epsilon": 0.125},
    "positive tracking with margin": {"epsilon": 0.125, "n_epochs": 2},
}


def make_paper_artmap(**options):
    return FuzzyARTMAP(**{"vigilance": 0, "n_voters": 1, **options})


def make_exact_rows(kind, n, seed=0):
    """Return multiples of 1/8, which sum exactly in floating point and often tie."""
    if kind == "dense":
        return np.random.default_rng(seed).integers(9, size=(n, 6)) / 8
    rows = make_zipf_rows(n, width=150, entries=8, seed=seed, levels=4)
    rows.data = np.minimum(rows.data, 8) / 8
    return rows


def get_weights(model):
    return np.hstack([model.lower_.toarray(), 1 - model.upper_.toarray()])


def make_spirals():
    n = np.arange(1, 98)
    angle, radius = np.pi * (n - 1) / 16, 0.4 * (105 - n) / 104
    points = 0.5 + radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    return np.stack([points, 1 - points], axis=1).reshape(-1, 2), np.tile([0, 1], 97)


def make_circle(n, seed):
    points = np.random.default_rng(seed).random((n, 2))
    return points, ((points - 0.5) ** 2).sum(axis=1) < 0.5 / np.pi


@pytest.fixture(scope="module")
def topic_split():
    texts, labels = make_topic_texts(1200, purity=0.3)
    vectorizer = Vectorizer().fit(texts[:600])
    X = vectorizer.transform(texts)
    return X[:600], labels[:600], X[600:], labels[600:], vectorizer.get_feature_names_out()


@parametrize_with_checks([FuzzyARTMAP(), FuzzyART()])
@pytest.mark.filterwarnings("ignore:Can't check dok")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(
    scope="module", params=[(k, v) for k in ("dense", "sparse") for v in VARIANTS], ids=str
)
def reference_case(request):
    kind, variant = request.param
    X, queries = make_exact_rows(kind, 250), make_exact_rows(kind, 40, seed=1)
    y = np.random.default_rng(0).choice(["a", "b", "c"], 250)
    reference_model = reference.FuzzyARTMAP(**VARIANTS[variant]).fit(X, y)
    return VARIANTS[variant], X, y, reference_model, queries, reference_model.predict(queries)


@pytest.mark.usefixtures("isa")
def test_artmap_matches_the_reference(reference_case, n_jobs):
    options, X, y, reference_model, queries, expected = reference_case
    model = make_paper_artmap(n_jobs=n_jobs, **options).fit(X, y)
    assert_array_equal(get_weights(model), reference_model.weights_)
    assert_array_equal(model.category_labels_, reference_model.category_labels_)
    assert_array_equal(model.predict(queries), expected)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("rate", [1, 0.3])
@pytest.mark.parametrize(("density", "vigilance"), [(1, 0.65), (0.2, 0.85)])
def test_art_matches_the_reference(density, vigilance, rate):
    X = sparse.random_array((120, 12), density=density, random_state=0).tocsr()
    model = FuzzyART(vigilance=vigilance, learning_rate=rate).fit(X)
    reference_model = reference.FuzzyART(vigilance, learning_rate=rate).fit(X)
    assert 5 < model.n_clusters_ < 100
    assert_array_equal(model.labels_, reference_model.labels_)
    assert_allclose(get_weights(model), reference_model.weights_, atol=1e-6)
    assert_array_equal(model.predict(X), reference_model.predict(X))
    assert_array_equal(model.distances(X).argmin(axis=1), reference_model.predict(X))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("signed", [False, True])
def test_batched_training_equals_sequential_training(signed, n_jobs):
    X = make_zipf_rows(5000, width=300, signed=signed)
    y = np.random.default_rng(0).integers(4, size=5000)
    model = make_paper_artmap(vigilance=0.99, n_jobs=n_jobs).fit(X, y).partial_fit(X[:1], y[:1])
    assert model.n_categories_ > 2100
    queries, labels = make_zipf_rows(12, width=300, signed=signed, seed=1)[[*range(12)] * 3], y[:36]
    sequential = pickle.loads(pickle.dumps(model))
    for i in range(36):
        sequential.partial_fit(queries[[i]], labels[[i]])
    model.partial_fit(queries, labels)
    assert (model.lower_ != sequential.lower_).nnz == (model.upper_ != sequential.upper_).nnz == 0


def test_categories_match_artlib():
    artlib = pytest.importorskip("artlib.optimized.backends.cpp.FuzzyARTMAP")
    X, y = np.random.default_rng(0).random((600, 10)), np.arange(600) % 3
    artlib_model = artlib.FuzzyARTMAP(0.75, 0.001, 1.0).fit(np.hstack([X, 1 - X]), y)
    assert_allclose(
        get_weights(make_paper_artmap(vigilance=0.75).fit(X, y)), artlib_model.module_a.W, atol=1e-6
    )


def test_two_spirals():
    X, y = make_spirals()
    assert make_paper_artmap(n_epochs=4).fit(X, y).score(X, y) < 1
    for model, n_categories in [
        (make_paper_artmap(n_epochs=5), 25),
        (make_paper_artmap(vigilance=0.95), 78),
    ]:
        assert model.fit(X, y).score(X, y) == 1
        assert model.n_categories_ == n_categories


@pytest.mark.parametrize(
    ("n", "accuracy", "n_categories"), [(100, 0.867, 8), (1000, 0.921, 16), (10_000, 0.956, 42)]
)
def test_circle_in_the_square(n, accuracy, n_categories):
    models = [make_paper_artmap().fit(*make_circle(n, seed)) for seed in range(12)]
    test = make_circle(2000, 99)
    assert np.mean([model.score(*test) for model in models]) == pytest.approx(accuracy, abs=0.025)
    assert np.mean([m.n_categories_ for m in models]) == pytest.approx(n_categories, rel=0.25)


@pytest.mark.parametrize("voting", ["soft", "majority"])
def test_voting_improves_accuracy_for_any_thread_count(voting, n_jobs):
    train, test = make_circle(500, 0), make_circle(3000, 1)
    model = make_paper_artmap(n_voters=9, voting=voting, n_jobs=n_jobs).fit(*train)
    assert model.score(*test) > make_paper_artmap().fit(*train).score(*test)
    serial = clone(model).set_params(n_jobs=1).fit(*train)
    assert_array_equal(model.predict_proba(test[0]), serial.predict_proba(test[0]))


def test_defaults_classify_text_with_calibrated_probabilities(topic_split):
    X, y, queries, y_true, _ = topic_split
    model = FuzzyARTMAP().fit(X, y)
    assert model.anchored_
    assert model.score(queries, y_true) > 0.85
    confidence = model.predict_proba(queries).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(queries, y_true), abs=0.08)


def test_defaults_cluster_text():
    texts, labels = make_topic_texts(400, purity=1)
    clusters = FuzzyART().fit_predict(Vectorizer().fit_transform(texts))
    assert adjusted_rand_score(labels, clusters) > 0.3


def test_scaling_is_internal_and_clipped():
    rng = np.random.default_rng(0)
    X, queries = (
        np.vstack([[0] * 4, [1] * 4, make_exact_rows("dense", 200)[:, :4]]),
        rng.integers(-8, 17, (99, 4)) / 8,
    )
    y = rng.choice(["yes", "no"], len(X))
    unit, shift = np.array([8, 4, 2, 1]), np.array([0, -1, -7, 1e9])
    for convert in (np.asarray, sparse.csr_array):
        model, unscaled = (
            make_paper_artmap().fit(convert(X * unit + shift), y),
            make_paper_artmap().fit(X, y),
        )
        assert_array_equal(
            model.predict(convert(queries * unit + shift)), unscaled.predict(queries.clip(0, 1))
        )
        assert_array_equal(unscaled.predict(convert(queries)), unscaled.predict(queries.clip(0, 1)))


def test_wide_rows_stay_sparse():
    X = make_zipf_rows(2000, width=2_000_000, signed=True)
    model = FuzzyARTMAP(n_voters=1).fit(X, np.arange(2000) % 2)
    assert model.upper_.nnz <= X.nnz


@pytest.mark.parametrize(("tracking", "n_categories"), [("+", 1), ("-", 3)])
def test_equal_rows_with_different_labels(tracking, n_categories):
    model = make_paper_artmap(match_tracking=tracking, n_epochs=3).fit(
        [[0.5, 0.25]] * 90, [2, 1, 0] * 30
    )
    assert model.n_categories_ == n_categories
    assert model.predict([[0.5, 0.25]]).tolist() == [2]
    anchored = FuzzyARTMAP(match_tracking=tracking, max_box_size=0.5, n_voters=1)
    assert anchored.fit(np.eye(9)[[0] * 90], [2, 1, 0] * 30).n_categories_ == n_categories


def test_partial_fit_continues_a_fit():
    X, y = make_circle(600, 0)
    model = make_paper_artmap()
    for batch in np.array_split(np.arange(600), 7):
        model.partial_fit(X[batch], y[batch])
    assert model.rules(k=None) == make_paper_artmap().fit(X, y).rules(k=None)
    incremental = FuzzyART(vigilance=0.7).partial_fit(X[:100]).partial_fit(X[100:])
    assert_array_equal(incremental.labels_, FuzzyART(vigilance=0.7).fit(X).labels_[100:])


def test_partial_fit_accepts_new_classes():
    model = FuzzyARTMAP().partial_fit(np.eye(4)[:2], ["m", "z"], classes=["m", "unused", "z"])
    model.partial_fit(np.eye(4)[2:], ["a longer name", "m"])
    assert model.classes_.tolist() == ["a longer name", "m", "unused", "z"]
    with pytest.raises(ValueError, match="only strings or only numbers"):
        model.partial_fit(np.eye(4)[:1], [1])
    assert model.predict(np.eye(4)).tolist() == ["m", "z", "a longer name", "m"]
    assert model.predict_proba(np.eye(4))[:, 2].max() < 0.01


def test_decide_assigns_statuses():
    X, y = [[0.1, 0.1], [0.2, 0.2], [0.4, 0.1], [0.5, 0.2]], ["a", "a", "b", "b"]
    decisions = (
        make_paper_artmap(vigilance=0.8).fit(X, y).decide([[0.1, 0.15], [0.3, 0.15], [0.9, 0.9]])
    )
    assert decisions.status.tolist() == ["clear", "between", "none"]
    assert decisions.label[[0, 2]].tolist() == ["a", None]

    model = FuzzyARTMAP().fit(np.eye(5)[:2], ["a", "b"])
    queries = [[0] * 5, [0, 0, 1, 0, 0], [0, 1, 0, 0, 0], [0, 0.1, 0, 0, 0.9]]
    assert model.decide(queries).label.tolist() == [None, None, "b", "b"]
    assert model.set_params(min_similarity=0.5).decide(queries).label.tolist() == [
        None,
        None,
        "b",
        None,
    ]


def test_rules_use_the_original_units(topic_split):
    model = make_paper_artmap().fit([[10, -4], [20, -2], [50, 4]], ["low", "low", "high"])
    assert [str(rule) for rule in model.rules(["age", "debt"])] == [
        "if -4 <= debt <= -2 and 10 <= age <= 20 then low (support 2)",
        "if 50 <= age <= 50 and 4 <= debt <= 4 then high (support 1)",
    ]
    X, y, *_, names = topic_split
    rules = FuzzyARTMAP(n_voters=2).fit(X, y).rules(names, k=3)
    assert sum(rule.support for rule in rules) == 2 * len(y)
    assert all(len(rule.conditions) == 3 and rule.conditions[0].feature in names for rule in rules)
    with pytest.raises(ValueError, match="1 feature_names for 2 columns"):
        model.rules(["age"])


@pytest.mark.parametrize("model", [FuzzyARTMAP(), FuzzyART(vigilance=0.8)], ids=str)
def test_loaded_model_supports_partial_fit(model, tmp_path):
    X, y = make_circle(300, 0)
    ft.save(model.fit(5 * X[:200] - 2, y[:200]), tmp_path / "model")
    loaded = ft.load(tmp_path / "model")
    loaded.partial_fit(5 * X[200:] - 2, y[200:])
    model.partial_fit(5 * X[200:] - 2, y[200:])
    assert loaded.rules() == model.rules()
    assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("_category_labels_", lambda labels: labels + 9),
        ("_category_labels_", lambda labels: labels[:1]),
        ("_network_offsets_", lambda bounds: bounds * 0),
        ("upper_", lambda upper: -upper),
        ("upper_", lambda upper: sparse.csr_array(upper.shape)),
        ("lower_", lambda lower: lower[:, :1]),
    ],
)
def test_corrupt_state_raises(name, corrupt):
    X, y = make_circle(100, 0)
    model = pickle.loads(pickle.dumps(make_paper_artmap().fit(X, y)))
    setattr(model, name, corrupt(getattr(model, name)))
    with pytest.raises(ValueError, match="categories"):
        model.predict(X)


@pytest.mark.parametrize(
    "option",
    [
        {"vigilance": 1.5},
        {"max_box_size": -1},
        {"n_voters": 0},
        {"voting": "hard"},
        {"choice": "best"},
        {"alpha": 0},
        {"anchored": 1},
        {"learning_rate": 0},
        {"match_tracking": "MT+"},
        {"epsilon": -0.001},
        {"n_epochs": 0},
    ],
    ids=str,
)
def test_invalid_parameter_error_names_the_parameter(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        FuzzyARTMAP(**option).fit(np.eye(3), [0, 1, 1])


@pytest.mark.parametrize("n_voters", [1, 3])
def test_keyboard_interrupt_stops_fit_and_preserves_the_model(n_voters):
    code = f"""
        import signal, numpy
        from fuzzytext import FuzzyARTMAP
        rows = numpy.random.default_rng(0).random((1_000_000, 4), "float32")
        model = FuzzyARTMAP(vigilance=1, n_voters={n_voters}, n_jobs=2).fit(rows[:2], [0, 1])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 1)
        try:
            model.partial_fit(rows, numpy.arange(len(rows)) % 3)
        except KeyboardInterrupt:
            print(model.classes_, model.predict(rows[:2]))
    """
    assert run_python(code) == "[0 1] [0 1]"
