import pickle

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support.samples import make_topic_texts, make_zipf_texts

from fuzzytext import KNeighbors, RBFNetwork, Rocchio, TextClassifier, Vectorizer

TEXTS, LABELS = make_topic_texts(1200)
TEST_TEXTS, TEST_LABELS = make_topic_texts(1500, seed=1)
TICKETS = [
    "my invoice is wrong",
    "refund the invoice",
    "cannot reset my password",
    "password expired",
]
TEAMS = ["billing", "billing", "login", "login"]


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(TEXTS, LABELS)


@pytest.mark.parametrize(
    "method",
    [
        "auto",
        "linear",
        "rocchio",
        "neighbors",
        "fuzzy-neighbors",
        "lvq",
        "artmap",
        "rbf",
        "profiles",
        KNeighbors(5),
        LinearSVC(random_state=0),
        MultinomialNB(),
    ],
    ids=str,
)
def test_methods_are_accurate_and_calibrated(method):
    model = TextClassifier(method).fit(TEXTS, LABELS)
    probabilities = model.predict_proba(TEST_TEXTS)
    accuracy = model.score(TEST_TEXTS, TEST_LABELS)
    assert accuracy > 0.55
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(TEST_TEXTS))
    assert model.decide(["", "猫"]).status.tolist() == ["none", "none"]
    assert len(model.decide([]).label) == 0


def test_auto_selects_an_alternative_only_if_significantly_better(model):
    scores = model.held_out_scores_
    assert next(iter(scores)) == "linear"
    assert scores[model.method_] >= max(scores.values()) - 0.02
    # No hyperplane separates equal pairs from unequal ones.
    pairs = np.random.default_rng(0).integers(4, size=(400, 2))
    texts = [f"left{a} row{i} right{b}" for i, (a, b) in enumerate(pairs)]
    assert TextClassifier().fit(texts, pairs.sum(axis=1) % 2).method_ == "neighbors"


def test_five_examples_per_class_suffice():
    indices = np.concatenate([np.flatnonzero(label == LABELS)[:5] for label in set(LABELS)])
    texts, labels = make_topic_texts(1200, purity=0.6)
    test_texts, test_labels = make_topic_texts(500, purity=0.6, seed=1)
    model = TextClassifier().fit([texts[i] for i in np.sort(indices)], labels[np.sort(indices)])
    assert model.score(test_texts, test_labels) > 0.85
    assert np.mean(model.decide(test_texts).status == "none") < 0.1


def test_short_texts_match_other_forms_of_a_word():
    actual = TextClassifier().fit(TICKETS, TEAMS).predict(["invoices refunded", "passwords"])
    assert actual.tolist() == ["billing", "login"]


def test_same_language_texts_on_other_topics_are_out_of_scope():
    texts, labels = make_topic_texts(2400, 8, purity=0.5)
    is_in_scope = labels < "topic 4"
    in_scope_texts = [
        text for text, is_selected in zip(texts, is_in_scope, strict=True) if is_selected
    ]
    model = TextClassifier("linear").fit(in_scope_texts[:800], labels[is_in_scope][:800])
    assert np.mean(model.decide(in_scope_texts[800:]).status == "none") < 0.05
    assert np.mean(model.decide(np.array(texts)[~is_in_scope]).status == "none") > 0.8
    assert np.median(model.similarity(in_scope_texts[800:])) > model.min_similarity_


def test_lists_and_arrow_columns_give_the_same_model():
    texts = [text.translate(str.maketrans("abcdefgh", "абвгдежз")) * 2 for text in TEXTS[:200]]
    first, second = (
        TextClassifier().fit(source, LABELS[:200]) for source in (texts, pa.array(texts))
    )
    assert_array_equal(first.predict_proba(pa.array(texts)), second.predict_proba(texts))


def test_clear_decisions_are_more_accurate_than_ambiguous_ones(model):
    actual = model.decide(TEST_TEXTS)
    is_correct = actual.label == TEST_LABELS
    assert np.mean(actual.status == "none") < 0.05
    assert (
        is_correct[actual.status == "clear"].mean()
        > is_correct[actual.status == "between"].mean() + 0.2
    )
    assert list(actual.to_dict()) == ["label", "confidence", "status"]


def test_one_known_word_does_not_put_a_text_in_scope(model):
    word = model.explain(TEST_TEXTS[0])[0][0]
    off_topic = [
        f"{text} {word}" for text in make_zipf_texts(60, alphabet="qrstuvw") if len(text) > 200
    ]
    assert set(model.decide(off_topic).label) == {None}
    assert (
        None
        not in clone(model).set_params(min_confidence=0).fit(TEXTS, LABELS).decide(off_topic).label
    )


def test_min_confidence_rejects_low_probabilities():
    model = TextClassifier(min_confidence=0.9, min_similarity=0).fit(TEXTS, LABELS)
    actual = model.decide(TEST_TEXTS)
    assert_array_equal(actual.status == "none", model.predict_proba(TEST_TEXTS).max(axis=1) < 0.9)


def test_results_do_not_depend_on_threads_batches_or_pickling(model, n_jobs):
    other = pickle.loads(pickle.dumps(TextClassifier(n_jobs=n_jobs).fit(iter(TEXTS), LABELS)))
    assert_array_equal(other.predict_proba(TEST_TEXTS), model.predict_proba(TEST_TEXTS))
    assert_array_equal(other.predict_proba(TEST_TEXTS[7:8]), model.predict_proba(TEST_TEXTS)[7:8])


@pytest.mark.parametrize(
    "method",
    ["linear", "rocchio", "neighbors", "fuzzy-neighbors", "lvq", "artmap", "rbf", LinearSVC()],
    ids=str,
)
def test_explain_returns_discriminative_terms(method):
    model = TextClassifier(method).fit(TICKETS, TEAMS)
    assert model.explain("a strange invoice, my friend", k=1)[0][0] == "invoice"
    assert [term for term, _ in model.explain("invoice password", label="login")] == ["password"]


def test_one_example_per_class_is_never_held_out():
    model = TextClassifier().fit(["invoice", "password"], [7, 9])
    assert model.held_out_scores_ == {}
    assert model.decide(["the password"]).label.tolist() == [9]


@pytest.mark.parametrize("method", ["auto", "rocchio", "neighbors"])
@pytest.mark.parametrize(("step", "max_confidence"), [(2, 0.75), (1, 0.875)])
def test_smoothing_limits_confidence_with_few_examples(method, step, max_confidence):
    model = TextClassifier(method).fit(TICKETS[::step], TEAMS[::step])
    assert model.predict_proba(TICKETS).max() <= max_confidence
    assert model.decide(TICKETS[::step]).status.tolist() == ["clear"] * (4 // step)


def test_examples_with_no_shared_word_give_clear_decisions():
    texts = ["refund my card", "the invoice is wrong", "reset my password", "cannot sign in"]
    actual = TextClassifier().fit(texts, TEAMS).decide(["wrong invoice", "reset password"])
    assert actual.status.tolist() == ["clear", "clear"]


def test_rows_that_all_lack_labels_can_be_scored():
    label_sets = [["billing"], [], ["login"], []]
    assert TextClassifier().fit(TICKETS, label_sets).score(TICKETS, [[]] * 4) == 0
    assert RBFNetwork().fit(np.eye(4), label_sets).score(np.eye(4), [[]] * 4) == 0.5
    with pytest.raises(ValueError, match="no row has a label"):
        TextClassifier().fit(TICKETS, [[]] * 4)


def test_only_short_texts_get_character_ngrams():
    chinese = ["退款发票有误", "发票金额不对", "密码已经过期", "无法重置密码"]
    long_texts = [f"{text} " * 30 for text in TICKETS]
    ngram_ranges = [
        [item.ngram_range for item in TextClassifier().fit(texts, TEAMS)._predictor.vectorizers[1:]]
        for texts in (TICKETS, chinese, long_texts)
    ]
    assert ngram_ranges == [[(1, 5)], [(1, 3)], []]


def test_invalid_input_raises_an_error():
    with pytest.raises(ValueError, match="two classes"):
        TextClassifier().fit(TICKETS, ["a"] * 4)
    with pytest.raises(ValueError, match="method"):
        TextClassifier("svm").fit(TICKETS, TEAMS)
    with pytest.raises(ValueError, match="row 1 is missing"):
        TextClassifier().fit(TICKETS, TEAMS).predict(["tea", None])


def test_grid_search_tunes_a_pipeline():
    pipeline = make_pipeline(Vectorizer(), Rocchio())
    search = GridSearchCV(pipeline, {"vectorizer__max_features": [3, None]}, cv=2).fit(
        TEXTS, LABELS
    )
    assert search.best_params_ == {"vectorizer__max_features": None}


def test_sklearn_classifier_accepts_texts_with_unknown_words():
    actual = (
        TextClassifier(MultinomialNB())
        .fit(TEXTS, LABELS)
        .decide([f"{text} quickly" for text in TEST_TEXTS])
    )
    assert np.mean(actual.status == "none") < 0.1


@pytest.mark.parametrize("method", ["auto", "profiles"])
def test_duplicates_do_not_leak_across_folds(method):
    unique_model, repeated_model = (
        TextClassifier(method).fit(TEXTS[:300] * k, np.tile(LABELS[:300], k)) for k in (1, 5)
    )
    assert repeated_model.n_held_out_ == unique_model.n_held_out_
    assert repeated_model.held_out_scores_[repeated_model.method_] == pytest.approx(
        repeated_model.score(TEST_TEXTS, TEST_LABELS), abs=0.08
    )
    assert np.mean(repeated_model.decide(TEST_TEXTS).status == "none") < 0.1


@pytest.mark.parametrize("method", ["linear", "rocchio"])
def test_stop_words_do_not_put_a_text_in_scope(method):
    queries = ["What is the capital of my country?", "the", "is my"]
    actual = TextClassifier(method).fit(TICKETS, TEAMS).decide(queries)
    assert actual.status.tolist() == ["none"] * 3


def test_hashed_columns_count_unknown_words_too():
    model = TextClassifier(vectorizer=Vectorizer(n_features=2**20)).fit(TEXTS, LABELS)
    text = " ".join([TEST_TEXTS[0].split()[0], *(f"zz{i}" for i in range(200))])
    assert model.decide([text]).status.tolist() == ["none"]


def test_a_few_misleading_held_out_texts_do_not_flatten_the_probabilities():
    texts = [
        "please refund my invoice",
        "I was charged twice",
        "please reset my password",
        "I was locked out",
    ]
    assert TextClassifier().fit(texts, TEAMS).predict_proba(texts).max(axis=1).min() > 0.52


def test_stop_words_alone_have_a_low_inlier_score():
    texts = [f"the {text} of the" for text in TEXTS]
    model = TextClassifier("linear").fit(texts, LABELS)
    assert model.similarity(["the", "of the"]).max() < 0.002 < model.min_similarity_


@pytest.mark.parametrize("n_copies", [3, 20])
def test_duplicates_with_conflicting_labels_lower_the_confidence(n_copies):
    texts, labels = make_topic_texts(300, purity=0.9)
    rng = np.random.default_rng(0)
    noisy = np.tile(labels, n_copies)
    noisy = np.where(rng.random(len(noisy)) < 0.5, rng.permutation(noisy), noisy)
    order = np.argsort(noisy, kind="stable")
    model = TextClassifier("linear").fit(np.tile(texts, n_copies)[order], noisy[order])
    test_texts, test_labels = make_topic_texts(2000, purity=0.9, seed=1)
    test_labels = np.where(
        rng.random(len(test_labels)) < 0.5, rng.permutation(test_labels), test_labels
    )
    assert model.n_held_out_ == 300
    confidence = model.predict_proba(test_texts).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(test_texts, test_labels), abs=0.08)


def test_texts_of_one_letter_and_of_emoji():
    assert TextClassifier().fit(list("xyxy"), [0, 1, 0, 1]).predict(["y", "x"]).tolist() == [1, 0]
    faces = ["😀", "😀😀", "😡", "😡😡"]
    assert TextClassifier().fit(faces, TEAMS).predict(faces).tolist() == TEAMS
    with pytest.raises(ValueError, match=r"for emoji.*Vectorizer\('char'"):
        TextClassifier("rocchio").fit(faces, TEAMS)
    with pytest.raises(ValueError, match="contain no words"):
        TextClassifier().fit(["", " ", "", "\n"], TEAMS)
