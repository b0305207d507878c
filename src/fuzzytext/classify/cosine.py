"""The base class of the classifiers that compare rows by cosine similarity."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._base.estimator import Classifier
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_output_memory


class CosineClassifier(Classifier):
    state_fields: ClassVar[tuple[str, ...]] = ("n_features_in_", "classes_", "class_count_")
    optional_state_fields = ("feature_names_in_",)

    n_jobs: int | None
    progress: bool
    #: The peak memory of `score_rows` for each row and class.
    _bytes_per_score = 4

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], context: ExecutionContext
    ) -> None:
        raise NotImplementedError

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        """Return the class scores of each row, and its highest cosine with any model vector."""
        raise NotImplementedError

    def _fit_matrix(self, X: Matrix, y: Any) -> None:
        self._reset_state()
        context = make_context(self.n_jobs)
        rows = self._check_rows(X, context, reset=True)
        labels = self._fit_classes(y, rows.n_rows)
        self._fit_rows(rows, labels, context)
        self.class_count_: NDArray[np.int64] = np.bincount(labels)

    def _check_queries(self, X: Matrix, context: ExecutionContext) -> CsrMatrix:
        self._check_fitted("class_count_")
        return self._check_rows(X, context, reset=False)

    def _compute_scores(self, X: Matrix) -> FloatArray:
        with open_context(self.n_jobs, self.progress, "Classifying") as context:
            rows = self._check_queries(X, context)
            check_output_memory(rows.n_rows, len(self.classes_), self._bytes_per_score, "classes")
            return self.score_rows(rows, context)[0]

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return each row's best class, or the largest class if all its scores are 0."""
        class_indices = []
        with open_context(self.n_jobs, self.progress, "Classifying") as context:
            rows = self._check_queries(X, context)
            for block in iter_row_blocks(rows.n_rows, len(self.classes_)):
                scores = self.score_rows(rows.slice_rows(block), context)[0]
                class_indices.append(
                    np.where(scores.any(axis=1), scores.argmax(axis=1), self.class_count_.argmax())
                )
        return self._get_classes(class_indices)


def compute_row_norms(rows: CsrMatrix) -> NDArray[np.float64]:
    squares = np.square(rows.values, dtype=np.float64)
    return np.sqrt(np.bincount(rows.expand_row_indices(), squares, rows.n_rows), dtype=np.float64)
