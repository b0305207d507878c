"""Cross-validation of a text classifier."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from fuzzytext._arrays.texts import Texts, TextsLike, read_texts
from fuzzytext._base.results import Decisions
from fuzzytext._runtime.context import make_context
from fuzzytext.evaluation.scores import Scores
from fuzzytext.text_classifier.folds import find_duplicates

DEFAULT_FOLD_COUNT = 5


def assign_folds(texts: TextsLike, labels: list[Any], n_folds: int | None) -> NDArray[np.intp]:
    """Return each row's fold index. `n_folds` defaults to 5, or fewer if there are fewer texts.

    Duplicates share a fold. A multilabel row is stratified by its rarest label.
    """
    unique_rows, group_ids = np.unique(
        find_duplicates(read_texts(texts), make_context(1)), return_inverse=True
    )
    unique_labels = [labels[row] for row in unique_rows]
    if isinstance(labels[0], list):
        class_sizes = Counter(label for label_set in unique_labels for label in label_set)
        unique_labels = [
            min(label_set, key=class_sizes.__getitem__, default="") for label_set in unique_labels
        ]
    strata = np.unique(np.array(unique_labels, object), return_inverse=True)[1]
    n_folds = n_folds or max(2, min(DEFAULT_FOLD_COUNT, len(strata)))
    if n_folds > len(strata):
        raise ValueError(
            f"{n_folds} folds need as many different texts, and there are {len(strata)}; "
            "use fewer folds or more texts"
        )
    if np.bincount(strata).max() < n_folds:
        # `StratifiedKFold` raises an error if every class has fewer than `n_folds` rows.
        strata[:] = 0
    folds = np.zeros(len(strata), np.intp)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = StratifiedKFold(n_folds, shuffle=True, random_state=0).split(strata, strata)
        for fold, (_, test_indices) in enumerate(splits):
            folds[test_indices] = fold
    return folds.take(group_ids)


class _ConstantClassifier:
    """The model of a fold whose training rows have fewer than two classes."""

    def __init__(self, classes: list[str], is_multilabel: bool) -> None:
        self.classes_ = np.array(classes or [""], object)
        self._prediction = classes if is_multilabel else classes[0]

    def decide(self, texts: Texts) -> Decisions:
        predictions = np.fromiter((self._prediction for _ in range(len(texts))), object)
        return Decisions(predictions, np.ones(len(texts)), np.full(len(texts), "clear"))


def cross_validate(
    model: Any, texts: Texts, labels: list[Any], folds: NDArray[np.intp], *, detailed: bool = False
) -> Scores:
    """Score each row with a copy of `model` fitted on the other folds."""
    scores, is_multilabel = Scores(detailed=detailed), isinstance(labels[0], list)
    for fold in range(folds.max() + 1):
        train_indices, test_indices = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        train_labels = [labels[row] for row in train_indices]
        classes = list(
            {label for label_set in train_labels for label in label_set}
            if is_multilabel
            else set(train_labels)
        )
        if len(classes) < 2:
            fitted = _ConstantClassifier(classes, is_multilabel)
        else:
            fitted = clone(model).fit(texts.take(train_indices), train_labels)
        scores.add(fitted, texts.take(test_indices), [labels[row] for row in test_indices])
    return scores
