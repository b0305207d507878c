"""Term weights from a matrix of counts."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import OneToOneFeatureMixin

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import check_real
from fuzzytext._runtime.context import make_context
from fuzzytext.features.smart import Scheme
from fuzzytext.features.sparse_output import SparseTransformer


class Weighting(OneToOneFeatureMixin, SparseTransformer):
    """Apply the SMART weighting of `Vectorizer` to a matrix of term counts.

    Parameters
    ----------
    scheme : str
        SMART letters for term frequency (`n l b a L d`), document frequency (`n t p s`) and
        normalisation (`n c u b`). A matrix does not hold its documents' sizes in bytes, so
        normalisation `b` needs them passed as `lengths`.
    slope : float
        The slope of the pivoted normalisations `u` and `b`, whose pivot is the training mean.
    n_jobs : int
        The thread count; -1 uses every available core.

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
    """

    state_fields = ("n_features_in_", "idf_", "_pivot_")
    optional_state_fields = ("feature_names_in_",)

    def __init__(
        self, scheme: str = "ltc", *, slope: float = 0.25, n_jobs: int | None = -1
    ) -> None:
        self.scheme = scheme
        self.slope = slope
        self.n_jobs = n_jobs

    def fit(self, X: Matrix, y: object = None, *, lengths: ArrayLike | None = None) -> Self:
        """Learn the document frequencies and the pivot."""
        self._fit_counts(X, lengths)
        return self

    def fit_transform(
        self, X: Matrix, y: object = None, *, lengths: ArrayLike | None = None
    ) -> csr_array[Any]:
        """Fit on `X` and return its weights."""
        return self._apply_weights(self._fit_counts(X, lengths), lengths)

    def transform(self, X: Matrix, *, lengths: ArrayLike | None = None) -> csr_array[Any]:
        """Return the weights, as float64 for float64 counts and as float32 otherwise."""
        self._check_fitted("idf_")
        return self._apply_weights(self._check_counts(X, lengths, reset=False), lengths)

    def _fit_counts(self, X: Matrix, lengths: ArrayLike | None) -> CsrMatrix:
        self._reset_state()
        check_real("slope", self.slope)
        counts = self._check_counts(X, lengths, reset=True)
        row_sizes = self._scheme.compute_row_sizes(counts, lengths)
        self._pivot_ = 0.0 if row_sizes is None else float(row_sizes.mean())
        self.idf_: NDArray[Any] = self._scheme.compute_idf(
            counts.count_column_entries(), counts.n_rows, np.float64
        )
        return counts

    @property
    def _scheme(self) -> Scheme:
        return Scheme.parse("scheme", self.scheme)

    def _check_counts(self, X: Matrix, lengths: ArrayLike | None, *, reset: bool) -> CsrMatrix:
        dtype = np.float64 if getattr(X, "dtype", None) == np.float64 else np.float32
        counts = self._check_rows(X, make_context(self.n_jobs), reset=reset, dtype=dtype).copy()
        min_count = counts.values.min(initial=1)
        if min_count < 0:
            row = np.searchsorted(counts.offsets, counts.values.argmin(), side="right") - 1
            raise ValueError(
                f"Negative values in data: row {row} has {min_count}; pass term counts"
            )
        if self._scheme.normalization == "b" and np.asarray(lengths).shape != (counts.n_rows,):
            raise ValueError(
                f"scheme={self.scheme!r} needs lengths: the byte sizes of {counts.n_rows} rows"
            )
        return counts.drop_zeros() if min_count == 0 else counts

    def _apply_weights(self, counts: CsrMatrix, lengths: ArrayLike | None) -> csr_array[Any]:
        dtype = counts.values.dtype
        idf = self._get_cached(dtype.name, lambda: self.idf_.astype(dtype))
        context = make_context(self.n_jobs)
        return self._scheme.apply_weights(
            counts, idf, context, lengths, self._pivot_, self.slope
        ).to_csr()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32", "float64"]
        return tags
