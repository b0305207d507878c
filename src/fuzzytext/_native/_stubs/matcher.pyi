from enum import Enum, IntEnum

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.text import Analyzer
from fuzzytext._native._stubs.types import (
    ExecutionContext,
    Float32Array,
    Int32Array,
    Int64Array,
    StringArrays,
)
from fuzzytext._native._texts import Texts

def normalize_names(
    analyzer: Analyzer, texts: Texts, context: ExecutionContext
) -> StringArrays: ...
def canonicalize_texts(
    analyzer: Analyzer, texts: Texts, context: ExecutionContext
) -> StringArrays: ...
def compute_typo_scores(
    a: StringArrays,
    rows: Int64Array,
    b: StringArrays,
    columns: Int32Array,
    context: ExecutionContext,
) -> Float32Array: ...
def find_conflicts(
    a: StringArrays,
    rows: Int64Array,
    b: StringArrays,
    columns: Int32Array,
    legal_forms: str,
    context: ExecutionContext,
) -> NDArray[np.uint8]: ...

class WordRole(IntEnum):
    MINOR = ...
    MODIFIER = ...
    CONTRAST = ...
    ORDINAL_SUFFIX = ...

class TextKind(Enum):
    AUTOMATIC = ...
    NAMES = ...
    DOCUMENTS = ...

class MatchLinkage(Enum):
    SINGLE = ...
    AVERAGE = ...
    COMPLETE = ...

class Lexicon:
    def __init__(self, words: StringArrays, roles: Int32Array) -> None: ...

def hash_texts(texts: Texts, context: ExecutionContext) -> NDArray[np.uint64]: ...
def hash_strings(texts: StringArrays, context: ExecutionContext) -> NDArray[np.uint64]: ...
def count_search_terms(
    texts: StringArrays, rows: Int64Array, slot_count: int, context: ExecutionContext
) -> NDArray[np.uint32]: ...

class TextMatcher:
    def __init__(
        self,
        texts: StringArrays,
        rows: Int64Array,
        counts: NDArray[np.uint32] | None,
        slot_count: int,
        text_count: int,
        lexicon: Lexicon,
        kind: TextKind,
        context: ExecutionContext,
    ) -> None: ...
    def score_choices(self, queries: StringArrays, context: ExecutionContext) -> Float32Array: ...
    def match_texts(
        self, queries: StringArrays, k: int, lists_candidates: bool, context: ExecutionContext
    ) -> tuple[Int64Array, Int32Array, Float32Array]: ...
    def group_choices(self, linkage: MatchLinkage, context: ExecutionContext) -> Int64Array: ...
