"""Predictors that wrap a `ProfileClassifier`, or a vectorizer and a matrix classifier."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.rocchio import Rocchio
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.profiles.classifier import ProfileClassifier
from fuzzytext.text_classifier.protocols import TextScores

# The attributes in which a classifier may hold a row of term weights per class.
WEIGHT_ATTRIBUTES = ("prototypes_", "coef_", "feature_log_prob_")


class ProfilePredictor(NamedTuple):
    estimator: ProfileClassifier
    n_classes: int

    def compute_scores(self, texts: Texts, context: ExecutionContext) -> TextScores:
        batches = list(self.estimator.iter_distances(texts, context.hide_progress()))
        scores = np.concatenate(
            [batch.compute_similarities(self.estimator.profile_size) for batch in batches]
        )
        has_no_match = np.concatenate(
            [self.estimator.find_unmatched_texts(batch) for batch in batches]
        )
        return TextScores(
            scores=_expand_class_columns(scores, self.estimator.classes_, self.n_classes),
            magnitudes=1 / np.concatenate([batch.profile_sizes + 1 for batch in batches]),
            similarities=scores.max(axis=1) * ~has_no_match,
            novelty_features=scores[:, :0],
        )

    def compute_contributions(
        self, text: Texts, class_index: int, context: ExecutionContext
    ) -> tuple[list[str], NDArray[Any]]:
        raise ValueError("method='profiles' has no term weights; use method='linear'")


class MatrixPredictor(NamedTuple):
    """The estimator's input has an extra last column, for out-of-vocabulary terms."""

    vectorizer: Vectorizer
    estimator: Any
    prototypes: Rocchio | None  # measures similarity if `estimator` cannot
    stop_word_columns: NDArray[np.int32]
    n_classes: int

    def compute_scores(self, texts: Texts, context: ExecutionContext) -> TextScores:
        rows = self.vectorizer.transform_rows(texts, unseen=True, context=context.hide_progress())
        scorer = self.prototypes or self.estimator
        scores, similarities = scorer.score_rows(rows, context)
        classes, magnitudes = scorer.classes_, np.abs(scores).max(axis=1)
        if self.prototypes and rows.n_rows:
            scores = _compute_sklearn_scores(self.estimator, rows.to_csr())
            classes, magnitudes = self.estimator.classes_, np.ones(rows.n_rows)
        return TextScores(
            scores=_expand_class_columns(scores, classes, self.n_classes),
            magnitudes=magnitudes,
            similarities=np.maximum(similarities, 0) * self._compute_content_fractions(rows),
            novelty_features=scores[:, :0],
        )

    def compute_contributions(
        self, text: Texts, class_index: int, context: ExecutionContext
    ) -> tuple[list[str], NDArray[Any]]:
        row = self.vectorizer.transform_rows(text, unseen=True, context=context.hide_progress())
        is_known = row.columns < row.n_columns - 1
        classes = self.estimator.classes_
        estimator_class = min(int(np.searchsorted(classes, class_index)), len(classes) - 1)
        contributions = _compute_term_contributions(self.estimator, row, estimator_class)
        return self.vectorizer.get_term_names(row.columns[is_known]), contributions[is_known]

    def _compute_content_fractions(self, rows: CsrMatrix) -> FloatArray:
        """Return a row's norm without stop words over its norm on known terms, at least 1e-3."""
        is_content = np.ones(rows.n_columns, bool)
        is_content[self.stop_word_columns] = is_content[-1] = False
        squares = np.append(rows.values**2, np.float32(0))
        squares[:-1] *= rows.columns != rows.n_columns - 1
        # `reduceat` gives arbitrary sums for an empty row, whose similarity is 0 regardless.
        known_sums = np.add.reduceat(squares, rows.offsets[:-1])
        squares[:-1] *= is_content.take(rows.columns)
        content_sums = np.add.reduceat(squares, rows.offsets[:-1])
        fractions: FloatArray = np.sqrt(np.maximum(content_sums / (known_sums + 1e-30), 1e-6))
        return fractions


def _expand_class_columns(scores: FloatArray, classes: NDArray[Any], n_classes: int) -> FloatArray:
    """Add a column, with each row's minimum score, for each class that had no training example."""
    if len(classes) == n_classes:
        return scores
    expanded = np.repeat(scores.min(axis=1, keepdims=True), n_classes, axis=1)
    expanded[:, classes] = scores
    return expanded


def _compute_sklearn_scores(estimator: Any, matrix: Any) -> Any:
    """Return a score per class from the most informative method that `estimator` has."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(matrix), np.float64)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    if hasattr(estimator, "predict_proba"):
        return np.log(np.maximum(estimator.predict_proba(matrix), 1e-12), dtype=np.float64)
    return np.equal.outer(estimator.predict(matrix), estimator.classes_).astype(np.float64)


def _compute_term_contributions(estimator: Any, row: CsrMatrix, class_index: int) -> Float64Array:
    if hasattr(estimator, "compute_term_weights"):
        return np.asarray(estimator.compute_term_weights(row, class_index))
    attribute = next((name for name in WEIGHT_ATTRIBUTES if hasattr(estimator, name)), None)
    if attribute is None:
        raise ValueError(f"{type(estimator).__name__} has no term weights; use method='linear'")
    weights = getattr(estimator, attribute)[:, row.columns]
    weights = weights.toarray() if hasattr(weights, "toarray") else weights
    weights = np.vstack([-weights, weights]) if len(weights) == 1 else weights
    return np.asarray((weights[class_index] - weights.mean(axis=0)) * row.values, np.float64)
