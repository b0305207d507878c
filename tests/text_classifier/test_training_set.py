import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.intents import make_intents
from support.samples import make_topic_texts

from fuzzytext import TextClassifier

TEXTS, LABELS = make_intents(8)


@pytest.mark.parametrize("method", ["auto", "rocchio", "profiles"])
def test_the_heavier_of_two_conflicting_labels_wins(method):
    texts = [*TEXTS, "where is the cafe", "where is the cafe"]
    for weights, expected in ([20, 0.1], "room"), ([0.1, 20], "fine"):
        model = TextClassifier(method).fit(texts, [*LABELS, "room", "fine"], [1] * 40 + weights)
        assert model.predict(["where is the cafe"]).tolist() == [expected]


def test_rows_of_weight_0_are_ignored_and_equal_weights_change_nothing():
    expected = TextClassifier().fit(TEXTS[:30], LABELS[:30]).predict_proba(TEXTS)
    actual = TextClassifier().fit(TEXTS, LABELS, [3] * 30 + [0] * 10).predict_proba(TEXTS)
    assert_array_equal(actual, expected)


def test_a_class_of_weight_0_is_never_predicted():
    model = TextClassifier().fit(TEXTS, LABELS, [label != "room" for label in LABELS])
    assert "room" in model.classes_
    assert "room" not in model.predict(TEXTS)


def test_weights_shift_the_probabilities_towards_a_class():
    texts, labels = make_topic_texts(600, 2, purity=0.1)
    test_texts, _ = make_topic_texts(300, 2, purity=0.1, seed=1)
    means = [
        TextClassifier("linear")
        .fit(texts, labels, np.where(labels == "topic 0", weight, 1))
        .predict_proba(test_texts)[:, 0]
        .mean()
        for weight in (0.1, 1, 10)
    ]
    assert np.diff(means).min() > 0.1


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], r"shape \(2,\).*40 texts"),
        ([1] * 39 + [-1], "-1.0 in row 39"),
        ([np.nan] * 40, "nan in row 0"),
        (["heavy"] * 40, "a number for each text"),
        ([0] * 40, "fewer than two classes"),
    ],
)
def test_invalid_weights_raise_an_error(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        TextClassifier().fit(TEXTS, LABELS, weights)


def test_descriptive_class_names_are_training_texts():
    texts, labels = (
        ["where is my parcel", "I want my money back"],
        ["deliveryTime", "REFUND_policy"],
    )
    queries = ["delivery", "refund"]
    model = TextClassifier().fit(texts, labels)
    assert model.decide(queries).label.tolist() == labels
    assert (model.n_documents_, model.n_held_out_) == (2, 0)
    without_names = TextClassifier(use_class_names=False).fit(texts, labels)
    assert without_names.decide(queries).label.tolist() == [None, None]


def test_numbered_class_names_are_not_training_texts():
    codes = np.unique(LABELS, return_inverse=True)[1]
    assert_array_equal(
        TextClassifier().fit(TEXTS, [f"label_{code}" for code in codes]).predict_proba(TEXTS),
        TextClassifier().fit(TEXTS, codes).predict_proba(TEXTS),
    )


@pytest.mark.parametrize("count_per_class", [1, 2])
def test_confidence_is_near_accuracy_with_many_classes_of_few_examples(count_per_class):
    rng = np.random.default_rng(0)
    words = np.array(["".join(row) for row in rng.choice(list("abcdefghijklmnop"), (900, 6))])

    def make_texts(labels):
        topic_words = words[8 * labels[:, None] + rng.integers(8, size=(len(labels), 3))]
        return list(map(" ".join, np.hstack([topic_words, rng.choice(words, (len(labels), 2))])))

    labels, test_labels = np.arange(100).repeat(count_per_class), np.arange(100).repeat(5)
    model, test_texts = TextClassifier().fit(make_texts(labels), labels), make_texts(test_labels)
    confidence = model.predict_proba(test_texts).max(axis=1).mean()
    assert 0.5 < confidence / model.score(test_texts, test_labels) < 1.2


def test_a_rare_class_is_found_under_heavy_imbalance():
    texts, topics = make_topic_texts(4000, purity=0.45)
    texts, is_rare = np.array(texts), topics == "topic 0"
    rare_texts, common_texts = texts[is_rare], texts[~is_rare]
    model = TextClassifier().fit([*rare_texts[:10], *common_texts[:2000]], [1] * 10 + [0] * 2000)
    assert np.mean(model.decide(rare_texts[10:]).label == 1) > 0.5
    assert model.predict(common_texts[2000:]).mean() < 0.01
    assert 0.5 < model.held_out_macro_f1_ < model.held_out_scores_["linear"]
