from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.text import Analyzer, NgramUnit, TermCounter
from fuzzytext._native._stubs.types import CsrArrays, ExecutionContext, Int32Array, StringArrays
from fuzzytext._native._texts import Texts

class LoneSurrogateError(ValueError): ...

class TokenCharacters(Enum):
    words = 0
    non_whitespace = 1
    all = 2

class CharacterMap:
    def __init__(
        self,
        *,
        token_characters: TokenCharacters,
        lowercase: bool,
        drops_non_ascii: bool,
        rejects_surrogates: bool,
        traits: NDArray[np.uint8],
        replacements: dict[int, str],
    ) -> None: ...
    def make_analyzer(
        self,
        *,
        unit: NgramUnit,
        min_n: int,
        max_n: int,
        min_word_length: int,
        stop_words: StringArrays,
    ) -> Analyzer: ...

class TermColumnMap:
    def __init__(self, terms: StringArrays, columns: Int32Array, n_columns: int) -> None: ...
    def count_terms(
        self, analyzer: Analyzer, texts: Texts, dtype: np.dtype[Any], context: ExecutionContext
    ) -> CsrArrays: ...

def count_hashed_terms(
    analyzer: Analyzer,
    n_columns: int,
    alternate_sign: bool,
    texts: Texts,
    dtype: np.dtype[Any],
    context: ExecutionContext,
) -> CsrArrays: ...
def take_rows_by_first_occurrence(
    counter: TermCounter, dtype: np.dtype[Any], context: ExecutionContext
) -> tuple[Int32Array, CsrArrays]: ...
def renumber_columns(
    columns: Int32Array, new_columns: Int32Array, context: ExecutionContext
) -> None: ...
