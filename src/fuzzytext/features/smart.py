"""SMART weighting schemes (Salton and Buckley, 1988)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import FloatArray
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext

# The valid letters for term frequency, document frequency and normalisation.
VALID_LETTERS = ("nlbaLd", "ntps", "ncub")


class Scheme(NamedTuple):
    term_frequency: str
    document_frequency: str
    normalization: str

    @classmethod
    def parse(cls, name: str, letters: object) -> Scheme:
        if not (
            isinstance(letters, str)
            and len(letters) == 3
            and all(letter in valid for letter, valid in zip(letters, VALID_LETTERS, strict=True))
        ):
            raise ValueError(
                f"{name} must be three SMART letters such as 'ltc', one from each of "
                f"{', '.join(map(repr, VALID_LETTERS))}; got {letters!r}"
            )
        return cls(*letters)

    @property
    def needs_fit(self) -> bool:
        return self.document_frequency != "n" or self.normalization in "ub"

    def compute_idf(
        self, frequencies: NDArray[np.int64], n_documents: int, dtype: DTypeLike
    ) -> FloatArray:
        """Return each term's idf. Under `t` and `p`, a term with frequency 0 gets 0."""
        # There are few distinct frequencies, so compute the idf once for each, starting at 0.
        if (max_frequency := frequencies.max(initial=0)) <= max(len(frequencies), 1 << 20):
            df = np.arange(max_frequency + 1, dtype=np.float64)
        else:
            df = np.union1d(frequencies, [0]).astype(np.float64)
            frequencies = df.searchsorted(frequencies)
        idf_by_frequency = np.ones(len(df))
        if self.document_frequency == "s":
            idf_by_frequency += np.log((1 + n_documents) / (1 + df))
        elif self.document_frequency != "n":
            subtracted_df = df[1:] * (self.document_frequency == "p")
            idf_by_frequency = np.r_[
                0, np.log(np.maximum((n_documents - subtracted_df) / df[1:], 1))
            ]
        return np.asarray(idf_by_frequency.astype(dtype)[frequencies])

    def compute_row_sizes(self, counts: CsrMatrix, byte_lengths: Any) -> NDArray[np.float64] | None:
        """Return each row's size for pivoted normalisation: its distinct terms or its bytes."""
        if self.normalization not in "ub":
            return None
        return np.array(
            np.diff(counts.offsets) if self.normalization == "u" else byte_lengths, np.float64
        )

    def apply_weights(
        self,
        counts: CsrMatrix,
        idf: FloatArray | None,
        context: ExecutionContext,
        byte_lengths: Any,
        pivot: float,
        slope: float,
    ) -> CsrMatrix:
        """Overwrite positive counts with their weights, and drop the weights that are zero."""
        divisors = self.compute_row_sizes(counts, byte_lengths)
        if divisors is not None:
            divisors = (1 - slope) * pivot + slope * divisors
        if self == ("n", "n", "n") and idf is None:
            return counts
        offsets, columns, values, _ = counts
        unit_length = self.normalization == "c"
        if _core.apply_weights(
            offsets, columns, values, self.term_frequency, idf, unit_length, divisors, context
        ):
            return counts.drop_zeros()
        return counts
