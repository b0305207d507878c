"""Print the throughput of each method that takes text, by script and by input type."""

import pyarrow as pa

import fuzzytext as ft

from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.timing import measure_best_time

MAX_BYTES, SINGLE_CALL_COUNT = 3e6, 200


def fit_models(texts):
    """Return the methods to time, by name, of models fitted on the first 500 `texts`."""
    train_texts = texts[:500]
    labels = [i % 5 for i in range(len(train_texts))]
    classifier = ft.TextClassifier().fit(train_texts, labels)
    return {
        "`LanguageIdentifier.predict`": ft.LanguageIdentifier().predict,
        "`Vectorizer.transform`": ft.Vectorizer().fit(train_texts).transform,
        "`compat.TfidfVectorizer.transform`": ft.compat.TfidfVectorizer()
        .fit(train_texts)
        .transform,
        "`TextClassifier.predict`": classifier.predict,
        "`TextClassifier.predict_proba`": classifier.predict_proba,
        "`TextClassifier.decide`": classifier.decide,
        "`TextClusterer.predict`": ft.TextClusterer(5).fit(train_texts).predict,
        "`ProfileClassifier.predict`": ft.ProfileClassifier().fit(train_texts, labels).predict,
    }


def measure_speeds(call, texts):
    column, megabytes = pa.array(texts), sum(len(text.encode()) for text in texts) / 1e6
    short_texts = [text[:100] for text in texts[:SINGLE_CALL_COUNT]]
    list_speed, arrow_speed = (
        megabytes / measure_best_time(lambda inputs=inputs: call(inputs))
        for inputs in (texts, column)
    )
    single_seconds = measure_best_time(lambda: [call([text]) for text in short_texts]) / len(
        short_texts
    )
    return f"{list_speed:.0f} / {arrow_speed:.0f} / {single_seconds * 1e6:.0f}"


def main():
    scripts = {
        "Latin": corpora.load_topics("20newsgroups")[0],
        "Cyrillic": corpora.load_cyrillic_texts(),
        "Chinese": corpora.load_topics("zh-news")[0],
    }
    scripts = {name: corpora.take_bytes(texts, MAX_BYTES) for name, texts in scripts.items()}
    calls = {name: fit_models(texts) for name, texts in scripts.items()}
    print_header("List, MB/s / Arrow, MB/s / one short text, µs", *scripts)
    for name in calls["Latin"]:
        print_row(
            name, *(measure_speeds(calls[script][name], texts) for script, texts in scripts.items())
        )


if __name__ == "__main__":
    main()
