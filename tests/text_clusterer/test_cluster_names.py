"""The cluster names that `TextClusterer` generates."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering_texts import make_bilingual_corpus, read_tickets

import fuzzytext as ft
from fuzzytext import TextClusterer
from fuzzytext.text_clusterer.cluster_names import name_cluster


@pytest.mark.parametrize(("k", "is_grouped"), [(2, False), (6, False), (3, True)])
def test_names_are_topic_words_in_both_languages(k, is_grouped):
    texts, topics, languages = make_bilingual_corpus()
    model = TextClusterer(k).fit(texts, groups=languages if is_grouped else None)
    assert nmi(languages if k == 2 else topics, model.labels_) > 0.95
    for label, name in enumerate(model.names_):
        topic_words = {word for t in np.array(topics)[model.labels_ == label] for word in t.split()}
        assert set(name.split(", ")) <= topic_words


@pytest.mark.parametrize("k", [2, 3, 6, "auto"])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_names_exclude_function_words_in_a_small_corpus(k, is_grouped):
    texts = [row["text"] for row in read_tickets()]
    groups = ft.LanguageIdentifier().predict(texts) if is_grouped else None
    names = TextClusterer(k).fit(texts, groups=groups).names_
    assert all(names)
    assert set(", ".join(names).split(", ")).isdisjoint(
        ["the", "you", "was", "in", "die", "der", "la", "no", "mi", "的", "了", "我"]
    )


def test_names_of_short_texts_can_be_short_words():
    texts = ["green tea", "black tea", "the tea pot", "oak table", "the oak chair", "old oak"]
    assert sorted(TextClusterer(2).fit(texts).names_) == ["oak", "tea"]


def test_names_are_words_with_a_hashing_vectorizer():
    texts, topics, _ = make_bilingual_corpus()
    model = TextClusterer(6, vectorizer=ft.Vectorizer(n_features=1 << 18)).fit(texts)
    assert set(", ".join(model.names_).split(", ")) <= set(" ".join(topics).split())


@pytest.mark.parametrize("k", [2, 3, 4])
def test_names_exclude_long_function_words(k):
    texts = [
        *("Mein Passwort geht nicht", "Mein Passwort stimmt nicht", "Mein Paket kam nicht"),
        *("Nothing arrived, because the parcel broke", "Nothing in the parcel because of rain"),
        *("这是一个新手机", "手机有一个问题", "一个好手机"),
    ]
    words = ", ".join(TextClusterer(k).fit(texts).names_).split(", ")
    assert {"passwort", "parcel", "手机"} & set(words)
    assert set(words).isdisjoint(["mein", "nicht", "nothing", "because", "一个"])


@pytest.mark.parametrize(
    "phrases",
    [
        ["top up", "direct debit", "proof of address"],
        ["log in", "tarjeta de crédito", "мобильное приложение"],
    ],
)
def test_names_start_with_the_phrase_that_is_the_subject(phrases):
    rng = np.random.default_rng(0)
    words = ["so", "now", "and", "yet", "but", "too", "also", "then", "just", "here"]
    templates = ["{} my {} is {}", "{} the {} {}", "{} how do I {} {}?", "{} {} {}"]
    texts = [
        template.format(rng.choice(words), phrase, rng.choice(words))
        for phrase in phrases
        for template in templates * 10
    ]
    names = TextClusterer(3).fit(texts).names_
    assert sorted(name.split(", ")[0] for name in names) == sorted(phrases)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["gone", "went", "go", "missing"], "gone, missing"),
        (["charged", "charges", "charging", "fee"], "charged, fee"),
        (["activate", "activation", "paid", "paying"], "activate, paid"),
        (["музыку", "музыка", "песни"], "музыку, песни"),
        (["card", "virtual card", "virtual", "cards", "limit"], "virtual card, limit"),
        (["content", "contract", "contact"], "content, contract, contact"),
        (["proof of address", "source of funds"], "proof of address, source of funds"),
    ],
)
def test_names_hold_one_form_of_each_word(terms, expected):
    assert name_cluster(terms, ["text"]) == expected
