"""Training of the default method: a linear SVM on blocks of features.

The blocks are the character n-grams of short texts, the words and bigrams of the whole text, and
those of its prefix. A term's factor grows with its idf and falls with its entropy over the classes.
"""

from math import hypot, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, transpose
from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.svm import SvmSolver, allocate_duals
from fuzzytext.features.prefix import PREFIX_LENGTH, PREFIX_WEIGHT
from fuzzytext.features.pruning import EmptyVocabularyError
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier import character_ngrams
from fuzzytext.text_classifier.linear_predictor import (
    WORD_VECTORIZER,
    FeatureBlock,
    LinearPredictor,
    LinearWeights,
    count_prefix_terms,
)
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import LINEAR

FACTOR_SAMPLE_SIZE = 2000


class MergedBlock(NamedTuple):
    """One block's training counts, with a column per group of terms that have identical counts."""

    block: FeatureBlock  # `block.features` holds each term's group
    groups: NDArray[np.intp]  # the same as `intp`, the fastest index type
    first_terms: NDArray[np.intp]
    group_sizes: Float32Array
    counts: CsrMatrix


class SelectedFeatures(NamedTuple):
    """The groups of a `MergedBlock` that reach `min_df` in the training rows."""

    groups: NDArray[np.intp]
    feature_indices: NDArray[np.int32]  # of each group, or -1; a last -1 maps group -1 to itself
    factors: Float32Array
    commonness: Float32Array


class TrainedParameters(NamedTuple):
    """A linear model before quantization."""

    blocks: list[FeatureBlock]
    factors: Float32Array
    weights: Panel  # a row per feature, and a last row of intercepts
    term_scales: Float32Array  # from a feature's row of `weights` to that of one of its terms
    centroids: NDArray[np.uint8]  # of shape (n_classes, n_features of the first block)


class LinearTrainer:
    """Counts terms once, then trains on any subset of rows, starting from the last duals."""

    def __init__(
        self, data: TrainingSet, rng: np.random.Generator, context: ExecutionContext
    ) -> None:
        texts, labels = data.texts, data.labels
        self._labels, self._row_weights, self._rng = labels, data.weights, rng
        self._duals = allocate_duals(labels)
        self._class_rows = _group_rows_by_class(labels, context)
        self._max_features = LINEAR.max_weight_count // max(labels.n_columns, _core.panel_lanes)
        self._vectorizers: list[Vectorizer] = []
        self._blocks: list[MergedBlock] = []
        self._suffixes: NDArray[np.int32] | None = None

        corpus_size = texts.count_characters(LINEAR.max_counted_length)
        min_df = _choose_min_df(corpus_size, labels)
        has_prefix = (
            texts.count_characters(PREFIX_LENGTH) < LINEAR.max_prefix_fraction * corpus_size
        )
        is_short = character_ngrams.has_short_texts(texts)
        word_weight = 1.0 if has_prefix else hypot(1, PREFIX_WEIGHT)
        try:
            self._add_word_block(texts, min_df, word_weight, context)
        except EmptyVocabularyError:
            if not is_short:
                raise
        if has_prefix and self._blocks:
            self._add_prefix_block(texts, context)
        if is_short:
            self._add_ngram_block(texts, min_df, context)

    @property
    def has_ngrams(self) -> bool:
        return self._suffixes is not None

    @property
    def prior_scale(self) -> float:
        """The scale from scores to log odds to assume if few texts are held out."""
        if not self.has_ngrams:
            return LINEAR.prior_scale
        return LINEAR.ngram_prior_scale + LINEAR.ngram_prior_slope * log(self._labels.n_columns / 2)

    def _add_word_block(
        self, texts: Texts, min_df: int, weight: float, context: ExecutionContext
    ) -> None:
        options: dict[str, Any] = {"min_word_length": 1, "max_features": self._max_features}
        vectorizer, counts = _fit_vectorizer(texts, min_df, context, ngram_range=(1, 2), **options)
        if counts.n_columns == self._max_features:
            vectorizer, counts = _fit_vectorizer(texts, min_df, context, **options)
        is_bigram = _core.mark_phrases(vectorizer.get_packed_terms())
        block = FeatureBlock(WORD_VECTORIZER, 0, weight, is_bigram.astype(np.int32), False)
        merged = _merge_block(counts, block, context)
        self._is_bigram = is_bigram[merged.first_terms]
        term_bytes = np.diff(vectorizer.get_packed_terms()[1])[merged.first_terms]
        word_bytes = term_bytes.astype(np.float32) / (np.float32(1) + self._is_bigram)
        self._relative_lengths = np.minimum(word_bytes / LINEAR.max_word_bytes, 1)
        self._vectorizers.append(vectorizer)
        self._blocks.append(merged)

    def _add_prefix_block(self, texts: Texts, context: ExecutionContext) -> None:
        counts = count_prefix_terms(
            self._vectorizers[WORD_VECTORIZER], texts, PREFIX_LENGTH, context
        )
        block = self._blocks[0].block._replace(prefix_length=PREFIX_LENGTH, weight=PREFIX_WEIGHT)
        merged = _merge_block(counts, block, context)
        if merged.counts.n_columns <= self._count_free_features():
            self._blocks.append(merged)

    def _add_ngram_block(self, texts: Texts, min_df: int, context: ExecutionContext) -> None:
        """Insert the character n-grams as the first block, if enough of them fit."""
        if (max_features := self._count_free_features()) < LINEAR.min_ngram_count and self._blocks:
            return
        vectorizer, counts = _fit_vectorizer(
            character_ngrams.mark_boundaries(texts, context),
            min_df,
            context,
            analyzer="char",
            ngram_range=(1, character_ngrams.choose_ngram_length(texts)),
            max_features=max_features,
        )
        # Every text has a boundary, which must not count as a known term.
        term_types = np.zeros(counts.n_columns, np.int32)
        term_types[
            vectorizer.count_terms(read_texts([character_ngrams.BOUNDARY]), context).columns
        ] = -1
        block = FeatureBlock(
            len(self._vectorizers),
            LINEAR.ngram_prefix_length,
            LINEAR.ngram_weight,
            term_types,
            True,
        )
        self._blocks.insert(0, _merge_block(counts, block, context))
        self._vectorizers.append(vectorizer)
        self._suffixes = character_ngrams.find_suffixes(vectorizer)

    def _count_free_features(self) -> int:
        return self._max_features - sum(merged.counts.n_columns for merged in self._blocks)

    def train(
        self,
        row_indices: NDArray[np.int64],
        context: ExecutionContext,
        class_offsets: FloatArray | None = None,
    ) -> LinearPredictor:
        """Train on `row_indices`. Terms that occur only in other rows get no feature."""
        row_mask = np.zeros(self._labels.n_rows, bool)
        row_mask[row_indices] = True
        class_rows = _filter_class_rows(self._class_rows, row_mask)
        selections: list[SelectedFeatures] = []
        for merged in self._blocks:
            selections.append(
                self._select_features(merged, selections, class_rows, len(row_indices), context)
            )
        pairs = list(zip(self._blocks, selections, strict=True))
        factors = np.concatenate([selected.factors for selected in selections], dtype=np.float32)
        # A group of n merged terms trains as one column scaled by sqrt(n).
        group_scales = np.sqrt(
            np.concatenate([merged.group_sizes[selected.groups] for merged, selected in pairs])
        )
        matrix = self._build_matrix(selections, factors * group_scales, row_mask, context)
        solver = SvmSolver(*LINEAR.ngram_solver_parameters) if self.has_ngrams else SvmSolver()
        if self.has_ngrams and len(row_indices) < self._labels.n_rows:
            solver = solver._replace(tol=LINEAR.fold_tolerance)
        order = self._rng.permutation(row_indices)
        weights, _ = solver.solve(
            matrix, self._labels, order, self._duals, context, self._row_weights
        )
        if class_offsets is not None:
            weights.values[-1] += class_offsets

        term_scales, first_width = 1 / group_scales, len(selections[0].groups)
        centroids = _core.compute_quantized_centroids(
            matrix, class_rows, term_scales[:first_width], context
        )
        blocks = [
            merged.block._replace(features=selected.feature_indices.take(merged.groups))
            for merged, selected in pairs
        ]
        parameters = TrainedParameters(
            blocks,
            factors,
            weights,
            term_scales,
            centroids[: self._labels.n_columns * first_width].reshape(self._labels.n_columns, -1),
        )
        del matrix, weights
        if self._suffixes is not None:
            parameters = _sum_suffixes(parameters, self._suffixes, context)
        commonness = np.zeros(len(parameters.factors), np.float32)
        if not self.has_ngrams:
            commonness[:] = np.concatenate([selected.commonness for selected in selections])
        quantized_weights, weight_scale = _core.quantize_weights(
            parameters.weights, parameters.term_scales, context
        )
        linear_weights = LinearWeights(
            factors=parameters.factors,
            commonness=commonness,
            weights=quantized_weights,
            weight_scale=weight_scale,
            intercepts=parameters.weights.values[-1].copy(),
            centroids=parameters.centroids.ravel(),
            unseen_factor=_estimate_median_factor(blocks[0], factors),
        )
        return LinearPredictor(self._vectorizers, parameters.blocks, linear_weights)

    def _build_matrix(
        self,
        selections: list[SelectedFeatures],
        factors: Float32Array,
        row_mask: NDArray[np.bool_],
        context: ExecutionContext,
    ) -> CsrMatrix:
        blocks = [
            merged.block._replace(features=selected.feature_indices[:-1])
            for merged, selected in zip(self._blocks, selections, strict=True)
        ]
        arrays = _core.compute_block_features(
            [merged.counts for merged in self._blocks], blocks, factors, row_mask, context
        )
        return CsrMatrix(*arrays, len(factors))

    def _select_features(
        self,
        merged: MergedBlock,
        previous: list[SelectedFeatures],
        class_rows: CsrMatrix,
        n_rows: int,
        context: ExecutionContext,
    ) -> SelectedFeatures:
        """Select and weight one block's features, numbered after those of `previous` blocks."""
        frequencies, entropies = _core.compute_term_distribution(
            merged.counts, class_rows, LINEAR.entropy_smoothing / n_rows, context
        )
        is_selected = frequencies >= self._vectorizers[merged.block.vectorizer_index].min_df
        if is_prefix_block := merged.block.prefix_length == PREFIX_LENGTH:
            word_groups = self._blocks[len(previous) - 1].groups[merged.first_terms]
            word_features = previous[-1].feature_indices[word_groups]
            # Truncation can create a word that no whole training text contains.
            is_selected &= word_features >= 0
        groups = np.flatnonzero(is_selected)
        feature_indices = np.full(len(is_selected) + 1, -1, np.int32)
        offset = sum(len(selected.groups) for selected in previous)
        feature_indices[groups] = np.arange(offset, offset + len(groups), dtype=np.int32)
        document_counts = frequencies[groups].astype(np.float32)

        if is_prefix_block:
            # Whole texts give better term statistics than their prefixes.
            word_offset = offset - len(previous[-1].groups)
            factors = previous[-1].factors[word_features[groups] - word_offset]
            commonness = np.sqrt((document_counts - 1) / n_rows)
            return SelectedFeatures(groups, feature_indices, factors, commonness)

        is_additive = merged.block.is_additive
        exponent = LINEAR.ngram_entropy_exponent if is_additive else LINEAR.entropy_exponent
        # NumPy vectorizes `exp` and `log`, but not `power`.
        discrimination = np.exp(exponent * np.log(LINEAR.entropy_offset - entropies[groups]))
        factors = (1 + np.log((n_rows + 1) / (document_counts + 1))) * discrimination
        commonness = discrimination * np.log(document_counts)
        if not is_additive:
            factors *= 1 - self._is_bigram[groups] * np.float32(1 - LINEAR.bigram_weight)
            commonness *= self._relative_lengths[groups]
        return SelectedFeatures(groups, feature_indices, factors, commonness)


def _sum_suffixes(
    parameters: TrainedParameters, suffixes: NDArray[np.int32], context: ExecutionContext
) -> TrainedParameters:
    """Replace the first block's n-gram features with those of longest matches."""
    ngram_block, *word_blocks = parameters.blocks
    ngram_count = parameters.centroids.shape[1]
    sums = character_ngrams.SuffixSums.from_features(
        suffixes, ngram_block.features, parameters.factors[:ngram_count]
    )
    shift = np.int32(len(sums.factors) - ngram_count)
    blocks = [
        ngram_block._replace(features=sums.features),
        *(
            block._replace(features=block.features + shift * (block.features >= 0))
            for block in word_blocks
        ),
    ]
    factors = np.concatenate([sums.factors, parameters.factors[ngram_count:]])
    centroids = sums.sum_centroids(parameters.centroids, context)
    weights = sums.sum_weights(parameters.weights, parameters.term_scales, context)
    return TrainedParameters(blocks, factors, weights, np.ones_like(factors), centroids)


def _fit_vectorizer(
    texts: Texts, min_df: int, context: ExecutionContext, **options: Any
) -> tuple[Vectorizer, CsrMatrix]:
    """Return a fitted vectorizer and its counts, with `min_df=1` if no term reaches `min_df`."""
    vectorizer = Vectorizer(weighting="nnn", min_df=min_df, n_jobs=context.thread_count, **options)
    try:
        counts = vectorizer.fit_transform_rows(texts)
    except EmptyVocabularyError:
        if min_df == 1:
            raise
        return _fit_vectorizer(texts, 1, context, **options)
    return vectorizer, counts


def _merge_block(counts: CsrMatrix, block: FeatureBlock, context: ExecutionContext) -> MergedBlock:
    """Merge the terms that have equal columns in `counts` and equal values in `block.features`."""
    groups, first_terms, group_sizes, arrays = _core.merge_terms(counts, block.features, context)
    return MergedBlock(
        block._replace(features=groups),
        groups.astype(np.intp),
        first_terms.astype(np.intp),
        group_sizes,
        CsrMatrix(*arrays, len(first_terms)),
    )


def _choose_min_df(corpus_size: int, labels: CsrMatrix) -> int:
    class_sizes = labels.count_column_entries()
    is_large_corpus = (
        corpus_size >= LINEAR.large_corpus_characters
        and labels.n_rows >= LINEAR.large_corpus_text_factor * len(class_sizes) ** 0.5
    )
    n_small_class_rows = class_sizes[class_sizes <= LINEAR.small_class_size].sum()
    has_few_small_classes = n_small_class_rows < LINEAR.small_class_fraction * labels.n_rows
    return 2 if is_large_corpus and has_few_small_classes else 1


def _group_rows_by_class(labels: CsrMatrix, context: ExecutionContext) -> CsrMatrix:
    """Return a matrix of each class's rows, with the unlabelled rows as an extra last class."""
    class_rows = transpose(labels, context)
    columns = np.append(class_rows.columns, np.flatnonzero(np.diff(labels.offsets) == 0))
    offsets = np.append(class_rows.offsets, len(columns))
    return CsrMatrix(
        offsets, columns.astype(np.int32), np.ones(len(columns), np.float32), labels.n_rows
    )


def _filter_class_rows(class_rows: CsrMatrix, row_mask: NDArray[np.bool_]) -> CsrMatrix:
    """Keep the rows in `row_mask`, and drop the class of unlabelled rows if it becomes empty."""
    entries = np.flatnonzero(row_mask[class_rows.columns])
    offsets = entries.searchsorted(class_rows.offsets)
    offsets = offsets[:-1] if offsets[-1] == offsets[-2] else offsets
    return CsrMatrix(
        offsets, class_rows.columns[entries], class_rows.values[entries], class_rows.n_columns
    )


def _estimate_median_factor(block: FeatureBlock, factors: Float32Array) -> float:
    sample = block.features[:: 1 + len(block.features) // FACTOR_SAMPLE_SIZE]
    sorted_factors = np.sort(factors[sample[sample >= 0]])
    return float(sorted_factors[len(sorted_factors) // 2]) if len(sorted_factors) else 1.0
