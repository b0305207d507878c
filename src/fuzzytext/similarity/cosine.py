"""The full matrix of cosines between two sets of rows."""

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.similarity.operands import read_operands


class CosinePanel:
    """Choices in a layout for computing all cosines. Columns that no choice uses cost nothing."""

    def __init__(self, choices: CsrMatrix, context: ExecutionContext) -> None:
        self._column_map = ColumnMap.from_sparse_input(choices)
        self._panel = _core.CosinePanel(
            self._column_map.compact_columns(choices, merge_unmapped=True), context
        )

    def compute_cosines(self, queries: CsrMatrix, context: ExecutionContext) -> NDArray[np.float32]:
        """Return an array with a row for each query and a column for each choice."""
        return self._panel.compute_cosines(
            self._column_map.compact_columns(queries, merge_unmapped=True), context
        )


def cosine_similarity(
    A: Matrix, B: Matrix | None = None, *, n_jobs: int | None = -1, progress: bool = False
) -> NDArray[np.float32]:
    """Return the cosine of each row of A with each row of B, which defaults to A.

    A zero row scores 0 with every row. Raises `MemoryError` before computing anything if the result
    would not fit in memory.
    """
    with open_context(n_jobs, progress, "Comparing") as context:
        queries, choices = read_operands(A, B, context)
        check_memory(
            4 * queries.n_rows * choices.n_rows,
            f"{queries.n_rows:,} by {choices.n_rows:,} cosines",
            "use top_k, which keeps only the best",
        )
        return CosinePanel(choices, context).compute_cosines(queries, context)
