"""Scores of how well each term distinguishes a cluster, from document frequencies alone."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import Float64Array
from fuzzytext.cluster.centers import sum_cluster_rows
from fuzzytext.decomposition.base import find_top_k_indices
from fuzzytext.similarity.cosine import cosine_similarity
from fuzzytext.text_clusterer.settings import NAMING


class CandidateTerms(NamedTuple):
    columns: NDArray[np.intp]
    scores: Float64Array
    reliability: Float64Array  # in [0, 1]: how well the corpus shows if it is a function word
    is_exclusive: NDArray[np.bool_]  # in nearly all of the cluster's texts, and in no other text


def find_discriminative_terms(
    rows: CsrMatrix, labels: NDArray[np.int32], fine_labels: NDArray[np.int32]
) -> list[CandidateTerms]:
    """Return, for each cluster, the terms that are frequent in it and rare outside it."""
    counts, sizes = _count_documents(rows, labels)
    frequencies = counts.sum(axis=0)
    reliability = np.minimum(frequencies / NAMING.reliable_document_frequency, 1)
    reliability[find_top_k_indices(frequencies, NAMING.frequent_term_count)] = 0
    candidates = [
        _select_candidates(counts, sizes, cluster, frequencies, reliability)
        for cluster in range(len(sizes))
    ]
    columns = np.unique(np.concatenate([terms.columns for terms in candidates]))
    # The measured topicality of a rare term is unreliable, so a prior bounds it from below.
    prior = NAMING.prior_topicality * (
        1 - frequencies[columns] / NAMING.reliable_document_frequency
    )
    weights = np.maximum(compute_topicality(rows, fine_labels, columns), prior) ** 2
    return [
        terms._replace(scores=terms.scores * weights[columns.searchsorted(terms.columns)])
        for terms in candidates
    ]


def compute_topicality(
    rows: CsrMatrix, fine_labels: NDArray[np.int32], columns: NDArray[np.intp]
) -> Float64Array:
    """Return how unevenly each term is distributed over the fine clusters of its language, up to 1.

    This separates "the" from a topic word even if English texts form one of only two clusters.
    """
    counts, sizes = _count_documents(rows, fine_labels)
    cosines = np.minimum(cosine_similarity(counts, n_jobs=1), NAMING.same_language_cosine)
    similarities = cosines.astype(np.float64) ** NAMING.language_similarity_exponent + 1e-9
    counts = counts[:, columns]
    # A term's expected rate in a cluster is its rate in the clusters of similar language.
    weighted_sizes = np.maximum(np.einsum("ij,j->i", similarities, sizes), 1e-9)
    expected = (counts.T @ similarities).T / weighted_sizes[:, None] * sizes[:, None]
    observed = counts.toarray()
    log_ratios = np.log((observed + 1) / (expected + 1))
    divergence = (observed * log_ratios).sum(axis=0) / np.maximum(observed.sum(axis=0), 1)
    return np.asarray(
        np.clip(divergence / NAMING.full_topicality_divergence, NAMING.min_topicality, 1)
    )


def _count_documents(rows: CsrMatrix, labels: NDArray[np.int32]) -> tuple[Any, Float64Array]:
    """Return each cluster's document frequencies as a `csr_array`, and the cluster sizes."""
    counts = sum_cluster_rows(rows._replace(values=np.ones(len(rows.values), np.float32)), labels)
    return counts, np.bincount(labels).astype(np.float64)


def _select_candidates(
    counts: Any,
    sizes: Float64Array,
    cluster: int,
    frequencies: NDArray[Any],
    reliability: NDArray[Any],
) -> CandidateTerms:
    """Rank a cluster's terms by inside_rate * log(inside_rate / outside_rate), with smoothing."""
    size, entries = sizes[cluster], slice(counts.indptr[cluster], counts.indptr[cluster + 1])
    order = counts.indices[entries].argsort()
    columns = counts.indices[entries][order]
    inside_counts = counts.data[entries][order].astype(np.float64)
    if len(sizes) > 1:
        outside_rates = (frequencies[columns] - inside_counts + 0.5) / (sizes.sum() - size + 0.5)
    else:
        outside_rates = np.zeros_like(inside_counts)
    ratios = inside_counts / size / (outside_rates + NAMING.outside_rate_smoothing)
    # The lower limit keeps every score positive, so that each cluster has candidates.
    scores = (inside_counts - 0.5) / size * np.log(np.maximum(ratios, 1.001))
    best = find_top_k_indices(scores, NAMING.candidate_term_count)
    columns, inside_counts = columns[best], inside_counts[best]
    min_count = max(NAMING.min_exclusive_count, NAMING.min_exclusive_fraction * size)
    is_exclusive = (inside_counts >= min_count) & (inside_counts == frequencies[columns])
    return CandidateTerms(columns, scores[best], reliability[columns], is_exclusive)
