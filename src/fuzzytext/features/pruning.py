"""Vocabulary pruning by `min_df`, `max_df` and `max_features`."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.parameters import check_integer, check_real


class EmptyVocabularyError(ValueError):
    """Tokenization or pruning left no terms."""


class Pruning(NamedTuple):
    min_df: float
    max_df: float
    max_features: int | None

    def check_limits(self) -> None:
        for name, value in (("min_df", self.min_df), ("max_df", self.max_df)):
            if isinstance(value, Integral):
                check_integer(f"{name}, as a number of documents,", value, int(name == "max_df"))
            else:
                check_real(f"{name}, as a fraction of the documents,", value)
        if self.max_features is not None:
            check_integer("max_features", self.max_features, 1)

    @property
    def limits_frequency(self) -> bool:
        keeps_rare_terms = self.min_df <= (1 if isinstance(self.min_df, Integral) else 0)
        return not keeps_rare_terms or isinstance(self.max_df, Integral) or self.max_df < 1

    def is_within_limits(
        self, frequencies: NDArray[np.int64], n_documents: int
    ) -> NDArray[np.bool_]:
        """Return a mask of the document `frequencies` that satisfy `min_df` and `max_df`."""

        def scale_frequencies(limit: float) -> NDArray[Any]:
            return frequencies if isinstance(limit, Integral) else frequencies / n_documents

        return (scale_frequencies(self.min_df) >= self.min_df) & (
            scale_frequencies(self.max_df) <= self.max_df
        )

    def select_terms(
        self, frequencies: NDArray[np.int64], occurrence_counts: NDArray[np.int64], n_documents: int
    ) -> NDArray[np.int64] | None:
        """Return the sorted indices of the terms to keep, or None to keep all."""
        if len(frequencies) == 0:
            raise EmptyVocabularyError(
                f"empty vocabulary: tokenizing left no terms in {n_documents} documents; they "
                "contain only punctuation, stop_words, or words too short for min_word_length "
                "and ngram_range"
            )
        if not self.limits_frequency and self.max_features is None:
            return None
        selected = np.flatnonzero(self.is_within_limits(frequencies, n_documents))
        if len(selected) == 0:
            raise EmptyVocabularyError(
                f"empty vocabulary: min_df={self.min_df} and max_df={self.max_df} prune all "
                f"{len(frequencies)} terms of {n_documents} documents; lower min_df or "
                "raise max_df"
            )
        if self.max_features is not None and len(selected) > self.max_features:
            if len(occurrence_counts) != len(frequencies):
                raise ValueError(
                    f"max_features={self.max_features} was set after partial_fit began; fit again"
                )
            # Terms are sorted, so the stable sort breaks ties by term.
            selected = np.sort(
                selected[
                    np.argsort(-occurrence_counts[selected], kind="stable")[: self.max_features]
                ]
            )
        return selected if len(selected) < len(frequencies) else None
