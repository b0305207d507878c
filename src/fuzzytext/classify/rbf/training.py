"""Training of the output layer on given clusters, and tuning of the multilabel thresholds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.points import Points
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.progress import ProgressCallback
from fuzzytext.classify.rbf.bases import BasisParameters, RbfBases
from fuzzytext.classify.rbf.clusters import Cluster, find_leaves, group_by_rarest_class
from fuzzytext.classify.rbf.hidden_layer import HiddenLayer, slice_points
from fuzzytext.classify.rbf.ridge import (
    Moments,
    accumulate_moments,
    choose_global_ridge,
    optimize_local_ridges,
    select_bases_forward,
    solve_ridge,
)
from fuzzytext.classify.rbf.thresholds import OutputHistogram

# The Gram matrix is computed in float64 if that takes fewer multiplications than this.
MAX_FLOAT64_OPERATIONS = 1 << 33
# A fraction of the mean eigenvalue. A smaller ridge allows huge weights on the differences between
# near-duplicate rows, which do not generalize.
MIN_COSINE_RIDGE = 2e-3
# Threshold tuning stops after FOLD_COUNT folds, or once TUNING_ROW_COUNT rows have been held out.
FOLD_COUNT = 4
TUNING_ROW_COUNT = 10_000


class TrainedNetwork(NamedTuple):
    bases: RbfBases
    ridges: Float64Array
    weights: Float64Array
    intercept: Float64Array


class Trainer(NamedTuple):
    basis_parameters: BasisParameters
    ridge: float | str
    selects_bases: bool  # the clusters are tree nodes, to be reduced by forward selection
    context: ExecutionContext
    report_progress: ProgressCallback | None

    def train_network(
        self, points: Points, targets: Any, clusters: list[Cluster]
    ) -> TrainedNetwork:
        bases = self.basis_parameters.build_bases(points, clusters, self.context)
        moments = self._compute_moments(bases, points, targets)
        ridge = self._choose_ridge(moments, clusters)
        if self.selects_bases:
            indices = select_bases_forward(moments, ridge)
            bases, moments = bases.select_bases(indices), moments.select_bases(indices)
        ridges = np.full(len(bases.radii), ridge)
        if self.ridge == "local":
            ridges = optimize_local_ridges(moments, ridge)
            indices = np.flatnonzero(np.isfinite(ridges))
            bases, moments = bases.select_bases(indices), moments.select_bases(indices)
            ridges = ridges[indices]
        weights = solve_ridge(moments, ridges)
        return TrainedNetwork(bases, ridges, weights, moments.priors - moments.means @ weights)

    def tune_thresholds(
        self, points: Points, targets: Any, clusters: list[Cluster], rng: np.random.Generator
    ) -> Float64Array:
        """Return a threshold per class, from cross-validated outputs."""
        n_rows, n_classes = targets.shape
        histogram = OutputHistogram(n_classes)
        folds = np.empty(n_rows, np.intp)
        order = [rng.permutation(group) for group in group_by_rarest_class(targets, n_rows)]
        folds[np.concatenate(order)] = np.arange(n_rows) % FOLD_COUNT
        for fold in range(min(FOLD_COUNT, n_rows - 1, -(-TUNING_ROW_COUNT * FOLD_COUNT // n_rows))):
            is_train = folds != fold
            train_indices, test_indices = np.flatnonzero(is_train), np.flatnonzero(~is_train)
            # Held-out rows must also leave their clusters, or the centres would leak their labels.
            network = self.train_network(
                points.take(train_indices, self.context),
                targets[train_indices],
                _restrict_clusters(clusters, is_train),
            )
            layer = HiddenLayer(network.bases, self.basis_parameters.is_cosine, self.context)
            for block in iter_row_blocks(len(test_indices), max(layer.n_products, n_classes)):
                test_points = points.take(test_indices[block], self.context)
                activations = layer.compute_activations(test_points, self.context)[0]
                outputs = activations @ network.weights + network.intercept
                histogram.add_outputs(outputs, targets[test_indices[block]])
        return histogram.choose_thresholds()

    def _compute_moments(self, bases: RbfBases, points: Points, targets: Any) -> Moments:
        layer = HiddenLayer(bases, self.basis_parameters.is_cosine, self.context)

        def iter_blocks() -> Iterator[tuple[Float32Array, Any]]:
            for block in iter_row_blocks(points.n_rows, layer.n_products):
                yield (
                    layer.compute_activations(slice_points(points, block), self.context)[0],
                    targets[block],
                )
                if self.report_progress:
                    self.report_progress(block.stop, points.n_rows)

        is_small = points.n_rows * len(bases.radii) ** 2 < MAX_FLOAT64_OPERATIONS
        # Bases over few columns are nearly collinear, and need ridges below float32's precision.
        use_float64 = is_small or points.rows.n_columns <= 64
        return accumulate_moments(iter_blocks(), use_float64, self.context.thread_count)

    def _choose_ridge(self, moments: Moments, clusters: list[Cluster]) -> float:
        if not isinstance(self.ridge, str):
            return max(float(self.ridge), moments.min_ridge)
        if self.selects_bases:
            # Nested bases can isolate their own rows, for which GCV would remove the penalty.
            moments = moments.select_bases(find_leaves(clusters))
        return choose_global_ridge(moments, MIN_COSINE_RIDGE * self.basis_parameters.is_cosine)


def _restrict_clusters(clusters: list[Cluster], row_mask: NDArray[np.bool_]) -> list[Cluster]:
    """Return the non-empty clusters of the rows in `row_mask`, renumbered among those rows."""
    new_indices = row_mask.cumsum() - 1
    subsets = (cluster[row_mask[cluster]] for cluster in clusters)
    return [new_indices[subset] for subset in subsets if len(subset)]
