import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from support.samples import make_topic_texts, run_python

import fuzzytext
from fuzzytext import TextClassifier
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._runtime.context import make_context
from fuzzytext.text_classifier.multilabel import fit_multilabel_model


def make_multilabel_texts(n, seed, n_topics=6):
    """Return texts that each concatenate one to three topic texts, and their label lists."""
    texts, topics = make_topic_texts(3 * n, n_topics, seed=seed, purity=0.6)
    slices = [slice(3 * i, 3 * i + 1 + i % 3) for i in range(n)]
    return [" ".join(texts[text_range]) for text_range in slices], [
        sorted(set(topics[text_range])) for text_range in slices
    ]


TEXTS, LABELS = make_multilabel_texts(400, 0)
TEST_TEXTS, TEST_LABELS = make_multilabel_texts(300, 1)


@pytest.mark.parametrize(
    "method", ["auto", "linear", "rocchio", "neighbors", "rbf", MultinomialNB()], ids=str
)
def test_methods_are_accurate_and_calibrated(method):
    model = TextClassifier(method).fit(TEXTS, LABELS)
    y_true = MultiLabelBinarizer(classes=model.classes_).fit_transform(TEST_LABELS)
    predicted, probabilities = model.predict(TEST_TEXTS), model.predict_proba(TEST_TEXTS)
    assert model.multilabel_
    assert predicted.shape == probabilities.shape == y_true.shape
    assert model.score(TEST_TEXTS, TEST_LABELS) == model.score(TEST_TEXTS, y_true) > 0.8
    assert probabilities[predicted == 1].mean() == pytest.approx(
        y_true[predicted == 1].mean(), abs=0.06
    )
    assert np.all(predicted[probabilities >= model.thresholds_])


def test_decisions_are_lists_most_probable_first():
    model = TextClassifier().fit(TEXTS, LABELS)
    decisions = model.decide([*TEST_TEXTS[:30], "", "猫"])
    assert decisions.label[-2:].tolist() == [None, None]
    assert decisions.status[-2:].tolist() == ["none", "none"]
    for labels, row, predicted in zip(
        decisions.label,
        model.predict_proba(TEST_TEXTS[:30]),
        model.predict(TEST_TEXTS[:30]),
        strict=False,
    ):
        assert labels in (None, [model.classes_[i] for i in np.argsort(-row) if predicted[i]])
    assert max(len(labels or ()) for labels in decisions.label) == 3
    assert model.explain(TEST_TEXTS[0], label=TEST_LABELS[0][0])[0][0].split()[0] in TEST_TEXTS[0]


def test_small_training_set_predicts_at_least_one_label():
    model = TextClassifier().fit(TEXTS[:24], LABELS[:24])
    assert model.predict(TEST_TEXTS).sum(axis=1).min() >= 1
    assert model.score(TEST_TEXTS, TEST_LABELS) > 0.55


def test_a_higher_score_never_lowers_a_probability():
    # The rows with the highest scores are the misclassified ones.
    scores = np.array([[3.0, 0], [3, 0], [1, 0], [1, 0]] * 3)
    labels = as_csr_matrix(np.array([[0, 1], [0, 1], [1, 0], [1, 0]] * 3), make_context(1))
    probabilities = fit_multilabel_model(scores, np.arange(12), labels)[0].compute_probabilities(
        scores
    )
    assert probabilities[0, 0] >= probabilities[2, 0] - 1e-9


def test_string_labels_are_not_split_into_characters():
    model = TextClassifier().fit(
        ["refund", "password", "refund my password"], ["billing", ["login"], ("billing", "login")]
    )
    assert model.classes_.tolist() == ["billing", "login"]
    assert model.decide(["a refund"]).label.tolist() == [["billing"]]


def test_texts_may_have_no_label():
    labels = [[label for label in label_set if label < "topic 2"] for label_set in LABELS]
    y_true = [[label for label in label_set if label < "topic 2"] for label_set in TEST_LABELS]
    predicted = TextClassifier().fit(TEXTS, labels).predict(TEST_TEXTS)
    assert np.mean(predicted.any(axis=1) == np.array(list(map(bool, y_true)))) > 0.9


def test_indicator_matrix_gives_the_same_model_after_save_and_load(tmp_path):
    indicator = MultiLabelBinarizer().fit_transform(LABELS)
    expected = TextClassifier().fit(TEXTS, LABELS).predict_proba(TEST_TEXTS)
    for labels in (indicator, sparse.csr_array(indicator)):
        fuzzytext.save(TextClassifier().fit(TEXTS, labels), tmp_path / "model")
        assert_array_equal(fuzzytext.load(tmp_path / "model").predict_proba(TEST_TEXTS), expected)


@pytest.mark.unsanitized
def test_twenty_thousand_labels_stay_sparse():
    pytest.importorskip("resource")
    output = run_python("""
        import resource, sys, numpy as np, fuzzytext
        pairs = np.random.default_rng(0).integers(20_000, size=(100_000, 2)).tolist()
        texts = [f"about w{a} and w{b}" for a, b in pairs]
        model = fuzzytext.TextClassifier().fit(texts, pairs)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak >> (20 if sys.platform == "darwin" else 10)
        score = model.score(texts[:500], pairs[:500])
        print(model.predict(texts[:500]).format, score > 0.9, megabytes < 1800)
    """)
    assert output == "csr True True"


@pytest.mark.parametrize("n_classes", [5, 20, 100])
def test_one_example_per_class_does_not_invert_the_scores(n_classes):
    texts = [f"please help with item{i} part{i}" for i in range(n_classes)]
    labels = [[i] for i in range(n_classes)]
    model = TextClassifier().fit(texts, labels)
    assert model.score([f"help item{i}" for i in range(n_classes)], labels) == 1


def test_class_without_examples_has_an_empty_explanation():
    model = TextClassifier("rocchio").fit(["refund", "password"], np.array([[0, 1, 0], [0, 0, 1]]))
    assert model.explain("refund", 0) == []
    assert model.explain("refund", 1)[0][0] == "refund"
