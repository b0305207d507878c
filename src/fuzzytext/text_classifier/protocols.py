"""The interfaces that every classification method implements."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import FloatArray
from fuzzytext._runtime.context import ExecutionContext


class TextScores(NamedTuple):
    """A predictor's output, with one row per text."""

    scores: FloatArray  # one column per class
    magnitudes: FloatArray  # the scale of each row's scores; see `Temperature`
    similarities: FloatArray  # to the training texts; 0 for a text with no known term
    novelty_features: FloatArray  # the inputs of `NoveltyModel`; no columns if the method has none


class Predictor(Protocol):
    """A fitted method."""

    def compute_scores(self, texts: Texts, context: ExecutionContext) -> TextScores: ...

    def compute_contributions(
        self, text: Texts, class_index: int, context: ExecutionContext
    ) -> tuple[list[str], NDArray[Any]]:
        """Return one text's terms, and what each adds to the class's score above the mean."""


class Trainer(Protocol):
    """A method and its preprocessed training texts."""

    def train(self, row_indices: NDArray[np.int64], context: ExecutionContext) -> Predictor: ...
