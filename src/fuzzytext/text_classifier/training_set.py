"""The rows that `TextClassifier` trains on: examples, out-of-scope texts and class names."""

import re
from collections import Counter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext._arrays.matrices import CsrMatrix, make_indicator_matrix, stack_rows
from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.embedding import Embedder
from fuzzytext.text_classifier.tuning import SELECTION

CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
NAME_SEPARATORS = re.compile(r"[\s_\-./:]+")
# Three letters, or two of a script beyond Latin, Greek and Cyrillic.
MEANINGFUL_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d_\x00-\u052f]{2,}")
# The solver divides by a row's weight in 32 bits.
MIN_RELATIVE_WEIGHT = 1e-12


class TrainingSet(NamedTuple):
    """The first `example_count` rows are the user's examples. Only those are ever held out."""

    texts: Texts
    labels: CsrMatrix  # with an extra last column if there are out-of-scope texts
    weights: Float32Array | None  # positive, with a mean of 1 over the examples
    is_multilabel: bool
    example_count: int
    class_count: int
    name_count: int = 0  # of the last rows, which are class names

    @classmethod
    def from_examples(
        cls, texts: Texts, labels: CsrMatrix, is_multilabel: bool, sample_weight: ArrayLike | None
    ) -> Self:
        """Validate `sample_weight`, and drop the examples whose weight is 0."""
        weights = None
        if sample_weight is not None:
            checked = _check_sample_weight(sample_weight, len(texts))
            texts, labels = texts.take(np.flatnonzero(checked)), labels.take(checked > 0)
            if np.count_nonzero(labels.count_column_entries()) < 2:
                raise ValueError(
                    "sample_weight is positive for fewer than two classes; "
                    "give a positive weight to examples of two classes or more"
                )
            if np.ptp(positive := checked[checked > 0] / checked.max()):
                relative = np.maximum(positive / positive.mean(), MIN_RELATIVE_WEIGHT)
                weights = relative.astype(np.float32)
        return cls(texts, labels, weights, is_multilabel, len(texts), labels.n_columns)

    @property
    def example_labels(self) -> CsrMatrix:
        return self.labels.slice_rows(slice(self.example_count))._replace(
            n_columns=self.class_count
        )

    def compute_class_weights(self) -> Float64Array:
        """Return the total weight of each class's examples."""
        labels = self.example_labels
        weights = None if self.weights is None else self.weights[labels.expand_row_indices()]
        return np.bincount(labels.columns, weights, self.class_count).astype(np.float64)

    def add_class_names(self, classes: NDArray[Any]) -> Self:
        """Add each descriptive class name, such as "card_arrival", as a text of its class."""
        if self.is_multilabel or self.example_count > SELECTION.max_named_class_size * len(classes):
            return self
        if not any(map(str.strip, self.texts)):
            return self  # Names must not hide the error that every text is blank.
        names = [_spell_out_name(name) if isinstance(name, str) else "" for name in classes]
        keys = [tuple(MEANINGFUL_WORD.findall(name.casefold())) for name in names]
        key_counts, class_sizes = Counter(keys), self.labels.count_column_entries()
        # Names such as "label 1" and "label 2" have equal keys, and describe nothing.
        indices = [
            i for i, key in enumerate(keys) if key and key_counts[key] == 1 and class_sizes[i]
        ]
        data = self._append_rows([names[i] for i in indices], indices, self.labels.n_columns)
        return data._replace(name_count=len(indices))

    def add_out_of_scope_texts(self, texts: Texts) -> Self:
        """Add `texts` as the examples of an extra last class."""
        return self._append_rows(list(texts), [self.class_count] * len(texts), self.class_count + 1)

    def _append_rows(self, texts: list[str], class_indices: list[int], column_count: int) -> Self:
        if not texts:
            return self
        new_labels = make_indicator_matrix(np.array(class_indices, np.int32), column_count)
        new_weights = np.ones(len(texts), np.float32)
        return self._replace(
            texts=read_texts([*self.texts, *texts]),
            labels=stack_rows([self.labels._replace(n_columns=column_count), new_labels]),
            weights=None if self.weights is None else np.concatenate([self.weights, new_weights]),
        )

    def embed_texts(self, embedder: Embedder, context: ExecutionContext) -> Float32Array:
        """Return a row per text. The row is 0 for a class name that the embedder cannot look up."""
        given_count = len(self.texts) - self.name_count
        vectors = embedder.embed_texts(self.texts.take(np.arange(given_count)), context)
        try:
            name_vectors = embedder.embed_texts(
                self.texts.take(np.arange(given_count, len(self.texts)))
            )
        except KeyError:
            # The embedder is a table of precomputed vectors.
            name_vectors = np.zeros((self.name_count, vectors.shape[1]), np.float32)
        return np.concatenate([vectors, name_vectors])

    def flatten_labels(
        self, row_indices: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return the row and class of each label in `row_indices`, for single-label models."""
        label_rows = self.labels.expand_row_indices()
        is_selected = np.isin(label_rows, row_indices)
        return label_rows[is_selected], self.labels.columns[is_selected]

    def count_repeats(self, row_indices: NDArray[np.int64]) -> NDArray[np.intp]:
        """Return how often to repeat each row, for a method that takes no sample weights."""
        if self.weights is None:
            return np.ones(len(row_indices), np.intp)
        unit = max(float(self.weights.min()), 1 / SELECTION.max_mean_repeat_count)
        return np.maximum(np.rint(self.weights[row_indices] / unit), 1).astype(np.intp)


def _spell_out_name(name: str) -> str:
    return NAME_SEPARATORS.sub(" ", CAMEL_CASE_BOUNDARY.sub(" ", name))


def _check_sample_weight(sample_weight: ArrayLike, row_count: int) -> Float64Array:
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each text: {error}") from None
    if weights.shape != (row_count,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; give one weight for each of the "
            f"{row_count} texts"
        )
    if len(invalid_rows := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise ValueError(
            f"sample_weight is {weights[invalid_rows[0]]} in row {invalid_rows[0]}; "
            "give finite weights of at least 0"
        )
    return weights
