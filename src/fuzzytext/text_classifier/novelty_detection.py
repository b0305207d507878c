"""Out-of-scope detection: a weighted geometric mean of the sigmoids of standardized inputs.

One high input therefore cannot compensate for the others. `csrc/fuzzytext/linear/text_model.hpp`
defines the lexical inputs. None depends on a language.
"""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._io.records import register_record
from fuzzytext.text_classifier.tuning import NOVELTY, NoveltyInput

# The factor on the inlier score of a text that is certainly out of scope. The product is below
# every automatic threshold, but is not 0, which means that no term is known.
REJECTION_FACTOR = 1e-3
MAX_LOG_LENGTH = 50.0


class Column(IntEnum):
    """The columns of `TextScores.novelty_features`."""

    term_count = 0
    similarity = 1
    coverage = 2
    prefix_coverage = 3
    margin = 4
    token_weight = 5
    embedding_similarity = 6  # only with an embedder; NaN for a text that was not embedded


@register_record
class InputTransform(NamedTuple):
    """Maps features to log inputs that do not grow with the text's length."""

    names: list[str]
    log_offsets: Float64Array
    log_length_range: Float64Array  # outside it, the correction for length is constant
    length_exponents: Float64Array

    @classmethod
    def fit(cls, features: FloatArray, inputs: tuple[NoveltyInput, ...], has_ngrams: bool) -> Self:
        names, offsets = [item.name for item in inputs], np.array([i.log_offset for i in inputs])
        log_lengths = _compute_log_lengths(features)
        if has_ngrams:
            floor = np.log(NOVELTY.min_term_count)
            start = max(
                np.quantile(np.append(log_lengths, floor), NOVELTY.term_count_quantile), floor
            )
            exponents = np.array([item.length_exponent for item in inputs], float)
            return cls(names, offsets, np.array([start, MAX_LOG_LENGTH]), exponents)
        uncorrected = cls(names, offsets, np.zeros(2), np.zeros(len(inputs)))
        if not len(features):
            return uncorrected
        length_range = np.quantile(log_lengths, NOVELTY.length_quantiles)
        lengths = np.clip(log_lengths, *length_range)
        lengths -= lengths.mean()
        products = np.einsum("i,ij->j", lengths, uncorrected.transform_features(features))
        exponents = products / (np.square(lengths).sum() + NOVELTY.length_penalty)
        return cls(names, offsets, length_range, exponents)

    def transform_features(self, features: FloatArray) -> Float64Array:
        values = features.take([Column[name] for name in self.names], axis=1)
        start, stop = self.log_length_range
        lengths = np.clip(_compute_log_lengths(features), start, stop) - start
        logs: Float64Array = np.log(np.maximum(values, 0) + self.log_offsets)
        logs -= lengths[:, None] * self.length_exponents
        return logs


def _compute_log_lengths(features: FloatArray) -> Float64Array:
    return np.log1p(features[:, Column.term_count].astype(np.float64))


@register_record
class NoveltyModel(NamedTuple):
    transform: InputTransform
    means: Float64Array
    spreads: Float64Array
    weights: Float64Array  # sum to 1
    min_coverage: float  # a text below it is out of scope, whatever its other inputs
    is_mostly_known: bool  # whether most words of the held-out texts were known
    min_token_weight: float = 0.0  # a text below it is out of scope if its margin is below the mean

    @classmethod
    def fit(cls, features: FloatArray, inputs: tuple[NoveltyInput, ...], has_ngrams: bool) -> Self:
        """Standardize `inputs` on held-out `features`, which may have no rows."""
        transform = InputTransform.fit(features, inputs, has_ngrams)
        values = transform.transform_features(features)
        weights = np.array([item.weight for item in inputs], float)
        shifted_means = np.array([item.prior_mean + item.log_offset for item in inputs])
        prior_means = np.log(shifted_means)
        prior_spreads = np.array([item.prior_spread for item in inputs]) / shifted_means
        count = len(values) + NOVELTY.prior_text_count
        means = prior_means + (values - prior_means).sum(axis=0) / count
        squares = np.square(values - means).sum(axis=0)
        spreads = np.sqrt((squares + NOVELTY.prior_text_count * prior_spreads**2) / count)
        spreads = np.maximum(spreads, NOVELTY.min_spread_fraction * prior_spreads)
        min_coverage, is_mostly_known = 0.0, False
        if has_ngrams and "coverage" in transform.names:
            prior_sum = (
                NOVELTY.prior_text_count * inputs[transform.names.index("coverage")].prior_mean
            )
            mean_coverage = (features[:, Column.coverage].sum() + prior_sum) / count
            is_mostly_known = bool(mean_coverage >= NOVELTY.mostly_known_coverage)
            min_coverage = NOVELTY.content_coverage if is_mostly_known else NOVELTY.word_coverage
        return cls(
            transform, means, spreads, weights / weights.sum(), min_coverage, is_mostly_known
        )

    def fit_min_token_weight(self, training_features: FloatArray) -> Self:
        """Reject texts of only very short words, unless `training_features` show such texts."""
        is_contentless = training_features[:, Column.token_weight] < NOVELTY.content_token_weight
        if is_contentless.mean() >= NOVELTY.contentless_fraction:
            return self
        return self._replace(min_token_weight=NOVELTY.content_token_weight)

    def compute_inlier_scores(self, features: FloatArray) -> Float64Array:
        """Return 0.5 if every input is at its mean, and less as the inputs decrease."""
        z_scores = (self.transform.transform_features(features) - self.means) / self.spreads
        z_scores[np.isnan(z_scores)] = 0
        losses = np.einsum("ij,j->i", np.log1p(np.exp(-z_scores)), self.weights)
        scores: Float64Array = np.exp(-losses)
        is_rejected = features[:, Column.coverage] < self.min_coverage
        is_rejected |= (features[:, Column.token_weight] < self.min_token_weight) & (
            z_scores[:, self.transform.names.index("margin")] < 0
        )
        if self.is_mostly_known:
            is_rejected |= (features[:, Column.margin] <= 0) & (
                features[:, Column.coverage] < NOVELTY.low_coverage
            )
        scores[is_rejected] *= REJECTION_FACTOR
        return scores


@register_record
class LegacyNoveltyModel(NamedTuple):
    """The model in files of formats 1 and 2. It is only loaded, never fitted.

    Four log features are standardized by polynomials in the log length, and their probabilities
    are multiplied.
    """

    log_length_range: Float64Array
    mean_coefficients: Float64Array
    spread_coefficients: Float64Array
    requires_content_word: bool
    weights: tuple[float, ...]  # of the four features, and of the unstandardized similarity

    def compute_inlier_scores(self, features: FloatArray) -> Float64Array:
        shifted = features[:, : Column.token_weight].astype(np.float64)
        shifted[:, Column.margin] = np.maximum(shifted[:, Column.margin] + 0.3, 0.02)
        logs = np.log(shifted + 1e-3)
        x = np.clip(logs[:, :1], *self.log_length_range) - self.log_length_range.mean()
        constant, linear, quadratic = self.mean_coefficients
        spreads = np.exp(self.spread_coefficients[0] + x * self.spread_coefficients[1])
        z = (logs[:, 1:] - constant - x * (linear + x * quadratic)) / np.maximum(spreads, 0.05)
        terms = np.column_stack([-np.minimum(np.logaddexp(0, 1 - z), 4), logs[:, 1]])
        scores = np.exp(np.einsum("ij,j->i", terms, self.weights) / 10)
        similarities = features[:, Column.similarity]
        lacks_content = self.requires_content_word & (similarities <= np.float32(1e-6))
        return np.where(lacks_content, similarities, scores)


type AnyNoveltyModel = NoveltyModel | LegacyNoveltyModel
