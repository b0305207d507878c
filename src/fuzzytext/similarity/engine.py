"""The package's internal interface to the native cosine search."""

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import INT32_MAX, CsrMatrix
from fuzzytext._arrays.parameters import check_integer, check_real
from fuzzytext._base.results import Matches
from fuzzytext._native import _core
from fuzzytext._native._core import EligibleChoices as EligibleChoices
from fuzzytext._native._core import Strategy as Strategy
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory, get_usable_memory
from fuzzytext.similarity.operands import check_column_count

# Each 8-byte match is stored twice while the result is assembled.
MATCH_BYTES = 16
# The number of queries that are searched to estimate the size of a result.
SAMPLE_QUERY_COUNT = 64


class SearchEngine:
    """A cosine search index. It borrows `choices`, which must not change during its lifetime."""

    # Tests override this to force each strategy.
    strategy = Strategy.AUTOMATIC

    def __init__(self, choices: CsrMatrix, context: ExecutionContext) -> None:
        self._n_rows, self._n_columns = choices.n_rows, choices.n_columns
        self._column_map = ColumnMap.from_sparse_input(choices)
        self.index = _core.CosineIndex(
            self._column_map.compact_columns(choices, merge_unmapped=True), context
        )

    def find_top_k(
        self,
        queries: CsrMatrix,
        context: ExecutionContext,
        k: int | None,
        threshold: float,
        choices: EligibleChoices = EligibleChoices.ALL,
    ) -> CsrMatrix:
        """Return each query's `k` best matches as a row, sorted by score and so not canonical."""
        k = INT32_MAX if k is None else min(check_integer("k", k, 1), INT32_MAX)
        return self._search_index(queries, context, k, threshold, choices, by_choice=False)

    def find_pairs(
        self,
        queries: CsrMatrix,
        context: ExecutionContext,
        threshold: float,
        choices: EligibleChoices = EligibleChoices.ALL,
    ) -> CsrMatrix:
        """Return every match that reaches `threshold`, as canonical rows."""
        return self._search_index(queries, context, INT32_MAX, threshold, choices, by_choice=True)

    def _search_index(
        self,
        queries: CsrMatrix,
        context: ExecutionContext,
        k: int,
        threshold: float,
        choices: EligibleChoices,
        *,
        by_choice: bool,
    ) -> CsrMatrix:
        check_column_count(queries, self._n_columns)
        threshold = check_real("threshold", threshold, -1, 1)
        queries = self._column_map.compact_columns(queries, merge_unmapped=True)
        if MATCH_BYTES * queries.n_rows * min(k, self._n_rows) > get_usable_memory():
            self._check_result_size(queries, context, k, threshold, choices)
        arrays = self.index.search(
            queries, k, threshold, choices, by_choice, self.strategy, context
        )
        return CsrMatrix(*arrays, self._n_rows)

    def _check_result_size(
        self,
        queries: CsrMatrix,
        context: ExecutionContext,
        k: int,
        threshold: float,
        choices: EligibleChoices,
    ) -> None:
        """Raise `MemoryError` if a sample of `queries` predicts too many matches.

        The estimate omits the sampled query with the most matches, which may be an outlier.
        """
        sample = queries.take(
            np.random.default_rng(0).permutation(queries.n_rows) < SAMPLE_QUERY_COUNT
        )
        offsets, _, _ = self.index.search(
            sample,
            k=k,
            threshold=threshold,
            choices=EligibleChoices.ALL,
            by_choice=True,
            strategy=self.strategy,
            context=context,
        )
        sample_fraction = (
            sample.n_rows / queries.n_rows * (2 if choices == EligibleChoices.LATER else 1)
        )
        match_count = (offsets[-1] - np.diff(offsets).max()) / sample_fraction
        check_memory(
            MATCH_BYTES * match_count,
            f"about {float(f'{match_count:.2g}'):,.0f} matches",
            "raise the threshold, or limit the matches per row with k",
        )


def as_matches(rows: CsrMatrix) -> Matches:
    return Matches(
        rows.expand_row_indices(), rows.columns, rows.values, (rows.n_rows, rows.n_columns)
    )


def select_first_k(
    order: NDArray[np.intp], query: NDArray[np.int64], k: int | None
) -> NDArray[np.intp]:
    """Return the first `k` items of `order` for each query. `query[order]` must be sorted."""
    if k is None:
        return order
    sorted_query = query[order]
    ranks = np.arange(len(order)) - sorted_query.searchsorted(sorted_query)
    return order[ranks < min(k, len(order))]
