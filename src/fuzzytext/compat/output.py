"""Conversion of counts to the matrices that scikit-learn returns."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs_fast import (
    inplace_csr_row_normalize_l1,
    inplace_csr_row_normalize_l2,
)

from fuzzytext._arrays.matrices import CsrMatrix

FLOAT_DTYPES = (np.float32, np.float64)


def get_count_dtype(dtype: Any) -> np.dtype[Any]:
    """Return the dtype that the scanner counts in for an output of `dtype`."""
    is_float = dtype is not None and np.dtype(dtype) in FLOAT_DTYPES
    return np.dtype(dtype if is_float else np.int64)


def to_sparse_matrix(rows: CsrMatrix, dtype: Any) -> Any:
    """Return `rows` in the sparse class that scikit-learn's `sparse_interface` selects."""
    uses_sparse_arrays = get_config().get("sparse_interface") == "sparray"
    sparse_class: Any = sparse.csr_array if uses_sparse_arrays else sparse.csr_matrix
    return rows.to_csr(sparse_class, dtype)


def normalize_rows(matrix: Any, norm: Any) -> Any:
    """Normalise in place without `normalize`, whose validation costs more than scanning a row."""
    if norm is None:
        return matrix
    if (
        norm not in ("l1", "l2")
        or matrix.dtype not in FLOAT_DTYPES
        or not np.isfinite(matrix.data).all()
    ):
        return normalize(matrix, norm=norm, copy=False)
    (inplace_csr_row_normalize_l1 if norm == "l1" else inplace_csr_row_normalize_l2)(matrix)
    return matrix
