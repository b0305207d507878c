"""Cosine search and linkage, by exhaustive comparison."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Matches(NamedTuple):
    query: NDArray[np.int64]
    choice: NDArray[np.int64]
    score: NDArray[np.float32]


def to_dense(X: Any) -> NDArray[np.float64]:
    return np.array(X.toarray() if hasattr(X, "toarray") else X, np.float64)


def normalize_rows(X: Any) -> NDArray[np.float64]:
    rows = to_dense(X)
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def cosine_similarity(A: Any, B: Any = None) -> NDArray[np.float64]:
    queries, choices = to_dense(A), to_dense(A if B is None else B)
    norms = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(choices, axis=1))
    return np.asarray((queries @ choices.T) / np.where(norms > 0, norms, 1))


def top_k(A: Any, B: Any = None, k: int | None = 10, threshold: float = 0.0) -> Matches:
    scores = cosine_similarity(A, B).astype(np.float32)
    pairs = []
    for i, row in enumerate(scores):
        eligible = (row >= np.float32(threshold)) & ((row > 0) | (threshold < 0))
        others = [j for j in np.flatnonzero(eligible) if B is not None or j != i]
        pairs += [(i, j) for _, j in sorted((-row[j], j) for j in others)[:k]]
    query, choice = np.array(pairs, np.int64).reshape(-1, 2).T
    return Matches(query, choice, scores[query, choice])


def similar_pairs(A: Any, B: Any = None, threshold: float = 0.8) -> NDArray[np.float32]:
    scores = cosine_similarity(A, B).astype(np.float32)
    scores[scores < np.float32(threshold)] = 0
    return np.triu(scores, 1) if B is None else scores


def link_groups(scores: NDArray[np.float32], linkage: str = "complete") -> list[list[int]]:
    """Merge the most similar groups until none are linked. `scores` is 0 for an unlinked pair."""
    aggregate = {"complete": np.min, "single": np.max}[linkage]
    symmetric, groups = np.maximum(scores, scores.T), [[i] for i in range(len(scores))]
    while len(groups) > 1:
        score, a, b = max(
            (aggregate(symmetric[np.ix_(a, b)]), a, b) for a, b in combinations(groups, 2)
        )
        if score == 0:
            break
        groups = sorted([sorted(a + b), *(group for group in groups if group not in (a, b))])
    return groups
