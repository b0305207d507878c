import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.intents import make_intents
from support.samples import make_topic_texts

import fuzzytext
from fuzzytext import TextClassifier
from fuzzytext.text_classifier.novelty_detection import Column, NoveltyModel
from fuzzytext.text_classifier.tuning import NOVELTY

TEMPLATES = {
    "en": [
        "Hello everyone, {}. Many thanks, Priya Raman",
        "Dear librarians,\n\n{}\n\nKind regards\nOlu Adeyemi\nDept. of Geology | +44 20 7946 0000",
        "{} 77-XK-19203",
        "{} (olu.adeyemi@example.org)",
    ],
    "de": ["Guten Morgen! {}. Viele Grüße, Jürgen Weiß", "{}\nKundennummer: DE4471902"],
}
OFF_TOPIC = {
    "en": ["how do I bake the bread", "can I feed my parrot", "the volcano erupted at dawn"],
    "de": [
        "wie kann ich das brot rösten",
        "der vulkan ist ausgebrochen",
        "darf ich den hund waschen",
    ],
}


def compute_none_fraction(model, texts):
    return np.mean(model.decide(texts).status == "none")


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(*make_intents(40))


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("count_per_class", [10, 40])
def test_greetings_signatures_and_identifiers_are_ignored(language, count_per_class):
    model = TextClassifier().fit(*make_intents(count_per_class, language))
    texts, _ = make_intents(40, language, seed=1)
    for template in TEMPLATES[language]:
        assert compute_none_fraction(model, list(map(template.format, texts))) <= 0.08
    for template in ["{}", *TEMPLATES[language]]:
        assert compute_none_fraction(model, list(map(template.format, OFF_TOPIC[language]))) == 1


def test_chinese_greetings_are_ignored():
    verbs, objects = (
        ["我想查询", "怎么修改", "请帮我取消", "如何确认"],
        ["订单状态", "登录密码", "退款申请"],
    )
    texts = [verb + item + ending for item in objects for verb in verbs for ending in "吗呢吧呀"]
    model = TextClassifier().fit(texts, np.arange(3).repeat(16))
    queries = ["您好，怎么修改登录密码？谢谢，张伟", "明天北京下雨"]
    assert model.decide(queries).label.tolist() == [1, None]


def test_unknown_names_and_identifiers_do_not_change_the_similarity(model):
    texts = ["can I renew my loan", "can I renew my Zbigniew loan", "can I renew #88213 my loan"]
    assert_allclose(model.similarity(texts), model.similarity(texts[:1])[0], atol=0.02)


def test_known_identifiers_count():
    texts = [f"{word} {code}" for code in ("E1042", "E7788") for word in ("error", "code", "got")]
    model = TextClassifier().fit(texts, [0, 0, 0, 1, 1, 1])
    assert model.decide(["E7788", "Q3351"]).label.tolist() == [1, None]


def test_one_keyword_does_not_put_a_text_in_scope(model):
    texts = ["the poster of that movie scared us", "our hotel room had a lovely balcony", "hi"]
    assert compute_none_fraction(model, texts) == 1


def test_one_clause_does_not_put_a_long_text_in_scope(model):
    story = "The travellers crossed the river at dawn, and the guide told them about the ruins. "
    assert compute_none_fraction(model, [f"{story * 5}A colour poster. {story * 5}"]) == 1


def test_gibberish_with_known_fragments_is_out_of_scope():
    texts = ["yes", "yep", "sure", "okay", "no", "nope", "never", "nah", "hello", "hi", "howdy"]
    model = TextClassifier().fit(texts, [0] * 4 + [1] * 4 + [2] * 3)
    assert compute_none_fraction(model, ["yesqwzx", "nokjhg", "helzxcv", "asdokf", "hixq?"]) == 1
    assert model.decide(["hellooo", "nope!"]).label.tolist() == [2, 1]


def test_only_short_words_are_out_of_scope_unless_training_texts_are_alike():
    texts = [
        "die Rechnung ist falsch",
        "Rechnung erstatten",
        "das Passwort fehlt",
        "neues Passwort",
    ]
    model = TextClassifier().fit(texts, [0, 0, 1, 1])
    assert model.decide(["die", "ist das?", "Passwort"]).label.tolist() == [None, None, 1]
    assert TextClassifier().fit(["ja", "nö"], [0, 1]).decide(["ja", "nö!"]).label.tolist() == [0, 1]


def test_a_high_margin_does_not_compensate_for_a_low_similarity():
    model = NoveltyModel.fit(np.zeros((0, len(Column))), NOVELTY.short_text_inputs, has_ngrams=True)
    features = np.ones((1, len(Column)))
    features[:, [Column.margin, Column.similarity]] = 1000, 0.02
    assert model.compute_inlier_scores(features)[0] < 0.1


def test_emoji_are_features():
    texts = ["love it", "🎉", "great 😍", "hate it", "🤮", "awful 😡"]
    model = TextClassifier().fit(texts, [1, 1, 1, 0, 0, 0])
    actual = model.decide(["🎉🎉🎉", "😍", "😡😡", "🤮!", "🚲"])
    assert actual.label.tolist() == [1, 1, 0, 0, None]
    assert model.explain("well 😡")[0][0] == "😡"


@pytest.mark.parametrize("method", ["auto", "rocchio"])
def test_out_of_scope_examples_reject_similar_texts(method, tmp_path):
    texts, labels = make_intents(40)
    near_texts = [f"{text} for my school" for text in make_intents(40, seed=2)[0][::5]]
    model = TextClassifier(method).fit(texts, labels, out_of_scope=near_texts[:20])
    assert compute_none_fraction(TextClassifier(method).fit(texts, labels), near_texts[20:]) < 0.7
    fuzzytext.save(model, tmp_path / "model")
    loaded = fuzzytext.load(tmp_path / "model")
    assert compute_none_fraction(loaded, near_texts[20:]) > 0.9
    assert compute_none_fraction(loaded, make_intents(40, seed=1)[0]) < 0.1
    assert loaded.n_documents_ == len(texts)
    assert set(loaded.predict(near_texts)) <= set(labels)
    assert_allclose(loaded.predict_proba(near_texts).sum(axis=1), 1)
    assert_array_equal(loaded.predict_proba(near_texts), model.predict_proba(near_texts))


def test_out_of_scope_examples_with_lists_of_labels():
    texts, topics = make_topic_texts(600, purity=0.6)
    examples, other = np.array(texts)[topics != "topic 3"], np.array(texts)[topics == "topic 3"]
    label_sets = [[topic] for topic in topics if topic != "topic 3"]
    model = TextClassifier().fit(examples, label_sets, out_of_scope=other[:60])
    assert model.predict(other).shape == (len(other), 3)
    assert compute_none_fraction(model, other[60:]) > 0.95


def test_invalid_out_of_scope_examples_raise_an_error():
    texts, labels = make_intents(2)
    with pytest.raises(ValueError, match=r"out_of_scope: .*single string"):
        TextClassifier().fit(texts, labels, out_of_scope="weather")
    with pytest.raises(ValueError, match=r"out_of_scope: .*row 1"):
        TextClassifier().fit(texts, labels, out_of_scope=["weather", None])
    assert_array_equal(
        TextClassifier().fit(texts, labels, out_of_scope=[]).predict_proba(texts),
        TextClassifier().fit(texts, labels).predict_proba(texts),
    )
