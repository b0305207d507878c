"""Term scoring. All implementations get the same tf-idf matrix, and labels as strings."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy import sparse

from ..datasets import corpora
from ..support import baselines
from ..support.workload import Workload, make_memory_workload

DATASETS = ("20newsgroups",)

#: At this cosine, each document has about ten related documents.
THRESHOLD = 0.2


@lru_cache(maxsize=1)
def load_matrix(dataset, size, document_count=None):
    texts, labels = (
        corpora.take_fraction(items[:document_count], size)
        for items in corpora.load_topics(dataset)
    )
    return baselines.build_tfidf_matrix(texts), labels


def load_column_sample(dataset, size):
    """Return 2,000 evenly spaced columns of the matrix, and the labels."""
    X, labels = load_matrix(dataset, size)
    return X[:, np.unique(np.linspace(0, X.shape[1] - 1, 2000).astype(int))], labels


def make_scoring_implementation(name, *, uses_labels=False, **options):
    def prepare_scoring(data, n_jobs):
        import fuzzytext

        return partial(getattr(fuzzytext, name), *data[: 1 + uses_labels], n_jobs=n_jobs, **options)

    return prepare_scoring


def prepare_sklearn_chi2(data):
    from sklearn.feature_selection import chi2

    return partial(chi2, *data)


def prepare_sklearn_mutual_information(data):
    from sklearn.feature_selection import mutual_info_classif

    X, labels = data
    return partial(mutual_info_classif, (X != 0).tocsc(), np.unique(labels, return_inverse=True)[1])


def compute_strength_with_scipy(X, threshold, block_size=1024):
    """Return term strengths, multiplying each block by itself and the later rows only."""
    presence = (X != 0).astype(np.float32)
    degrees, shared_counts = np.zeros(X.shape[0]), np.zeros(X.shape[1])
    for start in range(0, X.shape[0], block_size):
        rows = slice(start, start + block_size)
        related = X[rows] @ X[start:].T
        related.data = (related.data >= threshold).astype(np.float32)
        related.eliminate_zeros()
        related = sparse.triu(related, 1, "csr")
        degrees[rows] += np.ravel(related.sum(axis=1))
        degrees[start:] += np.ravel(related.sum(axis=0))
        shared_counts += np.ravel((related @ presence[start:]).multiply(presence[rows]).sum(axis=0))
    return 2 * shared_counts / np.maximum(degrees @ presence, 1)


def make_strength_workload(threshold):
    return Workload(
        f"term strength at {threshold}",
        DATASETS,
        load_matrix,
        make_scoring_implementation("term_strength", threshold=threshold),
        {"SciPy": lambda data: partial(compute_strength_with_scipy, data[0], threshold)},
    )


WORKLOADS = [
    Workload(
        "chi-square",
        DATASETS,
        load_matrix,
        make_scoring_implementation("chi_square", uses_labels=True),
        {"scikit-learn": prepare_sklearn_chi2},
    ),
    Workload(
        "information gain",
        DATASETS,
        load_matrix,
        make_scoring_implementation("information_gain", uses_labels=True),
        {"fuzzytext chi-square": make_scoring_implementation("chi_square", uses_labels=True)},
    ),
    Workload(
        "information gain of 2,000 terms",
        DATASETS,
        load_column_sample,
        make_scoring_implementation("information_gain", uses_labels=True),
        {"scikit-learn": prepare_sklearn_mutual_information},
    ),
    make_strength_workload(THRESHOLD),
    make_strength_workload(0.1),
    Workload(
        "term strength, finding the threshold",
        DATASETS,
        load_matrix,
        make_scoring_implementation("term_strength"),
    ),
    make_memory_workload(make_strength_workload(THRESHOLD)),
    make_memory_workload(replace(make_strength_workload(0.05), peers={})),
    Workload(
        "entropy ranking of 5,000 documents",
        DATASETS,
        partial(load_matrix, document_count=5000),
        make_scoring_implementation("entropy_rank"),
    ),
]
