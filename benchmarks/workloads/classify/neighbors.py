"""Fuzzy k-nearest neighbours, compared with the same vote over general-purpose searches."""

from functools import lru_cache

import numpy as np

from ...datasets import corpora
from ...support import baselines
from ...support.workload import Workload

NEIGHBOR_COUNT, FUZZIFIER = 15, 1.2


@lru_cache(maxsize=1)
def load_matrices(dataset, size, **options):
    texts, labels = (
        corpora.take_fraction(items, size) for items in corpora.load_topics(dataset, "train")
    )
    vectorizer = baselines.make_tfidf_vectorizer(**options)
    X = vectorizer.fit_transform(texts)
    queries = vectorizer.transform(
        corpora.take_fraction(corpora.load_topics(dataset, "test")[0], size / 2)
    )
    X.sort_indices()
    return X, np.unique(labels, return_inverse=True)[1], queries


def prepare_fuzzy_neighbors(data, n_jobs):
    from fuzzytext import FuzzyKNeighbors

    X, labels, queries = data
    return lambda: (
        FuzzyKNeighbors(NEIGHBOR_COUNT, m=FUZZIFIER, n_jobs=n_jobs)
        .fit(X, labels)
        .predict_proba(queries)
    )


def compute_vote_weights(cosines):
    return np.maximum(2 - 2 * cosines.astype(np.float64), 1e-6) ** (-1 / (FUZZIFIER - 1))


def prepare_sklearn_neighbors(data):
    from sklearn.neighbors import KNeighborsClassifier

    X, labels, queries = data
    model = KNeighborsClassifier(
        NEIGHBOR_COUNT, metric="cosine", weights=lambda d: compute_vote_weights(1 - d)
    )
    return lambda: model.fit(X, labels).predict_proba(queries)


def prepare_sp_matmul_rs_neighbors(data, n_jobs):
    X, labels, queries = data
    search = baselines.prepare_sp_matmul_rs((queries, X), n_jobs, NEIGHBOR_COUNT)

    def compute_votes():
        neighbors = search()
        neighbors.data = compute_vote_weights(neighbors.data)
        votes = neighbors @ np.eye(labels.max() + 1)[labels]
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)

    return compute_votes


WORKLOADS = [
    Workload(
        "fuzzy neighbours, fit and predict",
        ("20newsgroups",),
        load_matrices,
        prepare_fuzzy_neighbors,
        {"sp_matmul_rs": prepare_sp_matmul_rs_neighbors, "scikit-learn": prepare_sklearn_neighbors},
    ),
]
