"""The activations of the Gaussian bases, and their gradients."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.points import Points
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.rbf.bases import RbfBases
from fuzzytext.classify.rbf.products import ProductPanel

# Below this exponent, products of activations would be denormal, which is slow.
MIN_EXPONENT = -30


def slice_points(points: Points, block: slice) -> Points:
    rows: Any = points.rows
    return Points(rows.slice_rows(block), points.squared_norms[block])


class HiddenLayer:
    """Evaluates `bases`. `n_products` is the width of the widest temporary array."""

    def __init__(self, bases: RbfBases, is_cosine: bool, context: ExecutionContext) -> None:
        self.bases, self.is_cosine = bases, is_cosine
        self.centers = ProductPanel(bases.centers, context)
        self.exponent_scales = (-1 / bases.radii**2).astype(np.float32)
        self.n_products = len(bases.radii)
        if bases.discounts is not None:
            discounted_centers = bases.discounts.multiply(bases.centers)
            self.discounts = ProductPanel(bases.discounts, context)
            self.discounted_centers = ProductPanel(2 * discounted_centers, context)
            self.center_terms = discounted_centers.multiply(bases.centers).sum(axis=1)
        if bases.axes is not None:
            self.axes, self.n_products = ProductPanel(bases.axes, context), bases.axes.shape[0]
            self.axis_bases = np.arange(self.n_products) // (self.n_products // len(bases.radii))
            self.center_terms = bases.axes.multiply(bases.centers[self.axis_bases]).sum(axis=1)

    def compute_activations(
        self, points: Points, context: ExecutionContext
    ) -> tuple[Float32Array, Float32Array]:
        """Return the activation of each basis, and each row's highest cosine with a centre."""
        rows: Any = points.rows
        cosines = self.centers.panel.compute_cosines(rows, context)
        similarities = cosines.max(axis=1)
        exponents = self._compute_squared_distances(points, cosines, context)
        with np.errstate(over="ignore"):
            exponents *= self.exponent_scales
        np.clip(exponents, MIN_EXPONENT, 0, out=exponents)
        return np.exp(exponents, out=exponents), similarities

    def _compute_squared_distances(
        self, points: Points, cosines: Float32Array, context: ExecutionContext
    ) -> Float32Array:
        """Return the discounted squared distances to the centres, overwriting `cosines`."""
        rows: Any = points.rows
        distances = cosines
        if self.is_cosine:
            distances *= -2
            distances += 2
        else:
            distances *= -2 * self.centers.norms
            distances *= np.sqrt(points.squared_norms)[:, None]
            distances += self.centers.norms**2
            distances += points.squared_norms[:, None]
        if self.bases.discounts is not None:
            distances -= self.discounts.multiply_rows(rows._replace(values=rows.values**2), context)
            distances += self.discounted_centers.multiply_rows(rows, context)
            distances -= self.center_terms
        if self.bases.axes is not None:
            projections = np.square(self.axes.multiply_rows(rows, context) - self.center_terms)
            rank = self.n_products // len(self.exponent_scales)
            for axis in range(rank):
                distances -= projections[:, axis::rank]
        return distances

    def compute_gradient(
        self, point: Points, weights: NDArray[Any], context: ExecutionContext
    ) -> Float64Array:
        """Return the gradient of the `weights`-weighted activations at each entry of one row.

        The component due to the norm of the row is omitted, because it is the same for every term.
        """
        row: Any = point.rows
        activations = self.compute_activations(point, context)[0][0]
        factors = -2 * weights * self.exponent_scales * activations
        centers = self.bases.centers[:, row.columns]
        gradient = factors @ centers
        if self.bases.discounts is not None:
            discounts = self.bases.discounts[:, row.columns]
            gradient += (factors @ discounts) * row.values - factors @ discounts.multiply(centers)
        if self.bases.axes is not None:
            projections = self.axes.multiply_rows(row, context)[0] - self.center_terms
            gradient += (factors[self.axis_bases] * projections) @ self.bases.axes[:, row.columns]
        return np.asarray(gradient, np.float64)
