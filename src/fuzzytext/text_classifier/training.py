"""The steps of `TextClassifier.fit`: select a method, calibrate it, and train it on all rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._base.calibration import Temperature
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.progress import ProgressCallback
from fuzzytext.features.embedding import center_embeddings
from fuzzytext.text_classifier.calibration import (
    HeldOutLabels,
    calibrate_temperature,
    compute_inlier_scores,
    compute_logits,
    fit_min_similarity,
)
from fuzzytext.text_classifier.cascade import Cascade, EmbeddingModel
from fuzzytext.text_classifier.embedding_classifier import (
    EmbeddingClassifier,
    EmbeddingScores,
    EmbeddingWeights,
)
from fuzzytext.text_classifier.folds import Fold, make_training_folds
from fuzzytext.text_classifier.linear_trainer import LinearTrainer
from fuzzytext.text_classifier.model_selection import (
    Evaluation,
    evaluate_candidates,
    evaluate_scores,
    select_method,
)
from fuzzytext.text_classifier.novelty_detection import Column, NoveltyModel
from fuzzytext.text_classifier.protocols import Predictor, TextScores, Trainer
from fuzzytext.text_classifier.score_fusion import fit_source_weights, list_bias_sources
from fuzzytext.text_classifier.trainers import ProfileTrainer
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import CALIBRATION, IMBALANCE, NOVELTY, NoveltyInput


class FittedModel(NamedTuple):
    method: str
    predictor: Predictor
    embedding_model: EmbeddingModel | None
    temperature: Temperature
    novelty_model: NoveltyModel | None
    min_similarity: float
    evaluations: dict[str, Evaluation]  # on the held-out texts, by method
    held_out_count: int


def train_model(
    trainers: dict[str, Trainer],
    data: TrainingSet,
    embeddings: Float32Array | None,
    rng: np.random.Generator,
    context: ExecutionContext,
    progress_callback: ProgressCallback | None,
) -> FittedModel:
    """Fit the best of `trainers`, fused with `embeddings` if those are given."""
    folds = make_training_folds(data, rng, context)
    test_indices = np.concatenate([np.zeros(0, np.int64), *(fold.test_indices for fold in folds)])
    labels = _collect_labels(data, test_indices)
    results = evaluate_candidates(trainers, data, folds, context, progress_callback)
    results = results or {next(iter(trainers)): _make_empty_scores(data.labels.n_columns)}
    evaluations = {
        name: evaluate_scores(result.scores, test_indices, data) for name, result in results.items()
    }
    method = select_method(trainers, evaluations, len(test_indices))
    trainer, held_out = trainers[method], results[method]

    all_rows, offsets, novelty_model = np.arange(data.labels.n_rows), None, None
    has_ngrams = isinstance(trainer, LinearTrainer) and trainer.has_ngrams
    predictor: Predictor
    if isinstance(trainer, LinearTrainer):
        offsets = _fit_class_offsets(held_out, labels, data, trainer.prior_scale)
        predictor = trainer.train(all_rows, context, offsets)
        if offsets is not None:
            held_out = held_out._replace(scores=held_out.scores + offsets)
        inputs = NOVELTY.short_text_inputs if has_ngrams else NOVELTY.long_text_inputs
        novelty_model = _fit_novelty_model(held_out, inputs, has_ngrams)
        if has_ngrams:
            step = 1 + data.example_count // NOVELTY.content_sample_size
            sample = data.texts.take(np.arange(0, data.example_count, step))
            features = predictor.compute_scores(sample, context).novelty_features
            novelty_model = novelty_model.fit_min_token_weight(features)
        prior_scale, max_threshold = trainer.prior_scale, CALIBRATION.max_novelty_threshold
    else:
        predictor, prior_scale = trainer.train(all_rows, context), None
        max_threshold = 1.0 if isinstance(trainer, ProfileTrainer) else CALIBRATION.max_threshold
    temperature = calibrate_temperature(held_out, labels, data.class_count, prior_scale)

    embedding_model = None
    if embeddings is not None:
        mean = embeddings[: data.example_count].mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors = center_embeddings(embeddings, mean)
        if not vectors.any():
            raise ValueError(
                "embedder returned the same vector for every training text; "
                "check that it supports their language, or pass no embedder"
            )
        embedded = _score_held_out_embeddings(vectors, data, folds, context)
        cascade = Cascade.fit(held_out, embedded, labels, data, temperature, novelty_model)
        weights = EmbeddingWeights.fit(vectors, data, all_rows, context)
        embedding_model = EmbeddingModel(mean, weights, cascade)
        # Standardize as if every text were embedded, so that a skipped one counts as typical.
        all_fused = cascade.fuse_scores(held_out, np.arange(len(test_indices)), embedded)
        novelty_model = _fit_novelty_model(all_fused, NOVELTY.fused_inputs, has_ngrams)
        rows = cascade.find_uncertain_rows(held_out)
        held_out = cascade.fuse_scores(
            held_out, rows, EmbeddingScores(*(scores[rows] for scores in embedded))
        )
        temperature = calibrate_temperature(held_out, labels, data.class_count, prior_scale=1)
        max_threshold = CALIBRATION.max_novelty_threshold

    if held_out is not results[method]:
        evaluations[method] = evaluate_scores(held_out.scores, test_indices, data)
    inlier_scores = compute_inlier_scores(held_out, novelty_model, temperature, data.class_count)
    return FittedModel(
        method,
        predictor,
        embedding_model,
        temperature,
        novelty_model,
        fit_min_similarity(inlier_scores, max_threshold),
        evaluations,
        len(test_indices),
    )


def _collect_labels(data: TrainingSet, test_indices: NDArray[np.int64]) -> HeldOutLabels:
    label_rows, classes = data.flatten_labels(test_indices)
    held_out_rows = np.zeros(data.labels.n_rows, np.int64)
    held_out_rows[test_indices] = np.arange(len(test_indices))
    order = np.argsort(held_out_rows[label_rows], kind="stable")
    label_rows = label_rows[order]
    weights = None if data.weights is None else data.weights[label_rows]
    return HeldOutLabels(held_out_rows[label_rows], classes[order], weights)


def _make_empty_scores(column_count: int) -> TextScores:
    features = np.zeros((0, Column.embedding_similarity), np.float32)
    return TextScores(np.zeros((0, column_count), np.float32), np.zeros(0), np.zeros(0), features)


def _fit_class_offsets(
    held_out: TextScores, labels: HeldOutLabels, data: TrainingSet, prior_scale: float
) -> Float64Array | None:
    """Return what to add to each class's score, because an SVM underrates rare classes."""
    sources, priors = list_bias_sources(data)
    if not sources:
        return None
    temperature = calibrate_temperature(held_out, labels, data.class_count, prior_scale)
    score_weight, *bias_weights = fit_source_weights(
        [compute_logits(held_out, temperature), *sources],
        [IMBALANCE.score_prior, *priors],
        labels,
        data,
    )
    biases: Float64Array = np.einsum("k,kc->c", bias_weights, sources)
    return biases / (temperature.scale * max(score_weight, IMBALANCE.min_score_weight))


def _fit_novelty_model(
    held_out: TextScores, inputs: tuple[NoveltyInput, ...], has_ngrams: bool
) -> NoveltyModel:
    return NoveltyModel.fit(
        held_out.novelty_features[held_out.similarities > 0], inputs, has_ngrams
    )


def _score_held_out_embeddings(
    vectors: Float32Array, data: TrainingSet, folds: list[Fold], context: ExecutionContext
) -> EmbeddingScores:
    no_scores = np.zeros((0, data.labels.n_columns), np.float32)
    blocks = [EmbeddingScores(no_scores, no_scores)]
    for test_indices, train_indices in folds:
        classifier = EmbeddingClassifier(
            EmbeddingWeights.fit(vectors, data, train_indices, context)
        )
        blocks.append(classifier.compute_scores(vectors[test_indices], context))
    return EmbeddingScores(*map(np.concatenate, zip(*blocks, strict=True)))
