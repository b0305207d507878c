"""The CS5611 report: classifying and clustering three classes of Chinese news, and then all ten."""

import warnings
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.cluster import contingency_matrix
from sklearn.pipeline import make_pipeline

from fuzzytext import (
    LSI,
    LVQ,
    Agglomerative,
    FuzzyARTMAP,
    FuzzyCMeans,
    KMeans,
    KNeighbors,
    Vectorizer,
)

from ..classifier_accuracy import evaluate_on_texts
from ..datasets import corpora
from ..support.markdown import print_header, print_row

THREE_CLASSES = ("finance", "entertainment", "sports")
#: The report's article counts, in its three scored classes and in all classes.
THREE_CLASS_ARTICLE_COUNT, TOTAL_ARTICLE_COUNT = 235, 601
CHARACTER_FEATURES = {"analyzer": "char", "ngram_range": (1, 1), "weighting": "ntc"}


def draw_samples(uses_all_classes, run_count):
    """Yield a different random sample of texts and labels for each run."""
    texts, labels = (np.array(items, object) for items in corpora.load_topics("zh-news"))
    three_classes = THREE_CLASSES if corpora.DATA_DIRECTORY else np.unique(labels)[:3]
    candidates = np.flatnonzero(np.isin(labels, three_classes) | uses_all_classes)
    for run in range(run_count):
        sample = np.random.default_rng(run).choice(
            candidates,
            TOTAL_ARTICLE_COUNT if uses_all_classes else THREE_CLASS_ARTICLE_COUNT,
            False,
        )
        yield texts[sample], labels[sample]


def evaluate_classifiers(train_count, models, texts, labels, vectorizer_options):
    """Return the mean accuracy of `models`, trained on `train_count` of every 235 articles."""
    split_index = train_count * len(texts) // THREE_CLASS_ARTICLE_COUNT
    split = texts[:split_index], labels[:split_index], texts[split_index:], labels[split_index:]
    return np.mean([evaluate_on_texts(model, *split, **vectorizer_options) for model in models])


def evaluate_clusterer(steps, texts, labels, vectorizer_options):
    """Return the accuracy under the optimal assignment of clusters to classes."""
    pipeline = clone(make_pipeline(Vectorizer(**vectorizer_options), *steps))
    pipeline[-1].set_params(n_clusters=len(set(labels)))
    table = contingency_matrix(labels, pipeline.fit_predict(texts))
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(texts)


ARTMAP = [FuzzyARTMAP(vigilance=0, n_voters=1)], [FuzzyARTMAP()]
MAXIMIN = KMeans(metric="euclidean", init="maximin-scan", max_iter=3, refine=False)
#: (title, published accuracy, run count, evaluation function, reported method, default method)
EXPERIMENTS = (
    (
        "Fuzzy ARTMAP, trained on 50 of 235",
        "86.17%",
        12,
        partial(evaluate_classifiers, 50),
        *ARTMAP,
    ),
    (
        "Fuzzy ARTMAP, trained on 117 of 235",
        "91.24%",
        15,
        partial(evaluate_classifiers, 117),
        *ARTMAP,
    ),
    (
        "kNN, k from 1 to 13",
        "89.67%",
        5,
        partial(evaluate_classifiers, 117),
        [KNeighbors(k, weights="uniform") for k in range(1, 14)],
        [KNeighbors(k) for k in range(1, 14)],
    ),
    (
        "LVQ",
        "too costly",
        5,
        partial(evaluate_classifiers, 117),
        [LVQ(rule="1", metric="euclidean", learning_rate=0.03)],
        [LVQ()],
    ),
    (
        "k-means on 100 factors",
        "93.19%",
        10,
        evaluate_clusterer,
        [LSI(100), MAXIMIN],
        [LSI(100), KMeans()],
    ),
    (
        "k-means on 100 principal components",
        "too costly",
        10,
        evaluate_clusterer,
        [LSI(100, center=True), MAXIMIN],
        [LSI(100, center=True), KMeans()],
    ),
    (
        "Fuzzy k-means",
        "85.96%",
        10,
        evaluate_clusterer,
        [FuzzyCMeans(m=2, metric="euclidean")],
        [FuzzyCMeans()],
    ),
    (
        "Complete linkage",
        "no score",
        10,
        evaluate_clusterer,
        [Agglomerative(metric="euclidean")],
        [Agglomerative()],
    ),
)


def main():
    # Fuzzy k-means collapses at m = 2, and warns on every run.
    warnings.simplefilter("ignore", ConvergenceWarning)
    titles = "Three classes, as reported", "Three, defaults", "Ten, as reported", "Ten, defaults"
    print_header(f"Accuracy{corpora.SYNTHETIC_NOTE}", "Published", *titles)
    for title, published, run_count, evaluate, reported_method, default_method in EXPERIMENTS:
        means = (
            np.mean(
                [
                    evaluate(method, *sample, vectorizer_options)
                    for sample in draw_samples(uses_all_classes, run_count)
                ]
            )
            for uses_all_classes in (False, True)
            for method, vectorizer_options in (
                (reported_method, CHARACTER_FEATURES),
                (default_method, {}),
            )
        )
        print_row(title, published, *(f"{mean:.1%}" for mean in means))


if __name__ == "__main__":
    main()
