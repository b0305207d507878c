"""The labels, memberships, groups and persistence of `TextClusterer`."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering_texts import make_bilingual_corpus, make_random_words, read_tickets
from support.samples import make_topic_texts

import fuzzytext as ft
from fuzzytext import TextClusterer
from fuzzytext.text_clusterer import sampling

TEXTS, TOPICS = make_topic_texts(400, purity=0.5)


@pytest.fixture(scope="module")
def model():
    return TextClusterer(4).fit(TEXTS)


def test_training_and_new_texts_cluster_by_topic(model):
    new_texts, new_topics = make_topic_texts(100, purity=0.5, seed=1)
    assert nmi([*TOPICS, *new_topics], [*model.labels_, *model.predict(iter(new_texts))]) > 0.95
    assert_array_equal(model.predict(TEXTS), model.labels_)
    assert_array_equal(model.predict_proba(TEXTS), model.memberships_)
    assert_allclose(model.memberships_.sum(axis=1), 1, rtol=1e-5)
    assert 0.5 < model.memberships_.max(axis=1).mean() < 0.95
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert [set(model.labels_[rows]) for rows in model.exemplars_] == [{0}, {1}, {2}, {3}]
    assert model.predict(["", "unheard of"]).tolist() == [-1, -1]
    assert model.predict_proba([]).shape == (0, 4)


@pytest.mark.parametrize("k", [2, 3, 5, 10, 20])
def test_auto_finds_the_number_of_separated_topics(k):
    model = TextClusterer().fit(make_topic_texts(60 * k, k, purity=0.5)[0])
    assert model.n_clusters_ == k == max(model.k_scores_, key=model.k_scores_.get)
    assert len(model.k_scores_) > 3


def test_auto_reaches_hundreds_of_clusters():
    rng = np.random.default_rng(0)
    words = np.reshape(make_random_words(200 * 8, rng), (200, 8))
    topics = np.arange(200).repeat(12)
    common_words = ["how", "can", "the", "with", "please", "about"]
    texts = [" ".join([*rng.choice(words[t], 4, False), rng.choice(common_words)]) for t in topics]
    model = TextClusterer().fit(texts)
    assert 180 <= model.n_clusters_ <= 220
    assert nmi(topics, model.labels_) > 0.97


def test_auto_does_not_create_a_singleton_for_an_outlier():
    model = TextClusterer().fit([*TEXTS[:150], "zebra quagga " + TEXTS[0][:6]])
    assert np.bincount(model.labels_[model.labels_ >= 0]).min() > 1


def test_large_corpus_is_fitted_on_a_sample(monkeypatch):
    monkeypatch.setattr(sampling, "CLUSTERING", replace(sampling.CLUSTERING, sample_size=500))
    texts, topics = make_topic_texts(1500, purity=0.5)
    model = TextClusterer(4).fit(texts)
    assert nmi(topics, model.labels_) > 0.95
    assert [set(model.labels_[rows]) for rows in model.exemplars_] == [{0}, {1}, {2}, {3}]


def test_groups_are_clustered_separately():
    texts, _, languages = make_bilingual_corpus()
    model = TextClusterer(3).fit([*texts, ""], groups=[*languages, "und"])
    assert model.groups_ == ["en"] * 3 + ["zh"] * 3
    assert [model.groups_[label] for label in model.labels_[:-1]] == languages
    assert model.labels_[-1] == -1
    assert not model.memberships_[0, 3:].any()
    assert_array_equal(model.predict(texts), model.labels_[:-1])
    assert_array_equal(model.predict(texts, groups=languages), model.labels_[:-1])
    assert model.predict(texts[:1], groups=["fr"]).tolist() == [-1]
    assert TextClusterer().fit(texts, groups=languages).k_scores_.keys() == {"en", "zh"}
    with pytest.raises(ValueError, match="groups: "):
        model.fit(texts, groups=languages[1:])


@pytest.mark.parametrize(
    "texts",
    [
        ["tea"],
        ["tea", "oak"],
        ["tea pot", "tea cup"],
        ["tea", "", "猫"],
        ["a", "b", "a"],
        ["1", "2"],
    ],
)
def test_corpus_of_one_to_three_texts(texts):
    for k in ("auto", 1, sum(map(bool, set(texts)))):
        model = TextClusterer(k).fit(texts)
        assert k in ("auto", model.n_clusters_)
        assert [label >= 0 for label in model.labels_] == list(map(bool, texts))
        assert len(model.names_) == model.n_clusters_ == model.labels_.max() + 1
        assert all(model.names_)
        assert_array_equal(model.predict(texts), model.labels_)


@pytest.mark.parametrize("n", [6, 100])
def test_duplicate_texts_form_one_cluster(n):
    assert TextClusterer().fit(["green teapot"] * n).labels_.tolist() == [0] * n
    with pytest.warns(ConvergenceWarning, match="not 3"):
        model = TextClusterer(3).fit(["green teapot"] * n)
    assert model.memberships_.tolist() == [[1]] * n
    assert model.exemplars_ == [[0]]


@pytest.mark.parametrize(
    ("texts", "k", "message"),
    [
        (["", " !"], "auto", "no text has a word"),
        ([], "auto", "no text"),
        (["tea", "oak", "pot"], 5, r"n_clusters=5 .*n_samples=3"),
        (["tea", "oak"], "many", "n_clusters must be"),
        (["tea", None], 2, "1"),
    ],
)
def test_invalid_input_raises_and_leaves_the_model_unfitted(texts, k, message):
    model = TextClusterer(k)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(texts)
    with pytest.raises(NotFittedError):
        model.predict(["tea"])


@pytest.mark.parametrize(
    "vectorizer", [ft.Vectorizer(ngram_range=(1, 2)), ft.Vectorizer(n_features=4096)]
)
def test_custom_vectorizer_with_missing_texts(vectorizer):
    model = TextClusterer(4, vectorizer=vectorizer, missing="empty").fit([*TEXTS, None])
    assert nmi(TOPICS, model.labels_[:-1]) > 0.9
    assert model.labels_[-1] == -1
    assert all(model.names_)


@pytest.mark.parametrize("groups", [None, np.arange(len(TEXTS)) % 2])
def test_round_trip_and_thread_count_preserve_results(groups, tmp_path):
    original_path, resaved_path = tmp_path / "first", tmp_path / "second"
    model = TextClusterer(n_jobs=3).fit(TEXTS, groups=groups)
    ft.save(model, original_path)
    serial = clone(model).set_params(n_jobs=1).fit(TEXTS, groups=groups)
    for restored in (ft.load(original_path), pickle.loads(pickle.dumps(model)), serial):
        assert_array_equal(restored.predict_proba(TEXTS), model.predict_proba(TEXTS))
        ft.save(restored, resaved_path)
        assert original_path.read_bytes() == resaved_path.read_bytes()


def test_short_tickets_cluster_by_topic_and_not_by_function_words():
    rows = [row for row in read_tickets() if ft.detect_language(row["text"]) == "en"]
    texts = [row["text"] for row in rows]
    model = TextClusterer(3).fit(texts)
    labels = [row["label"] for row in rows]
    word_only_labels = TextClusterer(3, vectorizer=ft.Vectorizer(min_df=2)).fit_predict(texts)
    precisions = [
        ft.cluster_precision(labels, predicted) for predicted in (model.labels_, word_only_labels)
    ]
    assert precisions[0] > precisions[1] + 0.1
    assert all(word in " ".join(texts).lower() for word in ", ".join(model.names_).split(", "))


def test_predict_does_not_modify_the_fitted_vectorizers():
    model = TextClusterer(4, n_jobs=1).fit(TEXTS)
    assert_array_equal(model.set_params(n_jobs=3).predict(TEXTS), model.labels_)
    assert model.export_state()["group_models"][0].encoder.word_vectorizer.n_jobs == 1
