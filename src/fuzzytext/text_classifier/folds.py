"""Held-out folds that keep duplicate texts together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.text_classifier.protocols import TextScores, Trainer
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import FOLDS, IMBALANCE

type Indices = NDArray[np.int64]


class Fold(NamedTuple):
    test_indices: Indices
    train_indices: Indices


def find_duplicates(texts: Texts, context: ExecutionContext) -> Indices:
    """Return, for each text, the index of the first text equal to it up to case and whitespace."""
    return _core.find_duplicates(texts, long_text_length=0, prefix_length=0, context=context)


def find_duplicate_groups(texts: Texts, context: ExecutionContext) -> Indices:
    """Return each text's group id: the index of its first duplicate or near-duplicate."""
    group_ids = _core.find_duplicates(
        texts,
        long_text_length=FOLDS.long_text_length,
        prefix_length=FOLDS.duplicate_prefix_length,
        context=context,
    )
    template_count = max(2, min(FOLDS.template_count, len(group_ids) / FOLDS.template_ratio))
    templated = np.flatnonzero(np.bincount(group_ids)[group_ids] >= template_count)
    group_ids[templated] = templated[find_duplicates(texts.take(templated), context)]
    return group_ids


def make_training_folds(
    data: TrainingSet, rng: np.random.Generator, context: ExecutionContext
) -> list[Fold]:
    """Return folds of the examples. Every fold trains on the other rows of `data`."""
    examples = data.texts.take(np.arange(data.example_count))
    other_rows = np.arange(data.example_count, len(data.texts))
    return [
        Fold(test_indices, np.concatenate([train_indices, other_rows]))
        for test_indices, train_indices in make_folds(
            examples, data.example_labels, data.is_multilabel, rng, context
        )
    ]


def make_folds(
    texts: Texts,
    labels: CsrMatrix,
    is_multilabel: bool,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> list[Fold]:
    """Return folds with disjoint, stratified test sets that leave each class a training example.

    To prevent leakage, a duplicate group is held out as a whole, and one of its texts is tested.
    """
    group_ids = find_duplicate_groups(texts, context)
    order = rng.permutation(np.flatnonzero(group_ids == np.arange(len(group_ids))))
    order = _choose_representatives(group_ids, rng)[order]
    if not is_multilabel:
        order = order[np.argsort(labels.columns[order], kind="stable")]
    order = _exclude_groups(order, group_ids, labels, labels.count_column_entries() == 1)
    n_folds = max(FOLDS.min_folds, -(-len(order) // FOLDS.max_fold_size))
    n_used = min(len(order), n_folds, -(-FOLDS.target_test_count * n_folds // max(len(order), 1)))
    if not is_multilabel:
        n_used = max(n_used, min(len(order), _count_rare_class_folds(labels, n_folds)))
    label_rows = labels.expand_row_indices()
    folds = []
    for start in range(n_used):
        test_indices = order[start::n_folds]
        is_training_label = ~_mark_groups(test_indices, group_ids)[label_rows]
        is_class_empty = (
            np.bincount(labels.columns[is_training_label], minlength=labels.n_columns) == 0
        )
        test_indices = _exclude_groups(test_indices, group_ids, labels, is_class_empty)
        train_indices = np.flatnonzero(~_mark_groups(test_indices, group_ids))
        if len(test_indices) and np.diff(labels.offsets)[train_indices].any():
            folds.append(Fold(test_indices, train_indices))
    return folds


def _count_rare_class_folds(labels: CsrMatrix, fold_count: int) -> int:
    """Return how many of `fold_count` folds hold out enough examples of the rare classes."""
    sizes = labels.count_column_entries()
    is_rare = (sizes > 1) & (sizes < IMBALANCE.min_class_fraction * sizes.mean())
    if is_rare.mean() < IMBALANCE.min_rare_class_fraction:
        return 0
    rare_count = int(sizes[is_rare].sum())
    return min(FOLDS.min_folds, -(-IMBALANCE.target_test_count * fold_count // rare_count))


def _choose_representatives(group_ids: Indices, rng: np.random.Generator) -> Indices:
    """Return a random member of each group, indexed by group id.

    The first member would be biased if duplicates differ in label and rows are sorted by label.
    """
    representatives = np.arange(len(group_ids))
    members = rng.permutation(np.flatnonzero(np.bincount(group_ids)[group_ids] > 1))
    groups, first_indices = np.unique(group_ids[members], return_index=True)
    representatives[groups] = members[first_indices]
    return representatives


def _exclude_groups(
    row_indices: Indices, group_ids: Indices, labels: CsrMatrix, class_mask: NDArray[np.bool_]
) -> Indices:
    """Return the `row_indices` whose duplicate group has no label in `class_mask`."""
    excluded_rows = labels.expand_row_indices()[class_mask[labels.columns]]
    return row_indices[~_mark_groups(excluded_rows, group_ids)[row_indices]]


def _mark_groups(row_indices: Indices, group_ids: Indices) -> NDArray[np.bool_]:
    """Return a mask of the texts that share a duplicate group with one of `row_indices`."""
    group_mask = np.zeros(len(group_ids), bool)
    group_mask[group_ids[row_indices]] = True
    return group_mask[group_ids]


def iter_fold_scores(
    trainer: Trainer, texts: Texts, folds: list[Fold], context: ExecutionContext
) -> Iterator[TextScores]:
    """Train on each fold in turn, and yield the scores of its test texts."""
    for test_indices, train_indices in folds:
        yield trainer.train(train_indices, context).compute_scores(
            texts.take(test_indices), context
        )
