"""Term counts and SMART weights (Salton and Buckley, 1988)."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext.reference.similarity import to_dense
from fuzzytext.reference.text import extract_terms


def hash_term(term: bytes) -> int:
    """Return the 64-bit hash whose high 32 bits select a hashed feature's column."""

    def multiply_fold(a: int, b: int) -> int:
        return (a * b >> 64) ^ (a * b % 2**64)

    full_block_bytes = len(term) // 16 * 16
    padded = term.ljust(full_block_bytes + 15, b"\0") + bytes([len(term) - full_block_bytes])
    state = 0
    for start in range(0, len(padded), 16):
        head, tail = (
            int.from_bytes(padded[offset : offset + 8], "little") for offset in (start, start + 8)
        )
        rotated = (state << 23 | state >> 41) % 2**64
        state = (
            multiply_fold(head ^ 0x9E37F9B97F4A7C15, tail ^ 0xD6E8FEB86659FD93) + 5 * rotated
        ) % 2**64
    return multiply_fold(state, 0xA3B195354A39B70D)


def compute_tf(letter: str, tf: float, nonzero_counts: NDArray[np.float64]) -> float:
    def compute_log_tf(x: float) -> float:
        return 1 + log(x) if x >= 1 else x

    return {
        "n": tf,
        "l": compute_log_tf(tf),
        "b": 1,
        "a": 0.5 + 0.5 * tf / float(nonzero_counts.max()),
        "L": compute_log_tf(tf) / compute_log_tf(float(nonzero_counts.mean())),
        "d": compute_log_tf(compute_log_tf(tf)),
    }[letter]


def compute_idf(letter: str, df: int, n: int) -> float:
    return {
        "n": 1,
        "t": log(n / df) if df else 0,
        "p": max(0, log((n - df) / df)) if 0 < df < n else 0,
        "s": log((1 + n) / (1 + df)) + 1,
    }[letter]


class Weighting:
    def __init__(self, scheme: str = "ltc", slope: float = 0.25) -> None:
        self.scheme, self.slope = scheme, slope

    def _compute_row_sizes(
        self, counts: NDArray[np.float64], lengths: ArrayLike | None
    ) -> NDArray[Any]:
        return np.asarray(lengths if self.scheme[2] == "b" else np.count_nonzero(counts, axis=1))

    def fit(self, X: Any, lengths: ArrayLike | None = None) -> Self:
        counts = to_dense(X)
        frequencies = np.count_nonzero(counts, axis=0)
        self.idf_ = [compute_idf(self.scheme[1], df, len(counts)) for df in frequencies]
        self.pivot_ = self._compute_row_sizes(counts, lengths).mean()
        return self

    def transform(self, X: Any, lengths: ArrayLike | None = None) -> NDArray[np.float64]:
        counts = to_dense(X)
        weights = np.zeros(counts.shape)
        for row, row_weights, size in zip(
            counts, weights, self._compute_row_sizes(counts, lengths), strict=True
        ):
            for t in np.flatnonzero(row):
                row_weights[t] = compute_tf(self.scheme[0], row[t], row[row > 0]) * self.idf_[t]
            if self.scheme[2] == "c" and row_weights.any():
                row_weights /= np.linalg.norm(row_weights)
            elif self.scheme[2] in "ub" and row_weights.any():
                row_weights /= (1 - self.slope) * self.pivot_ + self.slope * size
        return weights

    def fit_transform(self, X: Any, lengths: ArrayLike | None = None) -> NDArray[np.float64]:
        return self.fit(X, lengths).transform(X, lengths)


class Vectorizer:
    """A vectorizer with dense output. `term_options` holds the parameters of `extract_terms`."""

    def __init__(
        self,
        analyzer: str = "word",
        *,
        weighting: str = "ltc",
        n_features: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        slope: float = 0.25,
        **term_options: Any,
    ) -> None:
        self.term_options: dict[str, Any] = term_options | {"analyzer": analyzer}
        self.n_features, self.max_features = n_features, max_features
        self.min_df, self.max_df = min_df, max_df
        self.weighting = Weighting(weighting, slope)

    def fit(self, texts: Sequence[str]) -> Self:
        documents = [extract_terms(text, **self.term_options) for text in texts]
        df = Counter(term for document in documents for term in set(document))
        occurrence_counts = Counter(term for document in documents for term in document)

        def scale_frequency(term: bytes, limit: float) -> float:
            return df[term] if isinstance(limit, int) else df[term] / len(texts)

        selected = [
            t
            for t in df
            if self.min_df <= scale_frequency(t, self.min_df)
            and scale_frequency(t, self.max_df) <= self.max_df
        ]
        self.terms_ = sorted(
            sorted(selected, key=lambda t: (-occurrence_counts[t], t))[: self.max_features]
        )
        self.weighting.fit(*self._count_terms(texts))
        return self

    def _count_terms(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], list[int]]:
        columns = {term: column for column, term in enumerate(self.terms_)}
        counts = np.zeros((len(texts), self.n_features or len(columns)))
        for row, text in zip(counts, texts, strict=True):
            for term in extract_terms(text, **self.term_options):
                if self.n_features:
                    row[(hash_term(term) >> 32) * self.n_features >> 32] += 1
                elif term in columns:
                    row[columns[term]] += 1
        return counts, [len(text.encode("utf-8", "surrogatepass")) for text in texts]

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.weighting.transform(*self._count_terms(texts))

    def fit_transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self) -> list[str]:
        if self.term_options["analyzer"] == "byte":
            return [
                t.replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace") for t in self.terms_
            ]
        return [term.decode("utf-8", "surrogatepass") for term in self.terms_]
