"""Input scaling for ART hyperboxes, and the conversion of boxes to rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import Float64Array


def compute_column_ranges(rows: CsrMatrix) -> Float64Array:
    """Return the column minima and maxima, as an array of shape (2, n_columns)."""
    ranges = np.zeros((2, rows.n_columns))
    ranges[:, rows.count_column_entries() == rows.n_rows] = [[np.inf], [-np.inf]]
    values = rows.values.astype(np.float64, copy=False)
    np.minimum.at(ranges[0], rows.columns, values)
    np.maximum.at(ranges[1], rows.columns, values)
    return ranges


def fit_scaling_ranges(rows: CsrMatrix) -> Float64Array | None:
    """Return the column ranges, or None if all values are in [0, 1] up to rounding error."""
    is_scaled = rows.values.min(initial=0) >= 0 and rows.values.max(initial=0) <= 1 + 1e-6
    return None if is_scaled else compute_column_ranges(rows)


def _get_origins_and_lengths(
    ranges: Float64Array, columns: NDArray[Any]
) -> tuple[Float64Array, Float64Array]:
    """Return the origin and the range length of each of `columns`.

    The origin is the point of the range nearest to 0, so zeros stay zero. The result differs from
    min-max scaling only by a shift, which changes no distance.
    """
    minima, maxima = ranges[0].take(columns), ranges[1].take(columns)
    return np.clip(0, minima, maxima), maxima - minima


def scale_rows(rows: CsrMatrix, ranges: Float64Array | None) -> CsrMatrix:
    """Clip the values to `ranges`, and scale each range to length 1."""
    if ranges is None:
        return rows._replace(values=rows.values.clip(0, 1).astype(np.float32, copy=False))
    origins, lengths = _get_origins_and_lengths(ranges, rows.columns)
    values = rows.values.clip(ranges[0].take(rows.columns), ranges[1].take(rows.columns)) - origins
    return rows._replace(values=(values / np.where(lengths > 0, lengths, 1)).astype(np.float32))


def _unscale_values(
    values: NDArray[Any], columns: NDArray[Any], ranges: Float64Array | None
) -> Float64Array:
    if ranges is None:
        return values.astype(np.float64)
    origins, lengths = _get_origins_and_lengths(ranges, columns)
    restored: Float64Array = origins + lengths * values
    return restored


class Condition(NamedTuple):
    """`lower <= feature <= upper`, in the data's own units."""

    feature: str | int
    lower: float
    upper: float

    def __str__(self) -> str:
        name = self.feature if isinstance(self.feature, str) else f"x[{self.feature}]"
        return f"{self.lower:.3g} <= {name} <= {self.upper:.3g}"


class Rule(NamedTuple):
    """A category as a rule: rows that meet `conditions`, or are nearest to them, get `label`.

    `support` is the number of training rows assigned to the category.
    """

    label: Any
    support: int
    conditions: list[Condition]

    def __str__(self) -> str:
        premise = " and ".join(map(str, self.conditions)) or "nothing is present"
        return f"if {premise} then {self.label} (support {self.support})"


def extract_conditions(
    lower: CsrMatrix,
    upper: CsrMatrix,
    ranges: Float64Array | None,
    feature_names: Sequence[Any] | None,
    k: int | None,
) -> list[Condition]:
    """Return the top `k` intervals of one box, by distance from 0 and then by largest bound."""
    gaps = lower.values.clip(min=0) - upper.values.clip(max=0)
    order = np.lexsort((-np.maximum(upper.values, -lower.values), -gaps))[:k]
    columns = lower.columns[order]
    bounds = (
        _unscale_values(corner.values[order], columns, ranges).tolist() for corner in (lower, upper)
    )
    features = [
        column if feature_names is None else str(feature_names[column])
        for column in columns.tolist()
    ]
    return list(map(Condition, features, *bounds, strict=True))
