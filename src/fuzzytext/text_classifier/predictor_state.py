"""Conversion between a predictor and the fields in which `TextClassifier` saves it."""

from typing import Any, NamedTuple, Self

from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier.linear_predictor import LinearModel, LinearPredictor
from fuzzytext.text_classifier.predictors import MatrixPredictor, ProfilePredictor
from fuzzytext.text_classifier.protocols import Predictor


class PredictorState(NamedTuple):
    vectorizer: Vectorizer | None = None
    estimator: Any = None
    linear_model: LinearModel | None = None
    prototypes: Any = None
    stop_word_columns: Any = None

    @classmethod
    def from_predictor(cls, predictor: Predictor) -> Self:
        match predictor:
            case LinearPredictor(vectorizers=[vectorizer, *extra_vectorizers]):
                model = LinearModel(extra_vectorizers, predictor.blocks, predictor.weights)
                return cls(vectorizer, linear_model=model)
            case MatrixPredictor(vectorizer, estimator, prototypes, stop_word_columns):
                return cls(vectorizer, estimator, None, prototypes, stop_word_columns)
            case ProfilePredictor(estimator):
                return cls(estimator=estimator)
        raise TypeError(f"predictor has the unknown type {type(predictor).__name__}")

    def build_predictor(self, class_count: int) -> Predictor:
        if self.vectorizer is None:
            return ProfilePredictor(self.estimator, class_count)
        if self.linear_model:
            extra_vectorizers, blocks, weights = self.linear_model
            return LinearPredictor([self.vectorizer, *extra_vectorizers], blocks, weights)
        return MatrixPredictor(
            self.vectorizer, self.estimator, self.prototypes, self.stop_word_columns, class_count
        )
