"""Corpora shared by the tests in `tests/text_clusterer`."""

import csv
from pathlib import Path

import numpy as np

TOPIC_WORDS = {
    "en": [
        "hockey goalie playoff rink",
        "orbit rocket lunar shuttle",
        "doctor patient cancer diet",
    ],
    "zh": ["球队 比赛 冠军 教练", "基金 股票 证券 投资", "电影 导演 演员 票房"],
}
FUNCTION_WORDS = {"en": "the the of and a to is in that with", "zh": "的 的 的 了 是 在 和 有"}


def read_tickets():
    with (Path(__file__).parents[2] / "examples" / "tickets.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def make_bilingual_corpus(texts_per_topic=60):
    """Return the texts, topics and languages of a corpus with three topics per language."""
    rng, rows = np.random.default_rng(0), []
    for language, topics in TOPIC_WORDS.items():
        for topic in np.repeat(topics, texts_per_topic):
            words = [
                *rng.choice(topic.split(), 5),
                *rng.choice(FUNCTION_WORDS[language].split(), 9),
            ]
            text = ("" if language == "zh" else " ").join(rng.permutation(words))
            rows.append((text + "。.!", topic, language))
    return [list(column) for column in zip(*rows, strict=True)]


SUPPORT_TOPICS = {
    "billing": "invoice refund charged payment receipt overcharged",
    "shipping": "parcel courier delayed tracking warehouse package",
    "login": "password locked username reset account signin",
    "hardware": "battery keyboard screen charger cable overheating",
}


def make_support_texts(texts_per_topic, seed=0):
    """Return distinct short texts on the four `SUPPORT_TOPICS`, and their topics."""
    rng, topic_by_text = np.random.default_rng(seed), {}
    common_words = ["the", "my", "is", "was", "with", "after", "again", "today", "still", "new"]
    for index, (topic, words) in enumerate(SUPPORT_TOPICS.items(), 1):
        seen = set()
        while len(topic_by_text) < index * texts_per_topic:
            chosen = [*rng.choice(words.split(), 3, False), *rng.choice(common_words, 3, False)]
            if frozenset(chosen) not in seen:
                seen.add(frozenset(chosen))
                topic_by_text[" ".join(rng.permutation(chosen))] = topic
    return list(topic_by_text), list(topic_by_text.values())


def make_random_words(count, rng):
    return ["".join(letters) for letters in rng.choice(list("qrstuvwxyz"), (count, 7))]
