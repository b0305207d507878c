"""An array-based vocabulary, and term counting with a fixed vocabulary."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix, stack_rows
from fuzzytext._arrays.strings import PackedStrings, pack_strings, unpack_strings
from fuzzytext._arrays.texts import Texts
from fuzzytext._base.cache import Cache
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext.compat.scanning import ScanPlan


class PackedVocabulary:
    """Replaces the `vocabulary_` dictionary, which can take as long to build as the counting.

    Each array has one entry per term, in sorted term order. As in scikit-learn, columns are first
    assigned in order of first occurrence, and the dictionary's keys keep that order.
    """

    def __init__(
        self,
        terms: PackedStrings,
        occurrence_ranks: NDArray[np.int32],
        frequencies: NDArray[np.int64],
    ) -> None:
        self.terms = terms
        self.occurrence_ranks = self.columns = occurrence_ranks
        self.frequencies: NDArray[np.int64] | None = frequencies  # None after pruning
        self._cache = Cache()

    def __len__(self) -> int:
        return len(self.columns)

    def reorder_by_column(self, values: NDArray[Any]) -> NDArray[Any]:
        reordered = np.empty_like(values)
        reordered[self.columns] = values
        return reordered

    def sort_columns(self) -> NDArray[np.int32]:
        """Assign columns in sorted term order, and return the new index of each old column."""
        sorted_columns = np.arange(len(self), dtype=np.int32)
        new_columns, self.columns = self.reorder_by_column(sorted_columns), sorted_columns
        return new_columns

    def keep_columns(self, is_kept: NDArray[np.bool_]) -> None:
        """Remove the terms whose column is not in `is_kept`, and compact the columns."""
        term_indices = np.flatnonzero(is_kept[self.columns])
        self.terms = _core.take_strings(self.terms, term_indices)
        self.occurrence_ranks = self.occurrence_ranks[term_indices]
        self.columns = (np.cumsum(is_kept, dtype=np.int32) - 1)[self.columns[term_indices]]

    def get_feature_names(self) -> NDArray[np.object_]:
        return self.reorder_by_column(np.array(unpack_strings(self.terms), object))

    def to_dict(self) -> dict[str, int]:
        order = np.argsort(self.occurrence_ranks)
        terms = unpack_strings(_core.take_strings(self.terms, order))
        return dict(zip(terms, self.columns[order].tolist(), strict=True))

    def get_column_map(self) -> _core.TermColumnMap:
        return self._cache.get_or_build(
            "map", lambda: _core.TermColumnMap(self.terms, self.columns, len(self))
        )


def count_fixed_vocabulary(
    vocabulary: PackedVocabulary | Mapping[Any, int],
    scan_plan: ScanPlan,
    documents: object,
    dtype: np.dtype[Any],
) -> CsrMatrix:
    context = make_context(-1)
    return stack_rows(
        [
            CsrMatrix(
                *term_columns.count_terms(scan_plan.analyzer, batch, dtype, context),
                len(vocabulary),
            )
            for batch, term_columns in _iter_column_maps(vocabulary, scan_plan, documents, context)
        ]
    )


def _iter_column_maps(
    vocabulary: PackedVocabulary | Mapping[Any, int],
    scan_plan: ScanPlan,
    documents: object,
    context: ExecutionContext,
) -> Iterator[tuple[Texts, _core.TermColumnMap]]:
    """Yield each batch of `documents` with a column map that covers its terms.

    Users may modify a dictionary, so its map is not cached across calls. For a batch that is small
    relative to the dictionary, the map holds only the batch's terms.
    """
    full_map = vocabulary.get_column_map() if isinstance(vocabulary, PackedVocabulary) else None
    for batch in scan_plan.iter_batches(documents):
        if full_map is None and not isinstance(vocabulary, PackedVocabulary):
            if batch.count_code_units() * scan_plan.terms_per_code_unit < len(vocabulary):
                counter = _core.TermCounter(
                    scan_plan.analyzer, keeps_rows=False, counts_occurrences=False
                )
                counter.add_texts(batch, context)
                terms = unpack_strings(counter.compute_statistics(context)[0])
                batch_columns = {term: vocabulary[term] for term in terms if term in vocabulary}
                yield batch, _make_column_map(batch_columns, len(vocabulary))
                continue
            full_map = _make_column_map(vocabulary, len(vocabulary))
        assert full_map is not None
        yield batch, full_map


def _make_column_map(columns: Mapping[Any, int], n_columns: int) -> _core.TermColumnMap:
    if set(map(type, columns)) - {str}:
        columns = {term: column for term, column in columns.items() if isinstance(term, str)}
    terms = pack_strings(tuple(columns))
    return _core.TermColumnMap(
        terms, np.fromiter(columns.values(), np.int32, len(columns)), n_columns
    )
