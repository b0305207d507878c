"""Tables of records in native form: candidate search and pair comparison."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory
from fuzzytext.linkage.features import make_search_weights
from fuzzytext.linkage.fields import NATIVE_KINDS, Field, list_comparison_kinds
from fuzzytext.matcher.lexicon import get_lexicon

# The terms and postings of a table take about this many bytes for each byte of its values.
INDEX_BYTES_PER_BYTE = 20
# A table counts as this many records larger, since a small one cannot show that a term is rare.
IDF_PRIOR_RECORDS = 30
# A record identifies an entity if its values have this fraction of the best field's entropy.
MIN_IDENTIFYING_FRACTION = 0.6
MAX_IDF_SLOTS = 1 << 24
# A query reads `TOTAL_POSTINGS / choice_count` postings, within these bounds.
TOTAL_POSTINGS = 2e7
POSTING_BUDGET_RANGE = (250, 3000)


class Records(NamedTuple):
    """The distinct records of a table. Copies are compared once, since n give n * n pairs."""

    terms: _core.RecordTerms
    # For each row of the table, its record's index in `terms`.
    record_indices: NDArray[np.int64]
    # Whether a record is too empty for its copies to be one entity, such as a country alone.
    is_blank: NDArray[np.bool_]
    # The rows sorted by record, and where each record's rows start.
    copy_rows: NDArray[np.int64]
    copy_offsets: NDArray[np.int64]

    @classmethod
    def from_values(
        cls, values: PackedStrings, fields: Sequence[Field], context: ExecutionContext
    ) -> Self:
        check_memory(
            INDEX_BYTES_PER_BYTE * len(values[0]),
            f"the terms of {(len(values[1]) - 1) // len(fields):,} records",
            "compare fewer fields, or split the table by a column that matches must share",
        )
        first_equal = _core.find_first_equal_records(values, len(fields), context)
        is_first = first_equal == np.arange(len(first_equal))
        if not is_first.all():
            values = _core.take_records(values, len(fields), np.flatnonzero(is_first))
        terms = _core.RecordTerms(
            values, [NATIVE_KINDS[kind] for kind in list_comparison_kinds(fields)], context
        )
        entropies = np.array([field.entropy for field in fields])
        is_present = np.diff(values[1]).reshape(-1, len(fields)) > 0
        is_blank = ~is_present.any(axis=1) | (
            np.einsum("ij,j", is_present, entropies) < MIN_IDENTIFYING_FRACTION * entropies.max()
        )
        record_indices = is_first.cumsum()[first_equal] - 1
        copy_rows = np.argsort(record_indices, kind="stable")
        copy_offsets = np.append(0, np.bincount(record_indices).cumsum())
        return cls(terms, record_indices, is_blank, copy_rows, copy_offsets)

    @property
    def record_count(self) -> int:
        return len(self.is_blank)

    @property
    def first_rows(self) -> NDArray[np.int64]:
        return self.copy_rows[self.copy_offsets[:-1]]

    def list_copies(
        self, indices: NDArray[np.integer]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """Return `copy_rows`, and the start and the count of each of these records' rows in it."""
        starts = self.copy_offsets[indices]
        return self.copy_rows, starts, self.copy_offsets[indices + 1] - starts


def compute_idf(
    tables: Sequence[Records], byte_count: int, context: ExecutionContext
) -> NDArray[np.uint8]:
    """Return each hash slot's idf, scaled so that a term in one record has 255."""
    counts = np.zeros(min(1 << (byte_count + 4096).bit_length(), MAX_IDF_SLOTS), np.uint32)
    for table in tables:
        table.terms.add_term_counts(counts, context)
    record_count = sum(table.record_count for table in tables) + IDF_PRIOR_RECORDS
    frequencies = np.arange(record_count + 1).clip(min=1)
    idf = np.log(record_count / frequencies) + 0.5
    return np.round(255 * idf / idf[0]).astype(np.uint8).take(counts, mode="clip")


class Pairs(NamedTuple):
    """Pairs of a query and a choice, by their indices among the distinct records."""

    query: NDArray[np.int64]
    choice: NDArray[np.int32]

    def select(self, selection: NDArray[np.bool_] | NDArray[np.int64]) -> Pairs:
        return Pairs(self.query[selection], self.choice[selection])

    def compute_keys(self) -> NDArray[np.int64]:
        """Return one integer for each pair, in the order of (query, choice)."""
        return self.query << 32 | self.choice


class ScoredCandidates(NamedTuple):
    pairs: Pairs
    scores: Float32Array

    def select(self, selection: NDArray[np.bool_]) -> ScoredCandidates:
        return ScoredCandidates(self.pairs.select(selection), self.scores[selection])


class SearchLimits(NamedTuple):
    """See `CandidateLimits` in the core."""

    min_count: int
    max_count: int
    min_fraction: float = 0.4
    min_score: float = 0.0
    earlier_only: bool = False


class ChoiceIndex:
    """The choices, with their terms weighted, ready to be searched and compared with queries."""

    def __init__(
        self, records: Records, fields: Sequence[Field], context: ExecutionContext
    ) -> None:
        self.records, self.fields = records, fields
        self._field_count = len(fields) + (len(fields) > 1)
        budget = int(np.clip(TOTAL_POSTINGS / max(records.record_count, 1), *POSTING_BUDGET_RANGE))
        self._index = _core.CandidateIndex(
            records.terms, make_search_weights(fields), budget, context
        )

    def find_candidates(
        self,
        queries: Records,
        query_indices: NDArray[np.int64],
        limits: SearchLimits,
        context: ExecutionContext,
        groups: NDArray[np.int64] | None = None,
    ) -> ScoredCandidates:
        """Return each query's candidates and search scores. Pairs within `groups` are skipped."""
        arrays = self._index.search(
            queries.terms, query_indices, **limits._asdict(), groups=groups, context=context
        )
        candidates = CsrMatrix(*arrays, self.records.record_count)
        pairs = Pairs(query_indices[candidates.expand_row_indices()], candidates.columns)
        return ScoredCandidates(pairs, candidates.values.astype(np.float32, copy=False))

    def compute_features(
        self, queries: Records, pairs: Pairs, context: ExecutionContext
    ) -> Float32Array:
        """Return an array of shape (pairs, fields, features), with NaN for a missing feature."""
        features = _core.compute_pair_features(
            queries.terms, pairs.query, self.records.terms, pairs.choice, get_lexicon(), context
        )
        return features.reshape(len(pairs.query), self._field_count, _core.pair_feature_count)

    def compute_scores(
        self, queries: Records, pairs: Pairs, weights: FloatArray, context: ExecutionContext
    ) -> Float32Array:
        flat_weights = weights.astype(np.float32).ravel()
        return _core.compute_pair_scores(
            queries.terms,
            pairs.query,
            self.records.terms,
            pairs.choice,
            get_lexicon(),
            flat_weights,
            context,
        )
