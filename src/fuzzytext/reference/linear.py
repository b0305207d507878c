"""Reference implementations of the linear SVM and of `TextClassifier`'s features."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize

from fuzzytext.reference.similarity import normalize_rows, to_dense


class LinearSVM:
    """Minimizes the primal objective |w|^2 / 2 + sum(cost * max(0, 1 - y * w.x)^2) per class."""

    def __init__(
        self, C: float = 4.0, balance: float = 0.7, intercept_scaling: float = 0.2
    ) -> None:
        self.C, self.balance, self.constant = C, balance, intercept_scaling

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike = 1) -> Self:
        rows, labels = to_dense(X), np.asarray(y)
        rows = np.column_stack([rows, np.full(len(rows), self.constant)])
        self.classes_, class_sizes = np.unique(labels, return_counts=True)
        weights = np.array(
            [
                self._fit_one_vs_rest(
                    rows,
                    labels == c,
                    self.C * (class_sizes.mean() / size) ** self.balance,
                    sample_weight,
                )
                for c, size in zip(self.classes_, class_sizes, strict=True)
            ]
        )
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1] * self.constant
        return self

    def _fit_one_vs_rest(
        self,
        rows: NDArray[Any],
        is_positive: NDArray[Any],
        positive_cost: float,
        sample_weight: ArrayLike,
    ) -> NDArray[Any]:
        signs, costs = np.where(is_positive, 1, -1), np.where(is_positive, positive_cost, self.C)
        costs = costs * np.asarray(sample_weight)

        def compute_objective(w: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            hinge_losses = np.maximum(0, 1 - signs * (rows @ w))
            return w @ w / 2 + costs @ hinge_losses**2, w - 2 * (
                costs * hinge_losses * signs
            ) @ rows

        return minimize(
            compute_objective, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", tol=1e-12
        ).x


def compute_class_entropies(counts: Any, y: ArrayLike, smoothing: float) -> NDArray[np.float64]:
    """Return the normalized entropy of each term's smoothed document rates over the classes."""
    is_present, labels = to_dense(counts) > 0, np.asarray(y)
    rates = np.array([is_present[labels == c].mean(axis=0) for c in np.unique(labels)]) + smoothing
    probabilities = rates / rates.sum(axis=0)
    return np.asarray(
        -(probabilities * np.log(probabilities)).sum(axis=0) / np.log(len(probabilities))
    )


def merge_terms(counts: Any, term_types: ArrayLike) -> NDArray[np.int64]:
    """Return the first term with each term's type and column; -1 if it is unused or excluded."""
    columns, types = to_dense(counts).T, np.asarray(term_types)
    is_same = (columns[:, None] == columns).all(axis=2) & (types[:, None] == types)
    return np.asarray(np.where(columns.any(axis=1) & (types >= 0), is_same.argmax(axis=1), -1))


def mark_boundaries(text: str) -> str:
    """Return the folded words and single symbols of `text`, each between underscores."""
    spaced = "".join(
        character if unicodedata.category(character)[0] in "LMN" else f" {character} "
        for character in re.sub(r"[_\0-\x1f]", " ", unicodedata.normalize("NFKC", text.casefold()))
    )
    return "_".join(["", *spaced.split(), ""]) if spaced.split() else ""


def count_ngrams(text: str, max_length: int) -> Counter[str]:
    return Counter(
        text[start : start + length]
        for length in range(1, max_length + 1)
        for start in range(len(text) - length + 1)
    )


def match_ngrams(text: str, known_ngrams: Container[str], max_length: int) -> list[str | None]:
    """Return the longest known n-gram that ends at each character of `text`."""
    return [
        next(
            (
                text[start:end]
                for start in range(max(end - max_length, 0), end)
                if text[start:end] in known_ngrams
            ),
            None,
        )
        for end in range(1, len(text) + 1)
    ]


def compute_additive_features(
    counts: Any, factors: ArrayLike, weight: float
) -> NDArray[np.float64]:
    """Return counts times `factors`, scaled as if each occurrence were a feature of its own."""
    dense_counts = to_dense(counts)
    norms = np.sqrt(dense_counts @ np.asarray(factors) ** 2)
    return np.asarray(weight * dense_counts * factors / np.where(norms > 0, norms, 1)[:, None])


def compute_root_centroids(rows: Any, y: ArrayLike) -> NDArray[np.float64]:
    """Return the square root of each class's sum of rows, scaled to unit norm."""
    dense_rows, labels = to_dense(rows), np.asarray(y)
    sums = np.array([dense_rows[labels == c].sum(axis=0) for c in np.unique(labels)])
    return normalize_rows(np.sqrt(sums))


def compute_block_features(counts: Any, factors: ArrayLike, weight: float) -> NDArray[np.float64]:
    """Return log counts times `factors`, with each row scaled to the L2 norm `weight`."""
    dense_counts = to_dense(counts)
    return weight * normalize_rows(
        np.where(dense_counts > 0, 1 + np.log(np.maximum(dense_counts, 1)), 0) * factors
    )
