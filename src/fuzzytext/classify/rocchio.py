"""Rocchio's classifier (1971)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_real
from fuzzytext._arrays.types import FloatArray
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory
from fuzzytext.classify.cosine import CosineClassifier
from fuzzytext.similarity.cosine import CosinePanel


class Rocchio(CosineClassifier):
    """Summarise each class as one prototype, and pick the prototype with the highest cosine.

    Parameters
    ----------
    repulsion : float
        A prototype is the mean of its class's normalized rows, minus `repulsion` times the mean of
        the other rows. Negative entries are clipped to 0, unless the data has negative values. The
        default gives the nearest centroid classifier; 0.25 is customary in retrieval.
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
    prototypes_ : csr_array of shape (n_classes, n_features)
        Rows of unit length.
    """

    state_fields = ("prototypes_",)

    def __init__(
        self, *, repulsion: float = 0.0, n_jobs: int | None = -1, progress: bool = False
    ) -> None:
        self.repulsion = repulsion
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Compute the prototype of each class."""
        self._fit_matrix(X, y)
        return self

    def similarities(self, X: Matrix) -> FloatArray:
        """Return the cosine of each row with each prototype."""
        return self._compute_scores(X)

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return the similarities; with two classes, the second minus the first."""
        scores = self._compute_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], context: ExecutionContext
    ) -> None:
        repulsion = check_real("repulsion", self.repulsion, 0, 100)
        column_map = ColumnMap.from_sparse_input(rows)
        compact_rows = column_map.compact_columns(rows)
        if repulsion and rows.values.min(initial=0) < 0:
            # Unclipped prototypes are dense, and each float64 sum is stored with its column.
            check_memory(
                12 * len(self.classes_) * compact_rows.n_columns,
                f"{len(self.classes_):,} dense prototypes of {compact_rows.n_columns:,} columns",
                "set repulsion=0, or use features with no negative values",
            )
        offsets, columns, values = _core.compute_class_prototypes(
            compact_rows,
            labels,
            n_classes=len(self.classes_),
            repulsion=repulsion,
            context=context,
        )
        if column_map.columns is not None:
            columns = column_map.columns[columns]
        self.prototypes_: csr_array[Any] = CsrMatrix(
            offsets, columns, values, rows.n_columns
        ).to_csr()

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        panel = self._get_cached(
            "panel", lambda: CosinePanel(as_csr_matrix(self.prototypes_, context), context)
        )
        scores = panel.compute_cosines(rows, context)
        return scores, scores.max(axis=1)
