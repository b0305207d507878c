from enum import Enum

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.types import (
    CsrArrays,
    ExecutionContext,
    FloatArray,
    Int32Array,
    Int64Array,
    StringArrays,
)
from fuzzytext._native._texts import Texts

max_ngram_length: int

class NgramUnit(Enum):
    word = 0
    character = 1
    character_in_word = 2
    byte = 3
    name_character = 4

class Analyzer:
    def __init__(
        self,
        *,
        unit: NgramUnit,
        min_n: int,
        max_n: int,
        lowercase: bool,
        strip_accents: bool,
        folds_before_reordering: bool = False,
        min_word_length: int,
        stop_words: Texts,
    ) -> None: ...

class Vocabulary:
    def __init__(self, terms: StringArrays) -> None: ...

class TermCounter:
    def __init__(
        self, analyzer: Analyzer, *, keeps_rows: bool, counts_occurrences: bool
    ) -> None: ...
    def add_texts(self, texts: Texts, context: ExecutionContext) -> None: ...
    def add_statistics(
        self, terms: StringArrays, document_frequencies: Int64Array, occurrence_counts: Int64Array
    ) -> None: ...
    def compute_statistics(
        self, context: ExecutionContext
    ) -> tuple[StringArrays, Int64Array, Int64Array]: ...
    def take_rows(
        self, columns: Int32Array, use_float64: bool, context: ExecutionContext
    ) -> CsrArrays: ...

def count_terms(
    analyzer: Analyzer,
    vocabulary: Vocabulary | None,
    n_hashed: int,
    texts: Texts,
    use_float64: bool,
    context: ExecutionContext,
) -> CsrArrays: ...
def apply_weights(
    offsets: Int64Array,
    columns: Int32Array,
    values: FloatArray,
    term_frequency: str,
    idf: FloatArray | None,
    unit_length: bool,
    divisors: NDArray[np.float64] | None,
    context: ExecutionContext,
) -> bool: ...
def merge_trailing_columns(
    offsets: Int64Array, columns: Int32Array, values: FloatArray, column: int
) -> None: ...
