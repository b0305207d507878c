"""The fitted default method: a linear model that scores raw text."""

from collections import defaultdict
from string import punctuation
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier.character_ngrams import BOUNDARY, mark_boundaries
from fuzzytext.text_classifier.novelty_detection import Column
from fuzzytext.text_classifier.protocols import TextScores

# The `FeatureBlock.vectorizer_index` of the word blocks.
WORD_VECTORIZER = 0
MAX_EXPLAINED_WORD_LENGTH = 30


@register_record
class FeatureBlock(NamedTuple):
    """The features that one vectorizer extracts from a prefix of each text."""

    vectorizer_index: int
    prefix_length: int  # in characters; 0 for the whole text
    weight: float  # the block's L2 norm
    features: NDArray[np.int32]  # each term's feature index, or -1; merged terms share one
    is_additive: bool  # see `linear/blocks.hpp`; true for the character n-grams


@register_record
class LinearWeights(NamedTuple):
    """The arrays of `LinearTextModel::Parameters`, described in `linear/text_model.hpp`."""

    factors: Float32Array
    commonness: Float32Array
    weights: NDArray[np.int16]
    weight_scale: float
    intercepts: Float32Array
    centroids: NDArray[np.uint8]
    unseen_factor: float


@register_record
class LinearModel(NamedTuple):
    """The saved state of a `LinearPredictor`, other than its word vectorizer."""

    extra_vectorizers: list[Vectorizer]
    blocks: list[FeatureBlock]
    weights: LinearWeights


class LinearPredictor:
    def __init__(
        self, vectorizers: list[Vectorizer], blocks: list[FeatureBlock], weights: LinearWeights
    ) -> None:
        self.vectorizers, self.blocks, self.weights = vectorizers, blocks, weights
        self._model = _core.LinearTextModel(
            analyzers=tuple(vectorizer.settings.analyzer for vectorizer in vectorizers),
            vocabularies=tuple(vectorizer.native_vocabulary for vectorizer in vectorizers),
            blocks=tuple(blocks),
            weights=weights,
        )

    def compute_class_scores(self, texts: Texts, context: ExecutionContext) -> Float32Array:
        """Return the scores without novelty features. They are 0 for a text with no known term."""
        return self._model.compute_scores(texts, False, context)[0]

    def compute_scores(self, texts: Texts, context: ExecutionContext) -> TextScores:
        scores, novelty_features = self._model.compute_scores(texts, True, context)
        cosines = novelty_features[:, Column.similarity]
        return TextScores(scores, np.ones(len(scores)), cosines, novelty_features)

    def compute_contributions(
        self, text: Texts, class_index: int, context: ExecutionContext
    ) -> tuple[list[str], NDArray[Any]]:
        totals: dict[str, float] = defaultdict(float)
        for block in self.blocks:
            if block.is_additive:
                for token, contribution in self._explain_ngrams(block, text, class_index, context):
                    totals[token] += contribution
                continue
            terms, contributions = self._explain_block(block, text, class_index, context)
            for term, contribution in zip(terms, contributions, strict=True):
                if block.vectorizer_index == WORD_VECTORIZER:
                    totals[term] += contribution
                    continue
                for word, fraction in _attribute_to_words(term, text[0][: block.prefix_length]):
                    totals[word] += fraction * contribution
        return list(totals), np.array(list(totals.values()))

    def _explain_block(
        self, block: FeatureBlock, text: Texts, class_index: int, context: ExecutionContext
    ) -> tuple[list[str], list[float]]:
        vectorizer, factors = self.vectorizers[block.vectorizer_index], self.weights.factors
        counts = count_prefix_terms(vectorizer, text, block.prefix_length, context)
        _, features, values = _core.compute_block_features(
            [counts], [block], factors, np.ones(1, bool), context
        )
        contributions = self._get_relative_weights(features, class_index) * values
        terms = vectorizer.get_term_names(counts.columns[block.features[counts.columns] >= 0])
        return terms, contributions.tolist()

    def _explain_ngrams(
        self, block: FeatureBlock, text: Texts, class_index: int, context: ExecutionContext
    ) -> list[tuple[str, float]]:
        """Return each token with the contribution of the matches that end in it or just after."""
        vectorizer, marked = (
            self.vectorizers[block.vectorizer_index],
            mark_boundaries(text, context)[0],
        )
        features = _core.match_ngrams(
            vectorizer.native_vocabulary,
            block.features,
            vectorizer.ngram_range[1],
            text.take_prefixes(block.prefix_length),
            context,
        )
        if not (is_matched := features >= 0).any():
            return []
        values = self.weights.factors[features[is_matched]]
        contributions = self._get_relative_weights(features[is_matched], class_index) * values
        tokens = marked.split(BOUNDARY)[1:-1]
        token_indices = np.repeat(np.arange(len(tokens)), [len(token) + 1 for token in tokens])
        totals = np.bincount(token_indices[is_matched[1:]], contributions, len(tokens))
        totals *= block.weight / np.linalg.norm(values)
        pairs = zip(tokens, totals.tolist(), strict=True)
        return [pair for pair in pairs if len(pair[0]) <= MAX_EXPLAINED_WORD_LENGTH]

    def _get_relative_weights(self, features: NDArray[np.int32], class_index: int) -> NDArray[Any]:
        """Return the weights of `features` for the class, minus their means over the classes."""
        quantized = self.weights.weights[: -_core.panel_lanes]
        weights = quantized.reshape(len(self.weights.factors), -1)[features]
        return (
            np.asarray(weights[:, class_index] - weights.mean(axis=1)) * self.weights.weight_scale
        )


def _attribute_to_words(ngram: str, text: str) -> list[tuple[str, float]]:
    """Return the words of `text` that contain `ngram`, each with an equal weight fraction.

    Only models from files of formats 1 and 2 have such within-word trigrams.
    """
    tokens = text.casefold().split()
    words = [token.strip(punctuation) or token for token in tokens if ngram in f" {token} "]
    return [(word, 1 / len(words)) for word in words if len(word) <= MAX_EXPLAINED_WORD_LENGTH]


def count_prefix_terms(
    vectorizer: Vectorizer, texts: Texts, prefix_length: int, context: ExecutionContext
) -> CsrMatrix:
    """Count the known terms in each text's first `prefix_length` characters; 0 means all."""
    prefixes = texts.take_prefixes(prefix_length) if prefix_length else texts
    return vectorizer.count_terms(prefixes, context)
