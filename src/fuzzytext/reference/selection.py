"""Term selection criteria, from their definitions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.special import entr

from fuzzytext.reference.similarity import cosine_similarity, to_dense

type Scores = NDArray[np.float64]


def _make_class_masks(y: Any) -> list[NDArray[np.bool_]]:
    """Return a row mask for each class. `y` has a label or a list of labels per row."""
    sets = [set(labels) if isinstance(labels, list) else {labels} for labels in y]
    return [
        np.array([label in label_set for label_set in sets]) for label in sorted(set().union(*sets))
    ]


def _divide_or_zero(numerator: Any, denominator: Any) -> Scores:
    quotients = numerator / np.where(denominator > 0, denominator, 1)
    return np.asarray(np.where(denominator > 0, quotients, 0))


def document_frequency(X: Any) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(term) for term in to_dense(X).T])


def information_gain(X: Any, y: Any) -> Scores:
    classes = _make_class_masks(y)

    def compute_entropy(rows: NDArray[np.bool_]) -> float:
        return float(sum(entr(members[rows].mean()) for members in classes)) if rows.any() else 0

    gains = [
        compute_entropy(is_present | ~is_present)
        - is_present.mean() * compute_entropy(is_present)
        - (~is_present).mean() * compute_entropy(~is_present)
        for is_present in to_dense(X).T != 0
    ]
    return np.array([gain / math.log(2) for gain in gains])


def _count_contingency(X: Any, members: NDArray[np.bool_]) -> list[Scores]:
    is_present = to_dense(X) != 0
    return [
        cell.sum(axis=0, dtype=float)
        for t in (is_present, ~is_present)
        for cell in (t[members], t[~members])
    ]


def _compute_statistic(A: Scores, B: Scores, C: Scores, D: Scores) -> Scores:
    return _divide_or_zero(
        (A + B + C + D) * (A * D - C * B) ** 2, (A + C) * (B + D) * (A + B) * (C + D)
    )


def chi_square(X: Any, y: Any, combine: str = "avg") -> Scores:
    classes = _make_class_masks(y)
    statistics = np.array(
        [_compute_statistic(*_count_contingency(X, members)) for members in classes]
    )
    priors = np.array([members.mean() for members in classes])
    return np.asarray(priors @ statistics if combine == "avg" else statistics.max(axis=0))


def chi_square_by_class(X: Any, y: Any) -> Scores:
    tables = [_count_contingency(X, members) for members in _make_class_masks(y)]
    return np.array([_compute_statistic(A, B, C, D) * (A * D > C * B) for A, B, C, D in tables])


def profile_rank(X: Any, y: Any) -> Scores:
    counts = to_dense(X)
    best = np.full(counts.shape[1], np.inf)
    for members in _make_class_masks(y):
        profile = sorted((-n, term) for term, n in enumerate(counts[members].sum(axis=0)) if n > 0)
        for rank, (_, term) in enumerate(profile, 1):
            best[term] = min(best[term], rank)
    return np.array([1 / rank for rank in best])


def term_contribution(X: Any) -> Scores:
    rows = to_dense(X)
    different = ~np.eye(len(rows), dtype=bool)
    return np.array([np.outer(term, term)[different].sum() for term in rows.T])


def related_threshold(X: Any, n_related: float = 10) -> float:
    cosines = np.triu(cosine_similarity(X).astype(np.float32), 1)
    best = np.sort(cosines[cosines > 0])[::-1][: math.ceil(len(cosines) * n_related / 2)]
    return float(best.min(initial=1))


def term_strength(X: Any, threshold: float | None = None, n_related: float = 10) -> Scores:
    threshold = related_threshold(X, n_related) if threshold is None else threshold
    cosines = cosine_similarity(X).astype(np.float32)
    np.fill_diagonal(cosines, 0)
    first, second = np.nonzero((cosines >= np.float32(threshold)) & (cosines > 0))
    terms = to_dense(X).T != 0
    shared_counts = np.array(
        [np.sum(is_present[first] & is_present[second]) for is_present in terms]
    )
    return _divide_or_zero(
        shared_counts, np.array([np.sum(is_present[first]) for is_present in terms])
    )


def entropy_rank(X: Any) -> Scores:
    def compute_entropy(rows: Scores) -> float:
        distances = pdist(rows)
        if not distances.any():
            return 0
        similarities = np.exp(math.log(0.5) / distances.mean() * distances)
        return float(np.sum(entr(similarities) + entr(1 - similarities)))

    rows = to_dense(X)
    reduced_entropies = [
        compute_entropy(np.delete(rows, term, axis=1)) for term in range(rows.shape[1])
    ]
    return np.array(np.subtract(reduced_entropies, compute_entropy(rows)))


def iterative_selection(
    X: Any,
    cluster: Callable[[Scores], Any],
    sizes: list[int],
    criterion: Callable[[Any, Any], Scores] = chi_square,
) -> list[int]:
    """Return the columns that remain after clustering and keeping each of `sizes` in turn."""
    columns = list(range(X.shape[1]))
    for size in sizes:
        rows = to_dense(X)[:, columns]
        scores, frequencies = criterion(rows, cluster(rows)), document_frequency(rows)
        best = sorted(zip(-scores, -frequencies, columns, strict=True))[:size]
        columns = sorted(column for *_, column in best)
    return columns
