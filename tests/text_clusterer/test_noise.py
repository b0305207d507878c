"""Duplicates, fillers, boilerplate and off-topic texts do not determine the clusters."""

from itertools import cycle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering_texts import SUPPORT_TOPICS, make_random_words, make_support_texts

import fuzzytext as ft
from fuzzytext import TextClusterer
from fuzzytext._arrays.texts import read_texts
from fuzzytext.text_clusterer.boilerplate import find_boilerplate

TEXTS, TOPICS = make_support_texts(40)
TOPIC_WORDS = set(" ".join(SUPPORT_TOPICS.values()).split())


def remove_boilerplate(texts):
    documents = read_texts(texts)
    return list(find_boilerplate(documents).remove_from(documents))


def test_copies_do_not_change_the_clusters():
    expected = TextClusterer().fit(TEXTS)
    copies = [TEXTS[0], TEXTS[0].upper(), f"{TEXTS[0]}!"] * 100
    for texts in (TEXTS * 5, TEXTS + copies):
        model = TextClusterer().fit(texts)
        assert nmi(expected.labels_, model.labels_[: len(TEXTS)]) == pytest.approx(1)
        assert (np.diff(np.bincount(model.labels_)) <= 0).all()
        assert_array_equal(model.predict(texts), model.labels_)


@pytest.mark.parametrize("template", ["No comment", "Automatic reply to ticket {} was received"])
@pytest.mark.parametrize("k", [4, "auto"])
def test_filler_stays_out_of_the_topics(template, k):
    fillers = [template.format(1000 + i) for i in range(200)]
    model = TextClusterer(k).fit(TEXTS + fillers)
    labels, filler_labels = np.split(model.labels_, [len(TEXTS)])
    assert nmi(TOPICS, labels) == pytest.approx(1)
    assert len(set(filler_labels)) == 1
    assert filler_labels[0] not in labels
    assert (filler_labels[0] == -1) == (k == 4)


def test_a_few_repeated_answers_get_a_cluster_each():
    model = TextClusterer().fit(["price"] * 50 + ["Parking"] * 30 + ["staff"] * 20 + ["Price."])
    assert model.names_ == ["price", "parking", "staff"]
    assert np.bincount(model.labels_).tolist() == [51, 30, 20]


@pytest.mark.parametrize(
    "templates",
    [
        ["{}", "{}. Sent from my Galaxy tablet", "{}\n--\nAcme Ltd | Registered in Wales no. 4{i}"],
        ["{}", "Dear support team,\n{}", "Good morning! {}. Many thanks, {name} {name}"],
        ["{}", "{} Sent from Yahoo Mail on Android", "{} Best wishes, the accounts office"],
        ["{}", "{}\nMit freundlichen Grüßen\nIhr Kundenservice", "您好，{}。此邮件仅供收件人阅读"],
    ],
)
@pytest.mark.parametrize("texts_per_topic", [12, 40])
def test_boilerplate_forms_and_names_no_cluster(templates, texts_per_topic, tmp_path):
    bodies, topics = make_support_texts(texts_per_topic)
    names = make_random_words(len(bodies), np.random.default_rng(0))
    texts = [
        template.format(body, i=100 + i, name=names[i])
        for i, (body, template) in enumerate(zip(bodies, cycle(templates)))
    ]
    model = TextClusterer().fit(texts)
    assert nmi(topics, model.labels_) == pytest.approx(1)
    assert set(" ".join(model.names_).replace(",", "").split()) <= TOPIC_WORDS
    ft.save(model, tmp_path / "model")
    assert_array_equal(ft.load(tmp_path / "model").predict_proba(texts), model.memberships_)


def test_signature_is_removed_from_the_end_of_a_long_text():
    disclaimer = "This message is confidential and may be privileged " * 8
    bodies = [" ".join(make_random_words(160, np.random.default_rng(i))) for i in range(8)]
    cleaned = remove_boilerplate([f"{body}\n{disclaimer}" for body in bodies])
    assert cleaned == [f"{body}\n" for body in bodies]


@pytest.mark.parametrize(
    "texts",
    [
        [f"{topic}: {text}" for text, topic in zip(TEXTS, TOPICS, strict=True)],
        [
            f"My card was stolen. Ann {name}"
            for name in make_random_words(30, np.random.default_rng(0))
        ],
        [", ".join(text.split()) for text in TEXTS],
    ],
    ids=["subject line", "repeated body with a name", "list of keywords"],
)
def test_repeated_content_is_not_boilerplate(texts):
    assert remove_boilerplate(texts) == texts


@pytest.mark.parametrize("k", [4, "auto"])
def test_off_topic_texts_get_no_cluster(k):
    rng = np.random.default_rng(0)
    rare_words = make_random_words(150, rng)
    off_topic = [f"the {' '.join(rng.choice(rare_words, 5))} is here" for _ in range(16)]
    model = TextClusterer(k).fit(TEXTS + off_topic)
    labels, off_topic_labels = np.split(model.labels_, [len(TEXTS)])
    assert nmi(TOPICS, labels) == pytest.approx(1)
    assert (off_topic_labels == -1).all()
    assert_array_equal(model.predict(TEXTS + off_topic), model.labels_)
    new_labels = model.predict(["the weather in spring was lovely", "my invoice needs a refund"])
    assert new_labels.tolist() == [-1, labels[0]]
