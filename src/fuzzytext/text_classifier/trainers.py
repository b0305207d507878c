"""Trainers for the predictors in `predictors.py`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.neighbors import KNeighbors
from fuzzytext.classify.rocchio import Rocchio
from fuzzytext.classify.svm import LinearSVM
from fuzzytext.features.stop_words import get_english_stop_words
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.profiles.classifier import ProfileClassifier
from fuzzytext.text_classifier.predictors import MatrixPredictor, ProfilePredictor
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import SELECTION
lazy from fuzzytext.art.artmap import FuzzyARTMAP
lazy from fuzzytext.classify.fuzzy_neighbors import FuzzyKNeighbors
lazy from fuzzytext.classify.lvq import LVQ
lazy from fuzzytext.classify.rbf.network import RBFNetwork

# The lambdas defer each lazy import until its method is used.
ESTIMATOR_TYPES: Mapping[str, Callable[[], type[Any]]] = frozendict(
    {
        "linear": lambda: LinearSVM,
        "rocchio": lambda: Rocchio,
        "neighbors": lambda: KNeighbors,
        "fuzzy-neighbors": lambda: FuzzyKNeighbors,
        "lvq": lambda: LVQ,
        "artmap": lambda: FuzzyARTMAP,
        "rbf": lambda: RBFNetwork,
    }
)


def is_profile_method(method: Any) -> bool:
    return (
        method == "profiles" if isinstance(method, str) else isinstance(method, ProfileClassifier)
    )


class ProfileTrainer(NamedTuple):
    method: Any
    data: TrainingSet

    def train(self, row_indices: NDArray[np.int64], context: ExecutionContext) -> ProfilePredictor:
        if isinstance(self.method, str):
            estimator = ProfileClassifier(
                profile_size=SELECTION.profile_size, n_jobs=context.thread_count
            )
        else:
            estimator = clone(self.method)
        label_rows, classes = _repeat_labels(self.data, row_indices)
        estimator.fit(self.data.texts.take(label_rows), classes)
        return ProfilePredictor(estimator, self.data.labels.n_columns)


class VectorizedCorpus(NamedTuple):
    vectorizer: Vectorizer
    matrix: Any  # with an empty last column, for unknown terms
    stop_word_columns: NDArray[np.int32]

    @classmethod
    def from_texts(
        cls, texts: Texts, template: Vectorizer | None, context: ExecutionContext
    ) -> Self:
        vectorizer = Vectorizer(weighting="lsc") if template is None else clone(template)
        vectorizer.set_params(n_jobs=context.thread_count, dtype=np.float32)
        matrix: Any = vectorizer.fit_transform(texts)
        matrix.resize((matrix.shape[0], matrix.shape[1] + 1))
        return cls(vectorizer, matrix, _find_stop_word_columns(vectorizer, context))


class MatrixTrainer(NamedTuple):
    method: Any
    corpus: VectorizedCorpus
    data: TrainingSet

    def train(self, row_indices: NDArray[np.int64], context: ExecutionContext) -> MatrixPredictor:
        vectorizer, matrix, stop_word_columns = self.corpus
        label_rows, classes = _repeat_labels(self.data, row_indices)
        estimator = self._make_estimator(len(label_rows), context)
        is_builtin = type(estimator).__module__.startswith("fuzzytext.")
        if (
            self.data.is_multilabel
            and is_builtin
            and get_tags(estimator).classifier_tags.multi_label
        ):
            rows = row_indices.repeat(self.data.count_repeats(row_indices))
            estimator.fit(matrix[rows], self.data.labels.to_csr()[rows])
        else:
            estimator.fit(matrix[label_rows], classes)
        prototypes = None
        if not hasattr(estimator, "score_rows"):
            prototypes = Rocchio(n_jobs=context.thread_count).fit(matrix[label_rows], classes)
        return MatrixPredictor(
            vectorizer, estimator, prototypes, stop_word_columns, self.data.labels.n_columns
        )

    def _make_estimator(self, n_rows: int, context: ExecutionContext) -> Any:
        if not isinstance(self.method, str):
            return clone(self.method)
        estimator = ESTIMATOR_TYPES[self.method]()(n_jobs=context.thread_count)
        if isinstance(estimator, KNeighbors):
            estimator.n_neighbors = min(estimator.n_neighbors, n_rows)
        return estimator


def _repeat_labels(
    data: TrainingSet, row_indices: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Return the row and class of each label in `row_indices`, repeated by the row's weight."""
    label_rows, classes = data.flatten_labels(row_indices)
    repeats = data.count_repeats(label_rows)
    return label_rows.repeat(repeats), classes.repeat(repeats)


def _find_stop_word_columns(vectorizer: Vectorizer, context: ExecutionContext) -> NDArray[np.int32]:
    """Return the columns of the English stop words, which do not count towards similarity."""
    if vectorizer.analyzer != "word":
        return np.zeros(0, np.int32)
    return vectorizer.count_terms(read_texts([" ".join(get_english_stop_words())]), context).columns
