"""Character n-grams across word boundaries: the first feature block of a short-text model.

Training has a feature per n-gram. For prediction, each n-gram gets the summed weights of its
suffixes, so that scoring a text reads one row of weights per character.
"""

import re
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, multiply
from fuzzytext._arrays.strings import unpack_strings
from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier.tuning import LINEAR

BOUNDARY = "_"
HAN_PATTERN = re.compile("[\u4e00-\u9fff]+")
SCRIPT_SAMPLE_SIZE = 64


def has_short_texts(texts: Texts) -> bool:
    corpus_size = texts.count_characters(LINEAR.max_counted_length)
    return corpus_size <= LINEAR.short_text_length * len(texts)


def mark_boundaries(texts: Texts, context: ExecutionContext) -> Texts:
    """Return each text's prefix as normalized tokens between `BOUNDARY` characters."""
    prefixes = texts.take_prefixes(LINEAR.ngram_prefix_length)
    return read_texts(unpack_strings(_core.mark_boundaries(prefixes, context)))


def choose_ngram_length(texts: Texts) -> int:
    sample_indices = np.arange(0, len(texts), 1 + len(texts) // SCRIPT_SAMPLE_SIZE)
    sample = "".join(texts.take(sample_indices).take_prefixes(LINEAR.short_text_length))
    is_mostly_han = 2 * len(HAN_PATTERN.sub("", sample)) < len(sample)
    return LINEAR.max_han_ngram_length if is_mostly_han else LINEAR.max_ngram_length


def find_suffixes(vectorizer: Vectorizer) -> NDArray[np.int32]:
    """Return a row per term: its own column, then its suffixes' columns, or -1."""
    max_length = vectorizer.ngram_range[1]
    return _core.find_suffixes(vectorizer.native_vocabulary, max_length).reshape(-1, max_length)


class SuffixSums(NamedTuple):
    """A linear map from the trained n-gram features to the features of longest matches."""

    features: NDArray[np.int32]  # each term's new feature index, or -1
    factors: Float32Array  # the root of the sum of the suffixes' squared factors
    matrix: CsrMatrix  # a unit row per new feature, with a column per trained feature

    @classmethod
    def from_features(
        cls, suffixes: NDArray[np.int32], term_features: NDArray[np.int32], factors: Float32Array
    ) -> Self:
        """`term_features` holds each term's index into `factors`, or -1."""
        is_selected = term_features >= 0
        features = np.where(is_selected, is_selected.cumsum(dtype=np.int32) - 1, np.int32(-1))
        columns = np.append(term_features, np.int32(-1)).take(suffixes[is_selected])
        values = np.append(factors, np.float32(0)).take(columns)
        norms = np.sqrt(np.einsum("ij,ij->i", values, values))
        values /= norms[:, None]
        # An absent suffix adds 0 times the first feature. Columns are neither sorted nor distinct,
        # which `multiply` does not need.
        offsets = np.arange(len(columns) + 1) * columns.shape[1]
        matrix = CsrMatrix(offsets, np.maximum(columns, 0).ravel(), values.ravel(), len(factors))
        return cls(features, norms, matrix)

    def sum_weights(
        self, weights: Panel, term_scales: Float32Array, context: ExecutionContext
    ) -> Panel:
        """Replace the n-grams' rows, which come first in `weights`, with the matches' rows.

        Row i of `weights` is first multiplied by `term_scales[i]`. The last row is the intercepts.
        """
        offsets, columns, values, ngram_count = self.matrix
        other_rows = np.arange(ngram_count, weights.n_rows, dtype=np.int32)
        columns = np.concatenate([columns, other_rows])
        values = np.concatenate([values, np.ones(len(other_rows), np.float32)])
        values *= np.append(term_scales, np.float32(1)).take(columns)
        offsets = np.concatenate([offsets, offsets[-1] + 1 + np.arange(len(other_rows))])
        return multiply(CsrMatrix(offsets, columns, values, weights.n_rows), weights, context)

    def sum_centroids(
        self, centroids: NDArray[np.uint8], context: ExecutionContext
    ) -> NDArray[np.uint8]:
        """Map quantized `centroids`, of shape (n_classes, n_features), to the new features."""
        panel = Panel.from_array(centroids.T)
        np.square(panel.padded, out=panel.padded)
        roots = multiply(self.matrix, panel, context).values
        np.sqrt(roots, out=roots)
        roots += 0.5
        return np.ascontiguousarray(np.minimum(roots, 255, out=roots).astype(np.uint8).T)
