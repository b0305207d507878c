"""Edge cases that the tests of individual packages do not cover."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fuzzytext as ft

TOPICS = {
    "billing": "invoice refund charge счёт оплата возврат",
    "login": "password account reset пароль вход аккаунт",
    "delivery": "parcel courier late посылка курьер доставка",
}


def test_thai_substring_shares_ngrams_with_the_full_text():
    text_ngrams, substring_ngrams = (
        set(ft.Vectorizer().fit([text]).get_feature_names_out()) for text in ("ฉันชอบกินข้าว", "กินข้าว")
    )
    assert {"กิน", "ข้า"} <= substring_ngrams < text_ngrams


def test_generator_input_matches_list_input():
    texts = list(TOPICS.values()) * 3
    streamed = ft.Vectorizer().fit_transform(text for text in texts)
    assert_array_equal(streamed.toarray(), ft.Vectorizer().fit_transform(texts).toarray())


def test_too_many_clusters_error_gives_both_counts():
    with pytest.raises(ValueError, match=r"5.*3|3.*5"):
        ft.TextClusterer(5).fit(list(TOPICS.values()))


def test_blanks_match_nothing_even_at_a_threshold_of_zero():
    names = ["", " ", "?!", "Волга Сталь"]
    matcher = ft.Matcher(threshold=0).fit(names)
    assert matcher.best(names)[0].tolist() == [None, None, None, 3]
    assert matcher.duplicates("single").tolist() == [0, 1, 2, 3]


def test_similarity_is_independent_of_batch_and_thread_count(n_jobs):
    rng = np.random.default_rng(0)
    labels = list(TOPICS) * 40
    texts = [" ".join(rng.choice(TOPICS[label].split(), 5)) for label in labels]
    model = ft.TextClassifier("linear", n_jobs=n_jobs).fit(texts, labels)
    assert len(model._predictor.blocks) > 1, "short texts are read by character n-grams too"
    query = "refund the invoice for zebras and quaggas"
    expected = model.similarity([query])[0]
    assert_array_equal(model.similarity([query] * 5000), expected)
