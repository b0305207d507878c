"""A partitioned matrix that stays in the workers' memory while it is clustered."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_array

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import check_choice, make_random_generator
from fuzzytext._arrays.points import Panel, Points, Scaler, transpose
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext.cluster.base import check_cluster_count
from fuzzytext.cluster.fuzzy import FuzzyCMeans, check_membership_memory
from fuzzytext.cluster.initialization import ROWS_PER_CLUSTER, compute_seeding_sample_size
from fuzzytext.cluster.metric import METRICS, Metric
from fuzzytext.dask.results import concatenate_results
from fuzzytext.dask.tasks import (
    Delayed,
    compute,
    create_located_task,
    create_task,
    describe_partition,
    make_constant,
    make_worker_context,
    map_partitions,
    persist,
)


class Block(NamedTuple):
    points: Points
    columns: CsrMatrix | None  # the transpose of sparse rows


class _Layout(NamedTuple):
    n_rows: int
    n_columns: int
    is_sparse: bool

    @property
    def column_description(self) -> str:
        return f"{self.n_columns} {'sparse' if self.is_sparse else 'dense'} columns"


class DistributedPoints:
    """The subset of the `Points` interface that seeding uses. It fetches only the requested rows.

    Attributes
    ----------
    sample : Points
        A random sample of the rows, in this process.
    sample_model : estimator
        A copy of the estimator fitted on `sample`. That fit validates the parameters and selects
        `scaler`.
    blocks : list of delayed Block
        The non-empty partitions, persisted on the workers.
    squares : ndarray of shape (n_rows,)
        `Points.squared_norms` of all rows.
    """

    def __init__(self, estimator: Any, parts: list[Delayed], sample_size: int) -> None:
        metric = Metric(check_choice("metric", estimator.metric, METRICS))
        matrices = list(persist(*map_partitions(_validate_partition, parts, metric.name)))
        layouts = _check_layouts(compute(*map_partitions(_get_layout, matrices)))
        self._row_offsets = np.cumsum([0, *(layout.n_rows for layout in layouts.values())])
        self.n_rows = int(self._row_offsets[-1])
        self.n_clusters = check_cluster_count(estimator.n_clusters, self.n_rows)
        if isinstance(estimator, FuzzyCMeans):
            # The client receives each block's memberships, and concatenates them.
            check_membership_memory(2 * self.n_rows, self.n_rows, self.n_clusters)

        sample_size = min(self.n_rows, max(sample_size, ROWS_PER_CLUSTER * self.n_clusters))
        rng = make_random_generator(clone(estimator).random_state)
        sample_indices = np.sort(rng.choice(self.n_rows, sample_size, replace=False))
        sample = self._fetch_rows(_take_matrix_rows, [matrices[i] for i in layouts], sample_indices)
        self.sample_model = clone(estimator).fit(sample)
        self.scaler: Scaler = self.sample_model.export_state()["scaler"]
        self.sample = metric.make_points(sample, make_context(estimator.n_jobs), self.scaler)

        scaler = make_constant(self.scaler)
        blocks = (
            create_located_task(
                describe_partition(i), _make_block, matrices[i], metric.name, scaler
            )
            for i in layouts
        )
        self.blocks = list(persist(*blocks))
        self.squared_norms = np.concatenate(
            compute(*map_partitions(_get_squared_norms, self.blocks))
        )

    def get_seeding_points(self, context: ExecutionContext) -> Points:
        """Return all rows if k-means++ would read them all, and otherwise `self` to sample from."""
        if self.n_rows <= compute_seeding_sample_size(self.n_clusters):
            return self.take(np.arange(self.n_rows), context)
        return cast(Points, self)

    def take(self, row_indices: ArrayLike, context: ExecutionContext) -> Points:
        sorted_indices, inverse = np.unique(np.asarray(row_indices), return_inverse=True)
        rows = self._fetch_rows(_take_block_rows, self.blocks, sorted_indices)[inverse]
        squared_norms = self.squared_norms[sorted_indices][inverse]
        if isinstance(rows, np.ndarray):
            return Points(Panel.from_array(rows), squared_norms, self.scaler)
        offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
        return Points(
            CsrMatrix(offsets, columns, rows.data, rows.shape[1]), squared_norms, self.scaler
        )

    def take_as_columns(self, row_indices: ArrayLike) -> Panel:
        points = self.take(row_indices, make_worker_context())
        return points.take_as_columns(np.arange(points.n_rows))

    def split_by_block(self, values: NDArray[Any]) -> Iterator[Delayed]:
        """Split an array with one item per row into a delayed array for each block."""
        return map(make_constant, np.split(values, self._row_offsets[1:-1]))

    def _fetch_rows(
        self, take_rows: Callable[..., Matrix], parts: list[Delayed], sorted_indices: NDArray[Any]
    ) -> Any:
        """Stack the results of `take_rows(part, local_indices)` on the parts that hold the rows."""
        indices_by_part = np.split(
            sorted_indices, sorted_indices.searchsorted(self._row_offsets[1:-1])
        )
        tasks = [
            create_task(take_rows, part, indices - offset)
            for part, indices, offset in zip(
                parts, indices_by_part, self._row_offsets[:-1], strict=True
            )
            if len(indices)
        ]
        return concatenate_results(list(compute(*tasks)))


def add_panels(panels: list[Panel]) -> Panel:
    """Return the sum of `panels`, accumulated in float64."""
    return Panel.from_array(
        sum((panel.values for panel in panels[1:]), panels[0].values.astype(np.float64))
    )


def _check_layouts(layouts: list[_Layout | None]) -> dict[int, _Layout]:
    """Return the non-empty partitions' layouts by index. Their columns must match."""
    nonempty = {index: layout for index, layout in enumerate(layouts) if layout is not None}
    first_index = min(nonempty, default=0)
    for index, layout in nonempty.items():
        actual, expected = layout.column_description, nonempty[first_index].column_description
        if actual != expected:
            raise ValueError(
                f"partition {index} has {actual} but partition {first_index} has {expected}; "
                "transform all with the same fitted vectorizer"
            )
    return nonempty


# The functions below run on the workers.


def _validate_partition(part: Any, metric: str) -> Matrix | None:
    """Return `part` as an array or a `csr_array`, or None if it has no rows."""
    if (part.shape[0] if hasattr(part, "shape") else len(part)) == 0:
        return None
    first_item = next(iter(part)) if len(getattr(part, "shape", (0,))) == 1 else None
    if isinstance(first_item, str | bytes):
        raise TypeError("expected rows of numbers, not texts; transform them with a vectorizer")
    matrix = check_array(part, accept_sparse=True, ensure_all_finite=False)
    # Validate the values here, where an error can report the row's index in its partition.
    Metric(metric).make_points(matrix, make_worker_context())
    return matrix if isinstance(matrix, np.ndarray) else sparse.csr_array(matrix)


def _get_layout(matrix: Matrix | None) -> _Layout | None:
    if matrix is None:
        return None
    return _Layout(matrix.shape[0], matrix.shape[1], sparse.issparse(matrix))


def _take_matrix_rows(matrix: Matrix, row_indices: NDArray[Any]) -> Matrix:
    return matrix[row_indices]


def _take_block_rows(block: Block, row_indices: NDArray[Any]) -> Matrix:
    rows = block.points.rows
    return rows.to_csr()[row_indices] if isinstance(rows, CsrMatrix) else rows.values[row_indices]


def _make_block(matrix: Matrix, metric: str, scaler: Scaler) -> Block:
    context = make_worker_context()
    points = Metric(metric).make_points(matrix, context, scaler)
    columns = transpose(points.rows, context) if isinstance(points.rows, CsrMatrix) else None
    return Block(points, columns)


def _get_squared_norms(block: Block) -> NDArray[np.float32]:
    return block.points.squared_norms
