"""Input transformation: normalization for cosine, or centring and scaling for float32."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.points import Points, Scaler, make_scaled_points, make_unit_points
from fuzzytext._arrays.types import Float64Array
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext


@register_record
class RbfScaler(NamedTuple):
    """Normalizes rows if `is_cosine`, and otherwise maps them to (row - origin) * scale."""

    is_cosine: bool
    centered_columns: NDArray[np.int64]
    origin: Float64Array  # one value for each of `centered_columns`
    scale: float

    @classmethod
    def from_rows(cls, rows: CsrMatrix, metric: str, context: ExecutionContext) -> RbfScaler:
        if metric == "cosine" or (metric == "auto" and _is_text_like(rows)):
            return cls(True, np.zeros(0, np.int64), np.zeros(0), 1.0)
        # Centre only the columns that most rows store, so that sparse rows stay sparse.
        centered_columns = np.flatnonzero(2 * rows.count_column_entries() > rows.n_rows)
        mean_terms = np.divide(rows.values, rows.n_rows, dtype=np.float64)
        means = np.bincount(rows.columns, mean_terms, rows.n_columns)
        scaler = cls(False, centered_columns, means[centered_columns].astype(np.float64), 1.0)
        points = make_scaled_points(scaler._center_rows(rows), context)
        return scaler._replace(scale=points.scaler.scale)

    def transform_rows(self, rows: CsrMatrix, context: ExecutionContext) -> Points:
        if self.is_cosine:
            is_float32 = rows.values.dtype == np.float32
            return make_unit_points(
                rows if is_float32 else as_csr_matrix(rows.to_csr(), context), context
            )
        return make_scaled_points(self._center_rows(rows), context, Scaler(None, self.scale))

    def inverse_transform(self, transformed: sparse.csr_array[Any]) -> Any:
        return transformed.astype(np.float64) / self.scale + self._tile_origin(*transformed.shape)

    def _center_rows(self, rows: CsrMatrix) -> Any:
        return rows.to_csr() - self._tile_origin(rows.n_rows, rows.n_columns)

    def _tile_origin(self, n_rows: int, n_columns: int) -> sparse.csr_array[Any]:
        offsets = np.arange(n_rows + 1) * len(self.centered_columns)
        columns = np.tile(self.centered_columns, n_rows).astype(np.int32)
        origins = CsrMatrix(offsets, columns, np.tile(self.origin, n_rows), n_columns).to_csr()
        origins.check_format(full_check=True)
        return origins


def _is_text_like(rows: CsrMatrix) -> bool:
    """Return whether `rows` are high-dimensional and mostly zeros, or already normalized."""
    if rows.n_columns > 64 and 2 * np.count_nonzero(rows.values) < rows.n_rows * rows.n_columns:
        return True
    with np.errstate(over="ignore"):
        squared_norms = rows._replace(values=rows.values**2).to_csr().sum(axis=1)
    return bool(np.all((np.abs(squared_norms - 1) < 1e-3) | (squared_norms == 0)))
