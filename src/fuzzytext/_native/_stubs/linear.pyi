from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.text import Analyzer, Vocabulary
from fuzzytext._native._stubs.types import (
    CsrArrays,
    CsrView,
    ExecutionContext,
    Float32Array,
    Int32Array,
    Int64Array,
    PanelView,
    StringArrays,
)
from fuzzytext._native._texts import Texts

def train_svm(
    rows: CsrView,
    labels: CsrView,
    order: Int64Array,
    positive_costs: Float32Array,
    negative_cost: float,
    constant: float,
    max_epochs: int,
    tolerance: float,
    duals: PanelView,
    weights: PanelView,
    context: ExecutionContext,
    row_weights: Float32Array | None = None,
) -> int: ...
def merge_terms(
    counts: CsrView, term_types: Int32Array, context: ExecutionContext
) -> tuple[Int32Array, Int32Array, Float32Array, CsrArrays]: ...
def find_duplicates(
    texts: Texts, long_text_length: int, prefix_length: int, context: ExecutionContext
) -> Int64Array: ...
def mark_boundaries(texts: Texts, context: ExecutionContext) -> StringArrays: ...
def match_ngrams(
    vocabulary: Vocabulary,
    term_features: Int32Array,
    max_length: int,
    texts: Texts,
    context: ExecutionContext,
) -> Int32Array: ...
def find_suffixes(vocabulary: Vocabulary, max_length: int) -> Int32Array: ...
def mark_phrases(terms: StringArrays) -> NDArray[np.bool_]: ...
def compute_top_probabilities(
    gaps: PanelView, scale: float, context: ExecutionContext
) -> Float32Array: ...
def compute_term_distribution(
    counts: CsrView, class_rows: CsrView, smoothing: float, context: ExecutionContext
) -> tuple[Int32Array, Float32Array]: ...
def compute_block_features(
    counts: list[CsrView],
    blocks: list[Any],
    factors: Float32Array,
    row_mask: NDArray[np.bool_],
    context: ExecutionContext,
) -> CsrArrays: ...
def compute_quantized_centroids(
    rows: CsrView, class_rows: CsrView, scales: Float32Array, context: ExecutionContext
) -> NDArray[np.uint8]: ...
def quantize_weights(
    weights: PanelView, scales: Float32Array, context: ExecutionContext
) -> tuple[NDArray[np.int16], float]: ...

class LinearTextModel:
    def __init__(
        self,
        analyzers: tuple[Analyzer, ...],
        vocabularies: tuple[Vocabulary, ...],
        blocks: tuple[Any, ...],
        weights: tuple[Any, ...],
    ) -> None: ...
    def compute_scores(
        self, texts: Texts, with_novelty_features: bool, context: ExecutionContext
    ) -> tuple[Float32Array, Any]: ...
