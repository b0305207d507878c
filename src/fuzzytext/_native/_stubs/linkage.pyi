from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.types import (
    CsrArrays,
    ExecutionContext,
    Float32Array,
    Int32Array,
    Int64Array,
    StringArrays,
)

pair_feature_count: int

class FieldKind(Enum):
    TEXT = 0
    CODE = 1
    QUANTITY = 2

class RecordTerms:
    def __init__(
        self, values: StringArrays, kinds: list[FieldKind], context: ExecutionContext
    ) -> None: ...
    def __len__(self) -> int: ...
    def add_term_counts(self, counts: NDArray[np.uint32], context: ExecutionContext) -> None: ...
    def set_weights(self, idf: NDArray[np.uint8], context: ExecutionContext) -> None: ...

class CandidateIndex:
    def __init__(
        self,
        choices: RecordTerms,
        segment_weights: Float32Array,
        posting_budget: int,
        context: ExecutionContext,
    ) -> None: ...
    def search(
        self,
        queries: RecordTerms,
        query_rows: Int64Array,
        *,
        min_count: int,
        max_count: int,
        min_fraction: float,
        min_score: float = 0,
        earlier_only: bool = False,
        groups: Int64Array | None,
        context: ExecutionContext,
    ) -> CsrArrays: ...

def find_first_equal_records(
    values: StringArrays, field_count: int, context: ExecutionContext
) -> Int64Array: ...
def compute_pair_features(
    queries: RecordTerms,
    query_rows: Int64Array,
    choices: RecordTerms,
    choice_rows: Int32Array,
    context: ExecutionContext,
) -> Float32Array: ...
def compute_pair_scores(
    queries: RecordTerms,
    query_rows: Int64Array,
    choices: RecordTerms,
    choice_rows: Int32Array,
    weights: Float32Array,
    context: ExecutionContext,
) -> Float32Array: ...
def interleave_fields(
    fields: Sequence[StringArrays], placeholders: Sequence[str], context: ExecutionContext
) -> StringArrays: ...
def take_records(values: StringArrays, field_count: int, rows: Int64Array) -> StringArrays: ...
