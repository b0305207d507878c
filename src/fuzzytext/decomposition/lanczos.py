"""The largest eigenpairs of a positive semi-definite operator, by block Lanczos."""

from collections.abc import Callable

import numpy as np

from fuzzytext._arrays.linalg import compute_eigenpairs
from fuzzytext._arrays.points import Panel, multiply
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.decomposition.spectrum import Spectrum

# A sparse product with this many columns costs little more than one with a single vector.
BLOCK_WIDTH = 16
MAX_ORTHOGONALIZATION_PASSES = 6


class KrylovBasis:
    """Orthonormal columns of length `size`, in blocks. The first block is random."""

    def __init__(self, size: int, rng: np.random.Generator, context: ExecutionContext) -> None:
        self.size, self._rng, self._context = size, rng, context
        self.blocks: list[Panel] = []
        first_block = self._make_random_block()
        _, gram = self.orthogonalize_block(first_block)
        self.append_block(first_block, gram, 0)

    @property
    def width(self) -> int:
        return BLOCK_WIDTH * len(self.blocks)

    def combine_columns(self, coefficients: Float64Array) -> Panel:
        """Return the basis times `coefficients`."""
        product = Panel.zeros(self.size, coefficients.shape[1])
        _core.add_combination(self.blocks, Panel.from_array(coefficients), product, self._context)
        return product

    def orthogonalize_block(
        self, block: Panel, start: int = 0
    ) -> tuple[Float32Array, Float64Array]:
        """Subtract from `block`, in place, its projection on `blocks[start:]`.

        Returns the coefficients of the projection and the Gram matrix of the remainder.
        """
        blocks = self.blocks[start:]
        coefficients = Panel.empty(BLOCK_WIDTH * len(blocks), BLOCK_WIDTH)
        gram = Panel.empty(BLOCK_WIDTH, BLOCK_WIDTH)
        _core.orthogonalize_block(blocks, block, coefficients, gram, self._context)
        return coefficients.padded, gram.padded.astype(np.float64)

    def append_block(self, block: Panel, gram: Float64Array, error_scale: float) -> None:
        """Orthonormalize and append a `block` that `orthogonalize_block` has processed.

        `error_scale` is the block's largest squared column norm before orthogonalization, which
        determines its rounding error. Directions below that error are replaced with random ones.
        """
        for _ in range(MAX_ORTHOGONALIZATION_PASSES):
            squared_norms, axes = compute_eigenpairs(gram)
            is_negligible = squared_norms <= max(
                error_scale * 1e-12, squared_norms[0] * 1e-6, 1e-30
            )
            whitening = axes / np.sqrt(np.where(is_negligible, np.inf, squared_norms))
            block = multiply(block, Panel.from_array(whitening), self._context)
            if is_negligible.any():
                block.padded[:, is_negligible] = self._make_random_block().padded[:, is_negligible]
            elif squared_norms[-1] > error_scale / 30:
                break
            # Normalizing a short column amplifies its rounding error, so orthogonalize again.
            error_scale = float(np.einsum("ij,ij->j", block.padded, block.padded).max())
            _, gram = self.orthogonalize_block(block)
        self.blocks.append(block)

    def _make_random_block(self) -> Panel:
        values = self._rng.random((self.size, BLOCK_WIDTH), np.float32)
        return Panel.from_array(values - np.float32(0.5))


def find_largest_eigenpairs(
    apply_operator: Callable[[Panel], Panel],
    size: int,
    count: int,
    tol: float,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> tuple[Float64Array, Panel]:
    """Return the `count` largest eigenvalues, descending, and their eigenvectors as columns.

    Iteration stops when every residual is below `tol` times its eigenvalue. `size`, the dimension
    of the operator, must be well above `count`.
    """
    basis, next_check_width = KrylovBasis(size, rng, context), 2 * count + 2 * BLOCK_WIDTH
    coefficient_blocks: list[Float32Array] = []
    while True:
        image, width = apply_operator(basis.blocks[-1]), basis.width
        # Nearly all of the image lies in the span of the last two blocks. Subtracting that first
        # leaves so little cancellation that one pass over the whole basis is enough.
        recent_coefficients, partial_gram = basis.orthogonalize_block(image, start=-2)
        coefficients, gram = basis.orthogonalize_block(image)
        coefficients[-2 * BLOCK_WIDTH :] += recent_coefficients
        coefficient_blocks.append(coefficients)
        is_full = width + BLOCK_WIDTH > size
        if width >= next_check_width or is_full:
            spectrum = Spectrum(_assemble_projection(coefficient_blocks), count, tol)
            # The smallest eigenpairs nearly always converge last, so test them first.
            values, vectors = spectrum.compute_eigenpairs(BLOCK_WIDTH // 2)
            ratio = _compute_residual_ratio(values, vectors, gram, tol, spectrum.max_eigenvalue)
            if ratio <= 1 or is_full:
                values, vectors = spectrum.compute_eigenpairs()
                ratio = _compute_residual_ratio(values, vectors, gram, tol, spectrum.max_eigenvalue)
                if ratio <= 1 or is_full:
                    return values, basis.combine_columns(vectors)
            next_check_width = _estimate_converged_width(width, size, ratio)
        context.report_progress(width, max(width, 4 * count) + 4 * BLOCK_WIDTH)
        basis.append_block(image, gram, float(partial_gram.diagonal().max()))


def _assemble_projection(coefficient_blocks: list[Float32Array]) -> Float64Array:
    """Return the operator projected on the basis. Only the lower triangle is complete."""
    width = BLOCK_WIDTH * len(coefficient_blocks)
    projection = np.zeros((width, width), order="F")
    for coefficients in coefficient_blocks:
        end = len(coefficients)
        projection[end - BLOCK_WIDTH : end, :end] = coefficients.T
    return projection


def _compute_residual_ratio(
    values: Float64Array,
    vectors: Float64Array,
    gram: Float64Array,
    tol: float,
    max_eigenvalue: float,
) -> float:
    """Return the largest ratio of a residual to its limit. `gram` belongs to the next block."""
    last_rows = vectors[-BLOCK_WIDTH:]
    residuals = np.sqrt(np.abs(np.einsum("ij,ik,kj->j", last_rows, gram, last_rows)))
    return float(np.max(residuals / np.maximum(tol * values + 1e-7 * max_eigenvalue, 1e-200)))


def _estimate_converged_width(width: int, size: int, residual_ratio: float) -> int:
    """Return the basis width at which to test convergence next."""
    # On text, a basis that is a quarter wider reduces the residuals about tenfold.
    extra_fraction = min(0.27 * np.log10(residual_ratio), 0.5)
    # For a small operator, a test costs as much as several iterations, so wait one block longer.
    return width + int(extra_fraction * width) + BLOCK_WIDTH * (size < 10 * width)
