"""Candidate methods, their evaluation on held-out texts, and the choice among them."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import FloatArray
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.progress import ProgressCallback
from fuzzytext.features.pruning import EmptyVocabularyError
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier.folds import Fold, iter_fold_scores
from fuzzytext.text_classifier.linear_trainer import LinearTrainer
from fuzzytext.text_classifier.multilabel import (
    MultilabelModel,
    compute_macro_f1,
    fit_multilabel_model,
)
from fuzzytext.text_classifier.protocols import TextScores, Trainer
from fuzzytext.text_classifier.trainers import (
    MatrixTrainer,
    ProfileTrainer,
    VectorizedCorpus,
    is_profile_method,
)
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import SELECTION


class Evaluation(NamedTuple):
    """A method's results on the held-out texts. The scores are 0 if there are none."""

    score: float  # accuracy, or micro-F1
    macro_f1: float
    multilabel_model: MultilabelModel | None


def make_trainers(
    method: Any,
    vectorizer: Vectorizer | None,
    data: TrainingSet,
    rng: np.random.Generator,
    context: ExecutionContext,
    *,
    has_embedder: bool,
) -> dict[str, Trainer]:
    """Return a trainer for each candidate method, by name. The first is the default method."""
    default_method, *alternatives = _list_candidates(method, data, has_embedder)
    get_corpus = cache(lambda: VectorizedCorpus.from_texts(data.texts, vectorizer, context))

    def make_trainer(candidate: Any) -> Trainer:
        if is_profile_method(candidate):
            return ProfileTrainer(candidate, data)
        if isinstance(candidate, str) and candidate == "linear" and vectorizer is None:
            return LinearTrainer(data, rng, context)
        return MatrixTrainer(candidate, get_corpus(), data)

    name = default_method if isinstance(default_method, str) else type(default_method).__name__
    try:
        trainers = {name: make_trainer(default_method)}
    except EmptyVocabularyError:
        if vectorizer is not None:
            raise
        raise EmptyVocabularyError(
            f"empty vocabulary: the {data.example_count} texts contain no words; for emoji or "
            "symbols, use method='linear' on short texts, or pass "
            "vectorizer=Vectorizer('char', ngram_range=(1, 3))"
        ) from None
    # Unlike the linear method, the alternatives ignore one-letter words.
    with suppress(EmptyVocabularyError):
        trainers |= {candidate: make_trainer(candidate) for candidate in alternatives}
    return trainers


def _list_candidates(method: Any, data: TrainingSet, has_embedder: bool) -> list[Any]:
    labels = data.labels
    if not (isinstance(method, str) and method == "auto"):
        return [method]
    if (
        labels.n_columns > SELECTION.max_linear_classes
        or labels.n_rows * labels.n_columns > SELECTION.max_dual_count
    ):
        return ["rocchio"]
    if has_embedder or data.weights is not None:
        return ["linear"]
    limit = SELECTION.max_comparison_characters
    is_small_corpus = data.texts.count_characters(limit + 1) <= limit
    return ["linear", "rocchio", "neighbors"] if is_small_corpus else ["linear"]


def estimate_standard_error(test_count: int) -> float:
    """Return the approximate standard error of the difference between two methods' scores."""
    return float(0.5 / np.sqrt(test_count) + 1 / test_count)


def _compute_min_gain(default_trainer: Trainer, test_count: int) -> float:
    """Return by how much an alternative's held-out score must exceed the default method's."""
    has_ngrams = isinstance(default_trainer, LinearTrainer) and default_trainer.has_ngrams
    error_count = SELECTION.short_text_standard_errors if has_ngrams else 1
    return error_count * estimate_standard_error(max(test_count, 1))


def evaluate_candidates(
    trainers: dict[str, Trainer],
    data: TrainingSet,
    folds: list[Fold],
    context: ExecutionContext,
    progress_callback: ProgressCallback | None,
) -> dict[str, TextScores]:
    """Return each method's held-out scores, concatenated over `folds`.

    An alternative is dropped unless it beats the default method on the first fold by more than
    the minimum gain.
    """
    if not folds:
        return {}
    results: dict[str, TextScores] = {}
    first_test_indices = folds[0].test_indices
    test_count = sum(len(fold.test_indices) for fold in folds)
    margin = _compute_min_gain(next(iter(trainers.values())), test_count)
    min_correct_count = 0.0
    for index, (name, trainer) in enumerate(trainers.items()):
        if progress_callback:
            progress_callback(1 + index, 2 + len(trainers))
        if min_correct_count >= len(first_test_indices):
            break
        fold_scores = iter_fold_scores(trainer, data.texts, folds, context)
        first_scores = next(fold_scores)
        correct_count = _count_correct(first_scores, first_test_indices, data.example_labels)
        if index == 0:
            min_correct_count = correct_count + margin * len(first_test_indices)
        elif correct_count <= min_correct_count:
            continue
        results[name] = TextScores(
            *map(np.concatenate, zip(first_scores, *fold_scores, strict=True))
        )
    return results


def _count_correct(result: TextScores, test_indices: NDArray[np.int64], labels: CsrMatrix) -> int:
    """Return the number of test texts whose top-scoring class is one of their labels."""
    predicted = np.full(labels.n_rows, -1)
    predicted[test_indices] = result.scores[:, : labels.n_columns].argmax(axis=1)
    return int(np.sum(predicted[labels.expand_row_indices()] == labels.columns))


def evaluate_scores(
    scores: FloatArray, test_indices: NDArray[np.int64], data: TrainingSet
) -> Evaluation:
    """Evaluate the held-out `scores`, which have a row for each of `test_indices`."""
    labels, scores = data.example_labels, scores[:, : data.class_count]
    if data.is_multilabel:
        model, micro_f1, macro_f1 = fit_multilabel_model(scores, test_indices, labels)
        return Evaluation(micro_f1, macro_f1, model)
    y_true, y_pred = labels.columns[test_indices], scores.argmax(axis=1)
    true_positives, predicted_counts, support = (
        np.bincount(classes, minlength=data.class_count)
        for classes in (y_true[y_true == y_pred], y_pred, y_true)
    )
    accuracy = float(true_positives.sum() / max(len(y_true), 1))
    return Evaluation(accuracy, compute_macro_f1(true_positives, predicted_counts, support), None)


def select_method(
    trainers: dict[str, Trainer], evaluations: dict[str, Evaluation], test_count: int
) -> str:
    """Select the first of `trainers`, unless another scores higher by the minimum gain."""
    default_method = next(iter(trainers))
    margin = _compute_min_gain(trainers[default_method], test_count)
    return max(
        evaluations, key=lambda name: evaluations[name].score + margin * (name == default_method)
    )
