"""`HashingVectorizer`."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer as SklearnHashingVectorizer

from fuzzytext._arrays.matrices import INT32_MAX, CsrMatrix, stack_rows
from fuzzytext._arrays.texts import Texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.compat.output import get_count_dtype, normalize_rows, to_sparse_matrix
from fuzzytext.compat.scanning import ScanPlan, has_overrides, make_scan_plan

# With narrower or unsigned dtypes, the scanner does not reproduce scikit-learn's overflow.
SUPPORTED_DTYPES = (np.float64, np.float32, np.int64, np.int32)


class HashingVectorizer(SklearnHashingVectorizer, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """`sklearn.feature_extraction.text.HashingVectorizer`, with identical parameters and results.

    It uses every available core; `threadpoolctl` and `OMP_NUM_THREADS` set a limit.
    """

    def transform(self, X: Any) -> Any:
        """Return one row for each document, with scikit-learn's columns and signs."""
        scan_plan = None if isinstance(X, str) else self._make_scan_plan()
        if scan_plan is None:
            return super().transform(X)
        rows = stack_rows(
            [self._count_batch(scan_plan, batch) for batch in scan_plan.iter_batches(X)]
        )
        if rows.n_rows == 0:
            return super().transform(())
        matrix = to_sparse_matrix(rows, self.dtype)
        if self.binary:
            matrix.data.fill(1)
        return normalize_rows(matrix, self.norm)

    def _make_scan_plan(self) -> ScanPlan | None:
        is_supported = (
            isinstance(self.n_features, Integral)
            and 1 <= int(self.n_features) <= INT32_MAX
            and self.dtype is not None
            and np.dtype(self.dtype) in SUPPORTED_DTYPES
            and not has_overrides(self, SklearnHashingVectorizer, ["_get_hasher"])
        )
        return (
            make_scan_plan(self, SklearnHashingVectorizer, is_hashed=True) if is_supported else None
        )

    def _count_batch(self, scan_plan: ScanPlan, texts: Texts) -> CsrMatrix:
        n_columns, dtype = int(self.n_features), get_count_dtype(self.dtype)
        try:
            counts = _core.count_hashed_terms(
                scan_plan.analyzer,
                n_columns,
                bool(self.alternate_sign),
                texts,
                dtype,
                make_context(-1),
            )
        except _core.LoneSurrogateError:
            # Fall back to scikit-learn, which fails only if a term contains the surrogate.
            pass
        else:
            return CsrMatrix(*counts, n_columns)
        matrix = self._get_hasher().transform(map(scan_plan.analyze_text, texts))
        return CsrMatrix(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, n_columns)
