"""Print the accuracy and out-of-scope detection of classifiers of short texts.

The sets are FUZZYTEXT_DATA/short-texts/NAME.jsonl.gz. The tables are "accuracy", "scope", "MiniLM"
and "cascade speed"; the last two need the embeddings extra.
"""

import random
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC
lazy from sentence_transformers import SentenceTransformer

from fuzzytext import TextClassifier

from .datasets import corpora
from .support.baselines import make_tfidf_vectorizer
from .support.markdown import print_header, print_row
from .support.options import add_filter_argument, create_parser, matches_filters
lazy from .cluster_short_texts import CachedMiniLM

SET_NAMES = (
    *("banking77", "banking77-oos", "hint3-curekart", "hint3-sofmattress"),
    *("ru-chatbot", "search-snippets", "sst2", "stackoverflow"),
)
#: The sets that have out-of-scope test texts.
SCOPE_SET_NAMES = SET_NAMES[1:4]
#: The number of examples per class, by title. None is all of them.
TRAINING_SIZES = {"all examples": None, "10 per class": 10}
TIMED_TEXT_COUNT = 300
# Model-labelled: none of these additions changes a text's class.
TEMPLATES = {
    "greeting and signature": (
        "Hello, {} Thanks, Maria",
        "Good afternoon! {} Thank you in advance.",
        "Dear Sir or Madam,\n\n{}\n\nKind regards,\nDaniel Okafor\nSenior Analyst, Northwind Ltd",
        "hi there {} many thanks sam",
    ),
    "identifier": ("{} Order no. 5582-1907", "{} (ticket #TK88412)", "REF77A19 {}"),
}


@cache
def load_split(name, class_size=None):
    """Return the training and in-scope test examples, with up to `class_size` for each class."""
    texts, labels = map(np.array, corpora.load_topics(f"short-texts/{name}", "train"))
    order = np.random.default_rng(0).permutation(len(labels))
    rows = np.concatenate([order[labels[order] == c][:class_size] for c in np.unique(labels)])
    rows.sort()
    pairs = zip(*corpora.load_topics(f"short-texts/{name}", "test"), strict=True)
    test_texts, y_true = zip(*(pair for pair in pairs if pair[1] is not None), strict=True)
    return corpora.TrainTestSplit(texts[rows].tolist(), labels[rows], list(test_texts), y_true)


def load_out_of_scope_texts(name):
    pairs = zip(*corpora.load_topics(f"short-texts/{name}", "test"), strict=True)
    return [text for text, label in pairs if label is None]


@cache
def fit_svm(name, class_size):
    features = make_union(
        make_tfidf_vectorizer(ngram_range=(1, 2)),
        make_tfidf_vectorizer(analyzer="char_wb", ngram_range=(2, 5)),
    )
    return make_pipeline(features, LinearSVC(random_state=0)).fit(*load_split(name, class_size)[:2])


@cache
def fit_text_classifier(name, class_size):
    return TextClassifier().fit(*load_split(name, class_size)[:2])


def print_percentages(title, fractions):
    values = 100 * np.array(list(fractions))
    print_row(title, *(f"{value:.1f}" for value in (*values, values.mean())))


def print_accuracies(fit_by_title):
    print_header("Test accuracy, %", *SET_NAMES, "Mean")
    for size_title, class_size in TRAINING_SIZES.items():
        for title, fit_model in fit_by_title.items():
            print_percentages(
                f"{title}, {size_title}",
                (fit_model(name, class_size).score(*load_split(name)[2:]) for name in SET_NAMES),
            )


def compute_none_fraction(model, name, templates):
    rng = random.Random(0)
    texts = [rng.choice(templates).format(text) for text in load_split(name).test_texts]
    return np.mean(model.decide(texts).status == "none")


def compute_recall(compute_scores, name):
    """Return the fraction of out-of-scope texts that score below 95% of the in-scope ones."""
    threshold = np.quantile(compute_scores(load_split(name).test_texts), 0.05)
    return np.mean(compute_scores(load_out_of_scope_texts(name)) < threshold)


def print_recalls(title, fit_model):
    print_percentages(
        title, (compute_recall(fit_model(name, None).similarity, name) for name in SCOPE_SET_NAMES)
    )


def print_scope_tables():
    print_header('"none" for in-scope texts, %', *SET_NAMES, "Mean")
    for size_title, class_size in TRAINING_SIZES.items():
        for title, templates in ({"unchanged": ("{}",)} | TEMPLATES).items():
            print_percentages(
                f"{size_title}, {title}",
                (
                    compute_none_fraction(fit_text_classifier(name, class_size), name, templates)
                    for name in SET_NAMES
                ),
            )
    print()
    print_header('Out-of-scope recall at 5% false "none", %', *SCOPE_SET_NAMES, "Mean")

    def compute_margins(name, texts):
        return fit_svm(name, None).decision_function(texts).max(axis=1)

    print_percentages(
        "scikit-learn: top margin of `LinearSVC`",
        (compute_recall(partial(compute_margins, name), name) for name in SCOPE_SET_NAMES),
    )
    print_recalls("`TextClassifier()`", fit_text_classifier)


class CountingEmbedder:
    def __init__(self, embedder):
        self.embedder, self.text_count = embedder, 0

    def encode(self, texts):
        self.text_count += len(texts)
        return self.embedder.encode(texts)


@cache
def get_minilm(name, cache_directory):
    return CachedMiniLM(name, cache_directory)


@cache
def fit_with_minilm(name, class_size, cache_directory):
    embedder = CountingEmbedder(get_minilm(name, cache_directory))
    return TextClassifier(embedder=embedder).fit(*load_split(name, class_size)[:2])


def fit_logistic_regression(name, class_size, cache_directory):
    encoder = FunctionTransformer(get_minilm(name, cache_directory).encode)
    pipeline = make_pipeline(encoder, Normalizer(), LogisticRegression(alpha=1 / 30, max_iter=1000))
    return pipeline.fit(*load_split(name, class_size)[:2])


def compute_embedded_fraction(model, texts):
    model.embedder.text_count = 0
    model.predict(texts)
    return model.embedder.text_count / len(set(texts))


def print_minilm_tables(cache_directory):
    fit_fused = partial(fit_with_minilm, cache_directory=cache_directory)
    fit_peer = partial(fit_logistic_regression, cache_directory=cache_directory)
    print_accuracies({"MiniLM and logistic regression": fit_peer, "with MiniLM": fit_fused})
    print_percentages(
        "test texts embedded, all examples",
        (
            compute_embedded_fraction(fit_fused(name, None), load_split(name).test_texts)
            for name in SET_NAMES
        ),
    )
    print()
    print_header('Out-of-scope recall at 5% false "none", %', *SCOPE_SET_NAMES, "Mean")
    print_recalls("with MiniLM", fit_fused)
    for name in SET_NAMES:
        get_minilm(name, cache_directory).save()


def measure_rate(method, texts):
    start_time = time.process_time()
    method(texts)
    return len(texts) / (time.process_time() - start_time)


def print_cascade_speed(cache_directory):
    rates = []
    for name in SET_NAMES:
        model, minilm = (
            fit_with_minilm(name, None, cache_directory),
            get_minilm(name, cache_directory),
        )
        # Time the encoder itself, without the cache.
        encoder = model.embedder.embedder = SentenceTransformer(
            f"sentence-transformers/{minilm.name}"
        )
        texts = list(dict.fromkeys(load_split(name).test_texts))
        texts = random.Random(0).sample(texts, min(TIMED_TEXT_COUNT, len(texts)))
        encoder.encode(texts[:8])
        rates.append((measure_rate(encoder.encode, texts), measure_rate(model.predict, texts)))
    encoder_rates, cascade_rates = np.array(rates).T
    print_header("Texts per CPU-second", *SET_NAMES, "Mean")
    for title, values, digit_count in (
        ("embedding every text", encoder_rates, 0),
        ("`predict` with MiniLM", cascade_rates, 0),
        ("ratio", cascade_rates / encoder_rates, 1),
    ):
        print_row(title, *(f"{value:.{digit_count}f}" for value in (*values, values.mean())))


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser, "a table's name")
    parser.add_argument("--cache", type=Path, help="a directory for the MiniLM embeddings")
    arguments = parser.parse_args()
    if not corpora.DATA_DIRECTORY:
        parser.error("set FUZZYTEXT_DATA to a directory that holds short-texts/")
    lexical_models = {
        "`LinearSVC`, words and characters": fit_svm,
        "`TextClassifier()`": fit_text_classifier,
    }
    for name, print_table in {
        "accuracy": partial(print_accuracies, lexical_models),
        "scope": print_scope_tables,
        "MiniLM": partial(print_minilm_tables, arguments.cache),
        "cascade speed": partial(print_cascade_speed, arguments.cache),
    }.items():
        if matches_filters(name, arguments.filters):
            print_table()
            print()


if __name__ == "__main__":
    main()
