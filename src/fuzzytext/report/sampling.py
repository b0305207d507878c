"""Sampling, vectorization and 2D projection of the texts that figures show."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from fuzzytext.decomposition.lsi import LSI
from fuzzytext.features.vectorizer import Vectorizer

MIN_ROWS_PER_LABEL = 3


def sample_rows(labels: NDArray[Any], size: int) -> NDArray[np.intp]:
    """Return up to `size` row indices, stratified and sorted by label.

    If `size` allows, each label gets at least `MIN_ROWS_PER_LABEL` rows.
    """
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - starts.repeat(sizes)
    priorities = np.where(
        ranks < MIN_ROWS_PER_LABEL, ranks - MIN_ROWS_PER_LABEL, ranks / sizes.repeat(sizes)
    )
    return order[np.sort(np.argsort(priorities, kind="stable")[:size])]


def vectorize_texts(texts: list[str], weighting: str, n_jobs: int | None) -> tuple[Any, Any] | None:
    """Return the matrix and its terms, or None if no text has a term."""
    vectorizer = Vectorizer(weighting=weighting, stop_words="english", n_jobs=n_jobs)
    try:
        return vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
    except ValueError:
        return None


def compute_lsi_factors(X: Any, n_clusters: int, n_jobs: int | None) -> NDArray[np.float32]:
    """Return unit LSI rows, in which texts on one topic are similar even with few shared words."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about a low rank
        k = min(max(20, min(2 * n_clusters, 100)), *X.shape)
        return np.asarray(normalize(LSI(k, n_jobs=n_jobs).fit_transform(X)), np.float32)


def compute_tsne_layout(factors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return 2D t-SNE coordinates for `factors`, which must have at least two rows."""
    # The noise separates duplicates, and gives the initial projection a rank of at least 2.
    padded = np.pad(factors, ((0, 0), (0, 2)))
    padded += np.random.default_rng(0).normal(0, 1e-3, padded.shape)
    perplexity = min(20, max(1, (len(factors) - 1) / 4))
    # With several threads, the summation order would change the layout.
    with threadpool_limits(1):
        tsne = TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=0)
        return np.asarray(tsne.fit_transform(padded), np.float32)
