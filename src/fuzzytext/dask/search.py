"""Cosine joins, with one task for each pair of a query partition and a choice partition."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fuzzytext._arrays.matrices import INT32_MAX, CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_integer, check_real
from fuzzytext._base.cache import Cache
from fuzzytext._base.results import Matches
from fuzzytext.dask.tasks import (
    Delayed,
    Partitioned,
    create_located_task,
    describe_partition,
    get_partitions,
    is_partitioned,
    make_constant,
    make_worker_context,
    map_partitions,
    reduce_tree,
)
from fuzzytext.similarity.engine import EligibleChoices, SearchEngine, as_matches, select_first_k


class _Block(NamedTuple):
    """A partition's rows. Each worker that searches them builds their index once."""

    rows: CsrMatrix
    cache: Cache

    @property
    def engine(self) -> SearchEngine:
        return self.cache.get_or_build(
            "engine", lambda: SearchEngine(self.rows, make_worker_context())
        )


def top_k(
    A: Partitioned,
    B: Partitioned | Matrix | None = None,
    *,
    k: int | None = 10,
    threshold: float = 0.0,
) -> list[Delayed]:
    """Return delayed `Matches` for each partition of A, as `fuzzytext.top_k` would.

    B may be one matrix or partitioned. `query` indices are relative to their partition, and
    `choice` indices to all of B.
    """
    k = None if k is None else check_integer("k", k, 1)
    threshold = check_real("threshold", threshold, -1, 1)
    queries, choices = _read_operands(A, B)

    def make_search_task(i: int, j: int) -> Delayed:
        eligible = EligibleChoices.OTHERS if B is None and i == j else EligibleChoices.ALL
        return create_located_task(
            _describe_block_pair(i, j),
            _search_top_k,
            queries[i],
            choices[j],
            k,
            threshold,
            eligible,
        )

    return [
        reduce_tree(_merge_top_k, [make_search_task(i, j) for j in range(len(choices))], k)
        for i in range(len(queries))
    ]


def similar_pairs(
    A: Partitioned, B: Partitioned | Matrix | None = None, *, threshold: float = 0.8
) -> list[Delayed]:
    """Return the delayed rows of `fuzzytext.similar_pairs` for each partition of A."""
    threshold = check_real("threshold", threshold, -1, 1)
    queries, choices = _read_operands(A, B)
    row_counts = map_partitions(_count_rows, choices)

    def make_search_task(i: int, j: int) -> Delayed:
        if B is None and j < i:
            return create_located_task(
                _describe_block_pair(i, j), _make_empty_pairs, row_counts[i], row_counts[j]
            )
        eligible = EligibleChoices.LATER if B is None and i == j else EligibleChoices.ALL
        return create_located_task(
            _describe_block_pair(i, j), _find_pairs, queries[i], choices[j], threshold, eligible
        )

    return [
        reduce_tree(_stack_columns, [make_search_task(i, j) for j in range(len(choices))])
        for i in range(len(queries))
    ]


def compute_partition_offsets(row_counts: list[int]) -> list[int]:
    """Return the index of each partition's first choice, followed by the number of choices."""
    offsets: list[int] = np.cumsum([0, *row_counts]).tolist()
    if offsets[-1] > INT32_MAX:
        raise ValueError(
            f"{offsets[-1]:,} choices exceed the limit of 2**31 - 1; join them in smaller batches"
        )
    return offsets


def _read_operands(A: Partitioned, B: Any) -> tuple[list[Delayed], list[Delayed]]:
    queries = map_partitions(_make_block, get_partitions(A, "A"), "A")
    if B is None:
        return queries, queries
    if is_partitioned(B):
        return queries, map_partitions(_make_block, get_partitions(B, "B"), "B")
    return queries, [
        make_constant(_Block(as_csr_matrix(B, make_worker_context(), "B").copy(), Cache()))
    ]


def _describe_block_pair(i: int, j: int) -> str:
    return f"{describe_partition(i, 'A')}, with {describe_partition(j, 'B')}"


def _make_block(matrix: Matrix, name: str) -> _Block:
    return _Block(as_csr_matrix(matrix, make_worker_context(), name), Cache())


def _count_rows(block: _Block) -> int:
    return block.rows.n_rows


def _search_top_k(
    queries: _Block, choices: _Block, k: int | None, threshold: float, eligible: EligibleChoices
) -> Matches:
    return as_matches(
        choices.engine.find_top_k(queries.rows, make_worker_context(), k, threshold, eligible)
    )


def _find_pairs(
    queries: _Block, choices: _Block, threshold: float, eligible: EligibleChoices
) -> Any:
    return choices.engine.find_pairs(
        queries.rows, make_worker_context(), threshold, eligible
    ).to_csr()


def _make_empty_pairs(n_queries: int, n_choices: int) -> Any:
    return sparse.csr_array((n_queries, n_choices), dtype=np.float32)


def _stack_columns(blocks: list[Any]) -> Any:
    return sparse.hstack(blocks, format="csr")


def _merge_top_k(results: list[Matches], k: int | None) -> Matches:
    """Merge the matches of the same queries in consecutive partitions of the choices."""
    *offsets, n_choices = compute_partition_offsets([result.shape[1] for result in results])
    query = np.concatenate([result.query for result in results])
    choice = np.concatenate(
        [result.choice + offset for result, offset in zip(results, offsets, strict=True)]
    )
    score = np.concatenate([result.score for result in results])
    order = select_first_k(np.lexsort((choice, -score, query)), query, k)
    return Matches(query[order], choice[order], score[order], (results[0].shape[0], n_choices))
