"""Class scores from embeddings: a linear discriminant, and each class's nearest examples."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, multiply, multiply_transposed
from fuzzytext._arrays.types import Float32Array
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import EMBEDDING


@register_record
class EmbeddingWeights(NamedTuple):
    coefficients: Float32Array  # of shape (n_dimensions, n_classes)
    intercepts: Float32Array
    examples: NDArray[np.float16]  # centered unit embeddings, sorted by class
    example_offsets: NDArray[np.int64]  # the bounds of each class's `examples`

    @classmethod
    def fit(
        cls,
        vectors: Float32Array,
        data: TrainingSet,
        row_indices: NDArray[np.int64],
        context: ExecutionContext,
    ) -> Self:
        """Fit to `row_indices` of `vectors`, which has a centered unit row per text of `data`."""
        rows, classes = data.flatten_labels(row_indices[vectors.any(axis=1)[row_indices]])
        order = np.argsort(classes, kind="stable")
        rows, classes = rows[order], classes[order]
        offsets = classes.searchsorted(np.arange(data.labels.n_columns + 1))
        weights = np.ones(len(rows), np.float32) if data.weights is None else data.weights[rows]
        fractions = (weights / np.bincount(classes, weights)[classes]).astype(np.float32)
        averaging = CsrMatrix(offsets, rows.astype(np.int32), fractions, len(vectors))
        means = multiply(averaging, Panel.from_array(vectors), context).values
        residuals = (vectors[rows] - means[classes]) * np.sqrt(weights)[:, None]
        class_count = int(np.count_nonzero(np.diff(offsets)))
        covariance = _estimate_covariance(residuals, class_count, context)
        with limit_blas_threads():
            coefficients = np.linalg.solve(covariance, means.T).astype(np.float32)
        intercepts = -0.5 * np.einsum("cd,dc->c", means, coefficients)

        max_size = max(EMBEDDING.max_example_count // len(means), EMBEDDING.neighbor_count)
        samples = [
            rows[start : stop : 1 + (stop - start - 1) // max_size or 1]
            for start, stop in pairwise(offsets)
        ]
        examples = vectors[np.concatenate(samples)].astype(np.float16)
        return cls(coefficients, intercepts, examples, np.cumsum([0, *map(len, samples)]))


def _estimate_covariance(
    residuals: Float32Array, class_count: int, context: ExecutionContext
) -> NDArray[np.float64]:
    """Return the within-class covariance, shrunk towards a multiple of the identity."""
    panel, dimension = Panel.from_array(residuals), residuals.shape[1]
    scatter = multiply_transposed(panel, panel, context).values.astype(np.float64)
    degrees = len(residuals) - class_count
    total_variance = (np.trace(scatter) + EMBEDDING.prior_variance * EMBEDDING.prior_row_count) / (
        degrees + EMBEDDING.prior_row_count
    )
    shrinkage_rows = EMBEDDING.shrinkage_rows_per_dimension * dimension
    scatter[np.diag_indices(dimension)] += shrinkage_rows * total_variance / dimension
    return np.asarray(scatter / (degrees + shrinkage_rows))


class EmbeddingScores(NamedTuple):
    """Both have a row per text and a column per class, and are 0 for a zero embedding."""

    discriminants: Float32Array  # log likelihoods, minus their mean over the classes
    neighbor_cosines: Float32Array  # the mean cosine of the class's nearest examples


class EmbeddingClassifier:
    def __init__(self, weights: EmbeddingWeights) -> None:
        self._weights = weights
        self._coefficients = Panel.from_array(weights.coefficients)
        self._examples = Panel.from_array(weights.examples.T)

    def compute_scores(self, vectors: Float32Array, context: ExecutionContext) -> EmbeddingScores:
        discriminants = multiply(Panel.from_array(vectors), self._coefficients, context).values
        discriminants = (discriminants + self._weights.intercepts) * vectors.any(axis=1)[:, None]
        discriminants -= discriminants.mean(axis=1, keepdims=True)
        neighbor_cosines = np.zeros_like(discriminants)
        for block in iter_row_blocks(len(vectors), self._examples.width):
            cosines = multiply(Panel.from_array(vectors[block]), self._examples, context).values
            for index, (start, stop) in enumerate(pairwise(self._weights.example_offsets)):
                if stop > start:
                    nearest = np.sort(cosines[:, start:stop])[:, -EMBEDDING.neighbor_count :]
                    neighbor_cosines[block, index] = nearest.mean(axis=1)
        return EmbeddingScores(discriminants, neighbor_cosines)
