"""Streaming evaluation of a classifier, in memory that does not grow with the row count."""

from collections import Counter
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fuzzytext._arrays.texts import Texts
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._base.scores import compute_f1

type Labels = tuple[str, ...]

CONFIDENCE_BIN_COUNT = 1000
MAX_MISTAKES = 30
MAX_EXAMPLES = 10_000
MAX_EXCERPT_LENGTH = 3000
TERMS_PER_MISTAKE = 5


class ClassScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def from_counts(cls, true_positives: int, predicted_count: int, support: int) -> ClassScores:
        return cls(
            true_positives / max(predicted_count, 1),
            true_positives / max(support, 1),
            float(compute_f1(true_positives, predicted_count, support)),
            support,
        )


class Mistake(NamedTuple):
    confidence: float
    text: str
    true_labels: Labels
    predicted_labels: Labels
    #: The text's terms that contribute most to a wrongly predicted label.
    terms: list[str]


class ConfidenceHistogram:
    """For each confidence bin: the prediction count, the correct count and the confidence sum."""

    def __init__(self) -> None:
        self.bins = np.zeros((CONFIDENCE_BIN_COUNT, 3))

    def add(self, confidence: NDArray[Any], is_correct: NDArray[np.bool_]) -> None:
        bin_indices = np.minimum(
            confidence * CONFIDENCE_BIN_COUNT, CONFIDENCE_BIN_COUNT - 1
        ).astype(np.intp)
        for column, weights in enumerate((None, is_correct, confidence)):
            self.bins[:, column] += np.bincount(bin_indices, weights, CONFIDENCE_BIN_COUNT)


def _normalize_label(label: Any) -> str:
    """Return `label` as it is read from a file: a stripped string in Unicode form NFC."""
    return normalize("NFC", str(label).strip())


def _normalize_labels(labels: Any) -> Labels:
    return tuple(
        sorted(set(map(_normalize_label, labels if isinstance(labels, list) else [labels])))
    )


def _make_label_sets(rows: list[Any]) -> list[Labels]:
    keys = [tuple(row) if isinstance(row, list) else (row,) for row in rows]
    sets = {key: _normalize_labels(list(key)) for key in set(keys)}
    return [sets[key] for key in keys]


def _predict_all_rows(
    model: Any, texts: Texts, is_multilabel: bool
) -> tuple[list[Any], NDArray[Any], NDArray[np.bool_]]:
    """Return the labels, confidences and rejection mask. Rejected rows get `predict`'s labels."""
    labels, confidence, status = model.decide(texts)
    predictions, is_rejected = labels.tolist(), status == "none"
    if len(rejected_rows := np.flatnonzero(is_rejected)):
        fallbacks = model.predict(texts.take(rejected_rows))
        fallbacks = fallbacks.toarray() if isinstance(fallbacks, sparse.csr_array) else fallbacks
        for row, fallback in zip(rejected_rows, fallbacks.tolist(), strict=True):
            predictions[row] = (
                model.classes_[np.flatnonzero(fallback)].tolist() if is_multilabel else fallback
            )
    return predictions, confidence, is_rejected


class Scores:
    """Totals over the batches passed to `add`. A prediction is correct if its label set matches.

    If `detailed`, it also keeps the most confident mistakes and a sample of texts, for a report.
    """

    def __init__(self, *, detailed: bool = False) -> None:
        self.detailed = detailed
        self.multilabel = False
        self.model_classes: set[str] = set()
        #: Keyed by (true, predicted) class. An unpaired false negative or positive has None.
        self.confusions = Counter[tuple[str | None, str | None]]()
        self.support, self.predicted_counts = Counter[str](), Counter[str]()
        #: Rows are rejected if `decide` returns the status "none".
        self.accepted, self.rejected = ConfidenceHistogram(), ConfidenceHistogram()
        #: The probability of every class for every row; only for a multilabel model.
        self.label_probabilities = ConfidenceHistogram()
        self.mistakes: list[Mistake] = []
        #: (sample key, text, true labels), sorted by key.
        self.examples: list[tuple[float, str, Labels]] = []
        self._rng = np.random.default_rng(0)

    def add(self, model: Any, texts: Texts, labels: list[Any]) -> None:
        """Score a batch, with a label or a list of them for each text."""
        for block in iter_row_blocks(len(texts), len(model.classes_)):
            self._add_block(model, texts.take(np.arange(block.start, block.stop)), labels[block])

    def _add_block(self, model: Any, texts: Texts, labels: list[Any]) -> None:
        is_multilabel = getattr(model, "multilabel_", False)
        self.multilabel |= is_multilabel or list in set(map(type, labels))
        self.model_classes.update(map(_normalize_label, model.classes_.tolist()))
        predictions, confidence, is_rejected = _predict_all_rows(model, texts, is_multilabel)
        true_sets = _make_label_sets(labels)
        pairs = list(zip(true_sets, _make_label_sets(predictions), strict=True))
        for (true_labels, predicted_labels), count in Counter(pairs).items():
            self._count_pair(set(true_labels), set(predicted_labels), count)
        is_correct = np.array([true == predicted for true, predicted in pairs], bool)
        self.accepted.add(confidence[~is_rejected], is_correct[~is_rejected])
        self.rejected.add(confidence[is_rejected], is_correct[is_rejected])
        if self.detailed:
            self._update_mistakes(model, texts, pairs, np.where(is_correct, -1, confidence))
            self._update_examples(texts, true_sets)
            if is_multilabel:
                self._add_label_probabilities(model, texts, true_sets)

    def _add_label_probabilities(self, model: Any, texts: Texts, true_sets: list[Labels]) -> None:
        classes = model.classes_.tolist()
        columns = {_normalize_label(label): column for column, label in enumerate(classes)}
        is_true = np.zeros((len(texts), len(classes)), bool)
        for row, true_labels in enumerate(true_sets):
            is_true[row, [columns[name] for name in true_labels if name in columns]] = True
        self.label_probabilities.add(model.predict_proba(texts).ravel(), is_true.ravel())

    def _count_pair(self, true_labels: set[str], predicted_labels: set[str], count: int) -> None:
        self.support.update(dict.fromkeys(true_labels, count))
        self.predicted_counts.update(dict.fromkeys(predicted_labels, count))
        cells: list[tuple[str | None, str | None]] = [
            (name, name) for name in true_labels & predicted_labels
        ]
        if true_labels != predicted_labels:
            false_negatives: list[str | None] = [*true_labels - predicted_labels]
            false_positives: list[str | None] = [*predicted_labels - true_labels]
            cells += product(false_negatives or [None], false_positives or [None])
        self.confusions.update(dict.fromkeys(cells, count))

    def _update_mistakes(
        self,
        model: Any,
        texts: Texts,
        pairs: list[tuple[Labels, Labels]],
        error_confidence: NDArray[Any],
    ) -> None:
        classes = {_normalize_label(label): label for label in model.classes_.tolist()}
        min_confidence = self.mistakes[-1].confidence if len(self.mistakes) == MAX_MISTAKES else -1
        for row in np.argsort(-error_confidence, kind="stable")[:MAX_MISTAKES].tolist():
            if error_confidence[row] <= min_confidence:
                break
            true_labels, predicted_labels = pairs[row]
            false_positives, terms = (
                [name for name in predicted_labels if name not in true_labels],
                [],
            )
            if false_positives and hasattr(model, "explain"):
                with suppress(ValueError):  # Some methods have no term weights.
                    terms = [
                        term
                        for term, _ in model.explain(
                            texts[row], classes[false_positives[0]], TERMS_PER_MISTAKE
                        )
                    ]
            text = texts[row][:MAX_EXCERPT_LENGTH]
            self.mistakes.append(
                Mistake(float(error_confidence[row]), text, true_labels, predicted_labels, terms)
            )
        self.mistakes = sorted(self.mistakes, key=lambda mistake: -mistake.confidence)[
            :MAX_MISTAKES
        ]

    def _update_examples(self, texts: Texts, true_sets: list[Labels]) -> None:
        """Keep the rows with the lowest random keys, which form a uniform reservoir sample."""
        sample_keys = self._rng.random(len(texts))
        max_key = self.examples[-1][0] if len(self.examples) == MAX_EXAMPLES else 1
        self.examples += [
            (sample_keys[row], texts[row][:MAX_EXCERPT_LENGTH], true_sets[row])
            for row in sample_keys.argsort()[:MAX_EXAMPLES].tolist()
            if sample_keys[row] < max_key
        ]
        self.examples = sorted(self.examples)[:MAX_EXAMPLES]

    @property
    def n_rows(self) -> int:
        return int((self.accepted.bins + self.rejected.bins)[:, 0].sum())

    @property
    def accuracy(self) -> float:
        return float((self.accepted.bins + self.rejected.bins)[:, 1].sum()) / self.n_rows

    @property
    def by_class(self) -> dict[str, ClassScores]:
        """The scores of each class that is true or predicted at least once, sorted by name."""
        return {
            name: ClassScores.from_counts(
                self.confusions[name, name], self.predicted_counts[name], self.support[name]
            )
            for name in sorted(self.support.keys() | self.predicted_counts.keys())
        }

    @property
    def micro(self) -> ClassScores:
        true_positives = sum(self.confusions[name, name] for name in self.support)
        return ClassScores.from_counts(
            true_positives, self.predicted_counts.total(), self.support.total()
        )

    @property
    def macro(self) -> ClassScores:
        rates = [class_scores[:3] for class_scores in self.by_class.values()] or [(0, 0, 0)]
        precision, recall, f1 = np.mean(rates, axis=0).tolist()
        return ClassScores(precision, recall, f1, self.support.total())

    @property
    def main_scores(self) -> dict[str, float]:
        """The main scores by name. The first is used to rank methods."""
        if not self.multilabel:
            return {"Accuracy": self.accuracy}
        return {"Micro-F1": self.micro.f1, "Macro-F1": self.macro.f1, "Exact match": self.accuracy}

    @property
    def coverage(self) -> dict[str, float]:
        """The fraction of rows that `decide` accepts and, unless that is 0, the scores on them."""
        count, correct_count, confidence_sum = self.accepted.bins.sum(axis=0).tolist()
        coverage = {"Share answered": count / self.n_rows}
        if not count:
            return coverage
        name = "Exact match" if self.multilabel else "Accuracy"
        return coverage | {
            f"{name} among those": correct_count / count,
            "Mean confidence": confidence_sum / count,
        }
