"""Conversion of texts to the unit rows that `TextClusterer` clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.points import Panel, Points, add_rows, make_unit_points, multiply
from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.decomposition.svd import MatrixOperator, compute_truncated_svd
from fuzzytext.features.embedding import center_embeddings
from fuzzytext.features.prefix import PREFIX_WEIGHT, take_prefixes
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.settings import CLUSTERING


class EncodedTexts(NamedTuple):
    points: Points  # a unit row for each text, or a zero row if it has no known feature
    coverage: Float32Array  # the fraction of each text's norm that is in known features

    @property
    def rows(self) -> CsrMatrix:
        assert isinstance(self.points.rows, CsrMatrix)
        return self.points.rows

    def take(self, mask: NDArray[np.bool_]) -> EncodedTexts:
        points = Points(self.rows.take(mask), self.points.squared_norms[mask])
        return EncodedTexts(points, self.coverage[mask])


@register_record
class EmbeddingBasis(NamedTuple):
    """The principal components of the training texts' embeddings."""

    mean: Float32Array
    components: Float32Array  # shape (n_dimensions, n_components)

    def encode_embeddings(self, vectors: Float32Array, context: ExecutionContext) -> EncodedTexts:
        centered = Panel.from_array(center_embeddings(vectors, self.mean))
        factors = multiply(centered, Panel.from_array(self.components), context).values
        points = make_unit_points(as_csr_matrix(np.ascontiguousarray(factors), context), context)
        return EncodedTexts(points, np.linalg.norm(factors, axis=1))


@register_record
class ClusterTextEncoder(NamedTuple):
    """The columns of a row are its words, its character n-grams and its embedding, in order."""

    word_vectorizer: Vectorizer | None  # None if no training text has a word
    prefix_weight: float  # the weight of the text's prefix, relative to the whole text
    character_vectorizer: Vectorizer | None
    character_weight: float  # the norm of a row's character n-grams, relative to that of its words
    embedding_basis: EmbeddingBasis | None = None

    def encode_texts(
        self, texts: Texts, embeddings: Float32Array | None, context: ExecutionContext
    ) -> EncodedTexts:
        return self.append_embeddings(self.encode_terms(texts, context), embeddings, context)

    def encode_terms(self, texts: Texts, context: ExecutionContext) -> EncodedTexts:
        """Return the word and character columns. A text with no known word gets a zero row."""
        context = context.hide_progress()
        if self.word_vectorizer is None:
            empty = as_csr_matrix(np.zeros((len(texts), 1), np.float32), context)
            return EncodedTexts(make_unit_points(empty, context), np.zeros(len(texts), np.float32))
        rows = self.word_vectorizer.transform_rows(texts, unseen=True, context=context)
        rows, coverage = _split_unseen_column(make_unit_points(rows, context))
        if self.prefix_weight:
            prefix_rows = self.word_vectorizer.transform_rows(take_prefixes(texts), context=context)
            weights = np.float32(self.prefix_weight) * coverage
            rows = add_rows(rows, _scale_rows(prefix_rows, weights), context)
        points = make_unit_points(rows, context)
        if self.character_vectorizer is not None:
            ngrams = self.character_vectorizer.transform_rows(texts, context=context)
            # `points.squared_norms` is 1 or 0, so a text with no known word keeps its zero row.
            weights = np.float32(self.character_weight) * points.squared_norms
            points = _append_columns(points, _scale_rows(ngrams, weights), context)
        return EncodedTexts(points, coverage)

    def append_embeddings(
        self, terms: EncodedTexts, embeddings: Float32Array | None, context: ExecutionContext
    ) -> EncodedTexts:
        """Join the output of `encode_terms` and the reduced `embeddings`, at equal weight."""
        if self.embedding_basis is None or embeddings is None:
            return terms
        context = context.hide_progress()
        reduced = self.embedding_basis.encode_embeddings(embeddings, context)
        coverage = np.hypot(terms.coverage, reduced.coverage) / np.float32(2**0.5)
        return EncodedTexts(_append_columns(terms.points, reduced.rows, context), coverage)


def fit_term_encoder(
    texts: Texts,
    vocabulary_texts: Texts,
    vectorizer: Vectorizer | None,
    n_clusters: int,
    context: ExecutionContext,
) -> tuple[ClusterTextEncoder, EncodedTexts]:
    """Return an encoder fitted on `vocabulary_texts`, and the rows of `texts`."""
    if vectorizer is not None:
        vectorizer = clone(vectorizer).set_params(
            n_jobs=context.thread_count, dtype=np.float32, progress=False
        )
        encoder = ClusterTextEncoder(vectorizer.fit(vocabulary_texts), 0, None, 0)
        return encoder, encoder.encode_terms(texts, context)
    character_vectorizer = _fit_character_vectorizer(vocabulary_texts, context)
    coverage = 1 if len(texts) < CLUSTERING.small_corpus_size else CLUSTERING.min_coverage
    min_nonzero_rows = max(n_clusters, coverage * len(texts))
    # A term is informative only if at least two texts, but not all, contain it. The first
    # vectorizer keeps only those terms; the second is the fallback if too few texts have one.
    for candidate in (
        Vectorizer(weighting="ltc", min_df=2, min_word_length=2, n_jobs=context.thread_count),
        Vectorizer(weighting="lsc", min_df=1, min_word_length=1, n_jobs=context.thread_count),
    ):
        encoder = ClusterTextEncoder(
            _try_fit(candidate, vocabulary_texts),
            PREFIX_WEIGHT,
            character_vectorizer,
            CLUSTERING.character_weight,
        )
        encoded = encoder.encode_terms(texts, context)
        if np.count_nonzero(encoded.points.squared_norms) >= min_nonzero_rows:
            break
    return encoder, encoded


def fit_embedding_basis(
    embeddings: Float32Array, rng: np.random.Generator, context: ExecutionContext
) -> EmbeddingBasis:
    vectors = embeddings[embeddings.any(axis=1)]
    # The mean is shrunk towards 0, so that the only text of a corpus is not centred to a zero row.
    mean = (vectors.sum(axis=0, dtype=np.float64) / (len(vectors) + 1)).astype(np.float32)
    operator = MatrixOperator(Panel.from_array(center_embeddings(embeddings, mean)), context)
    count = min(CLUSTERING.embedding_component_count, *embeddings.shape)
    _, components = compute_truncated_svd(operator, count, CLUSTERING.svd_tolerance, rng, context)
    return EmbeddingBasis(mean, np.ascontiguousarray(components.values))


def _try_fit(vectorizer: Vectorizer, texts: Texts) -> Vectorizer | None:
    """Return the fitted `vectorizer`, or None if its vocabulary is empty."""
    try:
        return vectorizer.fit(texts)
    except ValueError:
        return None


def _fit_character_vectorizer(texts: Texts, context: ExecutionContext) -> Vectorizer | None:
    """Return a character n-gram vectorizer for a corpus of short texts, or else None."""
    character_count = texts.count_characters(CLUSTERING.max_counted_length)
    if character_count > CLUSTERING.max_mean_length_for_ngrams * len(texts):
        return None
    is_small = len(texts) <= CLUSTERING.max_texts_for_rare_ngrams
    vectorizer = Vectorizer(
        "char_wb",
        ngram_range=CLUSTERING.small_ngram_range if is_small else CLUSTERING.large_ngram_range,
        min_df=1 if is_small else 2,
        n_jobs=context.thread_count,
    )
    return _try_fit(vectorizer, texts)


def _split_unseen_column(points: Points) -> tuple[CsrMatrix, Float32Array]:
    """Return unit rows without their last column, and the norms of the resulting rows."""
    rows = points.rows
    assert isinstance(rows, CsrMatrix)
    is_known = rows.columns < rows.n_columns - 1
    unseen_entries = np.flatnonzero(~is_known)
    removed_counts = unseen_entries.searchsorted(rows.offsets)
    squared_norms = points.squared_norms.copy()
    squared_norms[np.diff(removed_counts) > 0] -= rows.values[unseen_entries] ** 2
    known = CsrMatrix(
        rows.offsets - removed_counts,
        rows.columns[is_known],
        rows.values[is_known],
        rows.n_columns - 1,
    )
    return known, np.sqrt(np.maximum(squared_norms, 0))


def _scale_rows(rows: CsrMatrix, weights: Float32Array) -> CsrMatrix:
    return rows._replace(values=rows.values * weights.repeat(np.diff(rows.offsets)))


def _append_columns(points: Points, rows: CsrMatrix, context: ExecutionContext) -> Points:
    assert isinstance(points.rows, CsrMatrix)
    width = points.rows.n_columns
    shifted = rows._replace(columns=rows.columns + width, n_columns=width + rows.n_columns)
    return make_unit_points(add_rows(points.rows, shifted, context), context)
