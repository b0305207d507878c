"""Fusion of lexical and embedding scores. Only the lexically uncertain texts are embedded."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._base.calibration import Temperature
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.embedding import Embedder, center_embeddings
from fuzzytext.text_classifier.calibration import HeldOutLabels, compute_logits, compute_softmax
from fuzzytext.text_classifier.embedding_classifier import (
    EmbeddingClassifier,
    EmbeddingScores,
    EmbeddingWeights,
)
from fuzzytext.text_classifier.novelty_detection import Column, NoveltyModel
from fuzzytext.text_classifier.protocols import TextScores
from fuzzytext.text_classifier.score_fusion import fit_source_weights, list_bias_sources
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import EMBEDDING

# The `similarities` of a text that has an embedding but no known term.
MIN_SIMILARITY = 1e-6


@register_record
class Cascade(NamedTuple):
    """Selects the texts to embed, and combines their scores into log odds."""

    lexical_temperature: Temperature
    lexical_novelty_model: NoveltyModel | None
    source_weights: Float64Array  # of the lexical log odds and of the `EmbeddingScores`
    class_biases: Float64Array
    # A text is not embedded if its lexical log odds lead by at least `min_gap`, and its lexical
    # inlier score is at least `min_inlier_score`.
    min_gap: float | None  # None if every text is embedded
    min_inlier_score: float

    @classmethod
    def fit(
        cls,
        lexical: TextScores,
        embedded: EmbeddingScores,
        labels: HeldOutLabels,
        data: TrainingSet,
        temperature: Temperature,
        novelty_model: NoveltyModel | None,
    ) -> Self:
        """Fit to held-out scores. `temperature` and `novelty_model` are the lexical model's."""
        bias_sources, bias_priors = list_bias_sources(data)
        weights = fit_source_weights(
            [compute_logits(lexical, temperature), *embedded, *bias_sources],
            [*EMBEDDING.source_priors, *bias_priors],
            labels,
            data,
        )
        biases = np.einsum(
            "k,kc->c", weights[3:], np.reshape(bias_sources, (-1, data.labels.n_columns))
        )
        cascade = cls(temperature, novelty_model, np.maximum(weights[:3], 0), biases, None, 0.0)
        if data.is_multilabel or len(lexical.scores) < EMBEDDING.min_cascade_text_count:
            return cascade
        return cascade._fit_thresholds(lexical, embedded, data.class_count)

    def _fit_thresholds(
        self, lexical: TextScores, embedded: EmbeddingScores, class_count: int
    ) -> Self:
        """Skip as many texts as possible while the expected loss of accuracy is negligible.

        The loss is computed from the fused probabilities, which vary less than counts of errors.
        """
        rows = np.arange(len(lexical.scores))
        fused_scores = self.fuse_scores(lexical, rows, embedded).scores[:, :class_count]
        probabilities = compute_softmax(fused_scores)
        lexical_classes = lexical.scores[:, :class_count].argmax(axis=1)
        losses = probabilities.max(axis=1) - probabilities[rows, lexical_classes]
        inlier_scores = self._compute_inlier_scores(lexical)
        min_inlier_score = float(np.quantile(inlier_scores, EMBEDDING.novel_fraction))
        gaps = self._compute_gaps(lexical)
        candidates = np.flatnonzero((inlier_scores >= min_inlier_score) & (gaps > 0))
        order = candidates[np.argsort(-gaps[candidates], kind="stable")]
        count = np.count_nonzero(losses[order].cumsum() <= EMBEDDING.max_accuracy_loss * len(rows))
        if count == 0:
            return self
        min_gap = max(float(gaps[order[count - 1]]), EMBEDDING.min_gap)
        return self._replace(min_gap=min_gap, min_inlier_score=min_inlier_score)

    def _compute_gaps(self, lexical: TextScores) -> Float32Array:
        top_two = np.sort(compute_logits(lexical, self.lexical_temperature))[:, -2:]
        return np.asarray((top_two[:, 1] - top_two[:, 0]) * (lexical.similarities > 0))

    def _compute_inlier_scores(self, lexical: TextScores) -> NDArray[np.floating]:
        if self.lexical_novelty_model is None:
            return lexical.similarities
        return self.lexical_novelty_model.compute_inlier_scores(lexical.novelty_features)

    def find_uncertain_rows(self, lexical: TextScores) -> NDArray[np.intp]:
        if self.min_gap is None:
            return np.arange(len(lexical.scores))
        return np.flatnonzero(
            (self._compute_gaps(lexical) < self.min_gap)
            | (self._compute_inlier_scores(lexical) < self.min_inlier_score)
        )

    def fuse_scores(
        self, lexical: TextScores, rows: NDArray[np.intp], embedded: EmbeddingScores
    ) -> TextScores:
        """Return log odds for all texts, given the `embedded` scores of those in `rows`."""
        logits = compute_logits(lexical, self.lexical_temperature)
        lexical_weight, discriminant_weight, neighbor_weight = self.source_weights
        logits[rows] = (
            lexical_weight * logits[rows]
            + discriminant_weight * embedded.discriminants
            + neighbor_weight * embedded.neighbor_cosines
            + self.class_biases
        )

        features = np.zeros((len(logits), len(Column)), np.float32)
        features[:, : lexical.novelty_features.shape[1]] = lexical.novelty_features
        features[:, Column.similarity] = lexical.similarities
        features[:, Column.embedding_similarity] = np.nan
        features[rows, Column.embedding_similarity] = embedded.neighbor_cosines[
            np.arange(len(rows)), logits[rows].argmax(axis=1)
        ]
        similarities = lexical.similarities.copy()
        has_embedding = embedded.neighbor_cosines.any(axis=1)
        similarities[rows] = np.maximum(similarities[rows], MIN_SIMILARITY * has_embedding)
        return TextScores(logits, np.ones(len(logits)), similarities, features)


@register_record
class EmbeddingModel(NamedTuple):
    """The saved state that an embedder adds to a `TextClassifier`."""

    mean: Float32Array  # of the training embeddings
    weights: EmbeddingWeights
    cascade: Cascade


class EmbeddingPredictor:
    def __init__(self, model: EmbeddingModel, embedder: Embedder) -> None:
        self._model, self._embedder = model, embedder
        self._classifier = EmbeddingClassifier(model.weights)

    def refine_scores(
        self, texts: Texts, lexical: TextScores, context: ExecutionContext
    ) -> TextScores:
        """Embed the `texts` whose `lexical` scores are uncertain, and return the fused scores."""
        rows = self._model.cascade.find_uncertain_rows(lexical)
        vectors = center_embeddings(self._embedder.embed_texts(texts.take(rows)), self._model.mean)
        embedded = self._classifier.compute_scores(vectors, context)
        return self._model.cascade.fuse_scores(lexical, rows, embedded)
