"""Latent semantic indexing (Deerwester et al., 1990)."""

import warnings
from typing import Self

import numpy as np

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import Matrix
from fuzzytext._arrays.parameters import (
    check_flag,
    check_integer,
    check_real,
    make_random_generator,
)
from fuzzytext._arrays.points import Panel, Points, make_scaled_points, multiply, pad_width
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import make_context, open_context
from fuzzytext._runtime.memory import check_output_memory
from fuzzytext.decomposition.base import Decomposition, check_factor_memory
from fuzzytext.decomposition.svd import MatrixOperator, compute_truncated_svd


class LSI(Decomposition):
    """Latent semantic indexing (LSA, truncated SVD). Sparse input is never densified.

    Parameters
    ----------
    n_components : int
        If the rank of the matrix is lower, `fit` warns and keeps fewer components.
    center : bool
        Subtract the mean row implicitly, which gives principal component analysis (PCA).
    tol : float
        The maximum residual, as a fraction of its squared singular value. The relative errors of
        the singular values are below `tol / 2`; on news text, at the default, below `tol / 100`.
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
        In each component, the entry of largest magnitude is positive.
    singular_values_, explained_variance_ratio_ : ndarray of shape (n_components_,)
        The ratio is relative to the total sum of squares, taken about the mean only if `center`.
    n_components_ : int
    mean_ : ndarray of shape (n_features,)
        Zeros unless `center`.
    """

    state_fields = ("singular_values_", "explained_variance_ratio_", "mean_", "_scaler_")

    def __init__(
        self,
        n_components: int = 100,
        *,
        center: bool = False,
        tol: float = 2e-3,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Compute the components of `X`."""
        self._fit_components(X, projects_rows=False)
        return self

    def fit_transform(self, X: Matrix, y: object = None) -> Float32Array:
        """Compute the components of `X`, and return its coordinates."""
        return self._project_points(self._fit_components(X, projects_rows=True))

    def transform(self, X: Matrix) -> Float32Array:
        """Return each row's coordinates, with shape (n_samples, n_components_)."""
        self._check_fitted("components_")
        X = self._check_matrix(X, reset=False)
        return self._project_points(make_scaled_points(X, make_context(self.n_jobs), self._scaler_))

    def inverse_transform(self, X: Matrix) -> Float64Array:
        """Reconstruct dense rows from the coordinates `X`."""
        rows: Float64Array = self._reconstruct_rows(X) + self.mean_
        return rows

    def _fit_components(self, X: Matrix, *, projects_rows: bool) -> Points:
        """Fit the model, and return the validated `X` for `fit_transform` to reuse."""
        self._reset_state()
        n_components = check_integer("n_components", self.n_components, 1)
        center = check_flag("center", self.center)
        tol, rng = check_real("tol", self.tol), make_random_generator(self.random_state)
        with open_context(self.n_jobs, self.progress, "Factoring") as context:
            points = make_scaled_points(self._check_matrix(X, reset=True), context, center=center)
            column_map = ColumnMap.from_model_input(points.rows)
            rows = column_map.compact_points(points).rows
            # The components include the unused columns. The coordinates are copied once.
            shape = points.n_rows, points.rows.n_columns
            max_rank = min(n_components, rows.n_rows, rows.n_columns)
            value_count = shape[1] + (2 * shape[0] if projects_rows else 0)
            check_factor_memory(4 * pad_width(max_rank) * value_count, n_components, shape)
            operator = MatrixOperator(rows, context, center=center)
            singular_values, vectors = compute_truncated_svd(
                operator, n_components, tol, rng, context
            )
        if len(singular_values) < n_components:
            warnings.warn(
                f"n_components={n_components} is above the matrix's rank; "
                f"giving {len(singular_values)}",
                stacklevel=3,
            )
        _normalize_signs(vectors)
        mean = np.zeros(points.rows.n_columns)
        if operator.mean is not None:
            mean[slice(None) if column_map.columns is None else column_map.columns] = operator.mean
        self._store_components(points, singular_values, column_map.expand_columns(vectors), mean)
        return points

    def _store_components(
        self, points: Points, singular_values: Float64Array, vectors: Panel, mean: Float64Array
    ) -> None:
        sum_of_squares = (
            points.squared_norms.sum(dtype=np.float64) - points.n_rows * np.square(mean).sum()
        )
        self._scaler_ = points.scaler
        self.mean_ = points.scaler.inverse_transform(mean)
        self.singular_values_ = singular_values / points.scaler.scale
        self.explained_variance_ratio_ = singular_values**2 / max(sum_of_squares, 1e-30)
        self.components_ = self._get_cached("panel", lambda: vectors).values.T

    def _project_points(self, points: Points) -> Float32Array:
        context, components = make_context(self.n_jobs), self._get_component_panel()
        check_output_memory(points.n_rows, components.width, 8, "components")

        def project_mean() -> Float32Array:
            mean = Panel.from_array(points.scaler.transform(self.mean_)[None])
            return multiply(mean, components, context).values

        coordinates = multiply(points.rows, components, context).values
        if self.center:
            # Only dense rows have an origin in their scaler, so each layout needs its own mean.
            coordinates -= self._get_cached(f"mean {points.scaler.origin is None}", project_mean)
        return points.scaler.unscale_lengths(coordinates)


def _normalize_signs(vectors: Panel) -> None:
    """Negate, in place, each column whose entry of largest magnitude is negative."""
    is_negative = -vectors.padded.min(axis=0) > vectors.padded.max(axis=0)
    np.multiply(vectors.padded, np.where(is_negative, -1, 1).astype(np.float32), out=vectors.padded)
