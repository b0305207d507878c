from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.types import (
    ExecutionContext,
    Float64Array,
    Int32Array,
    Int64Array,
    StringArrays,
)
from fuzzytext._native._texts import Texts

type _TableArrays = tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.uint8]]
steps_per_nat: int
floor_penalty: float
max_languages: int

class _ScoreTable(Protocol):
    @property
    def buckets(self) -> NDArray[np.uint8]: ...
    @property
    def postings(self) -> NDArray[np.uint8]: ...
    @property
    def rows(self) -> NDArray[np.uint8]: ...

class LanguageTables:
    def __init__(self, words: _ScoreTable, ngrams: _ScoreTable, n_languages: int) -> None: ...

class LanguageModel:
    def __init__(
        self,
        tables: LanguageTables,
        *,
        priors: NDArray[np.float32],
        allowed: NDArray[np.bool_],
        aliases: list[tuple[int, int, float]],
        temperature_scale: float,
        temperature_exponent: float,
        ngram_weights: list[int],
        expected_scores: NDArray[np.float32],
        cleans_text: bool,
        selects_script: bool,
        confusables: list[str],
        function_words: list[str],
    ) -> None: ...
    def predict_languages(
        self, texts: Texts, min_confidence: float, context: ExecutionContext
    ) -> Int64Array: ...
    def predict_with_confidence(
        self, texts: Texts, context: ExecutionContext
    ) -> NDArray[np.float32]: ...
    def compute_probabilities(
        self, texts: Texts, redistribute: bool, context: ExecutionContext
    ) -> Float64Array: ...
    def compute_totals(
        self, texts: Texts, context: ExecutionContext, *, listed_only: bool = False
    ) -> tuple[Int32Array, Int32Array]: ...
    def find_boundaries(self, texts: Texts, context: ExecutionContext) -> list[int]: ...

def count_words(
    texts: Texts, weights: Float64Array, context: ExecutionContext
) -> tuple[StringArrays, Float64Array]: ...
def train_languages(
    *,
    words: StringArrays,
    bounds: Int64Array,
    probabilities: Float64Array,
    letter_model_weights: Float64Array,
    unseen_word_rates: Float64Array,
    capacity_weights: Float64Array,
    tuning_words: StringArrays,
    tuning_languages: Int64Array,
    max_words: int,
    max_ngrams: int,
    discount: float,
    context: ExecutionContext,
) -> tuple[_TableArrays, _TableArrays]: ...
