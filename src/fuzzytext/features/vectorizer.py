"""Conversion of raw texts to weighted sparse rows."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import CsrMatrix, stack_rows
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.texts import Texts, TextsLike, iter_text_batches
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.cache import Cache
from fuzzytext._base.state import State
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.features.settings import Settings, check_settings
from fuzzytext.features.sparse_output import SparseTransformer
from fuzzytext.features.term_names import decode_terms
from fuzzytext.features.term_statistics import CorpusStatistics, TermStatistics

# Out-of-vocabulary terms are hashed into this many columns, to count each one separately.
UNSEEN_COLUMN_COUNT = 2**24
PROGRESS_DESCRIPTION = "Counting terms"


class _CorpusSize(NamedTuple):
    n_documents: int
    byte_lengths: list[int]  # of each document; empty unless the weighting normalises by bytes


class Vectorizer(SparseTransformer):
    """Convert texts in any script to weighted sparse rows.

    Text is normalised to NFKC, and invisible characters such as the soft hyphen are dropped.

    Parameters
    ----------
    analyzer : {"word", "char", "char_wb", "byte", "name"}
        Words are runs of letters, marks, digits and underscores. In scripts without spaces, such as
        Chinese and Thai, each character is a word, and adjacent pairs are terms too. "char_wb"
        takes character n-grams inside each whitespace-separated token, padded with spaces. "name"
        takes them across a whole name, without its punctuation.
    ngram_range : (int, int)
        The minimum and maximum n-gram length, up to 32.
    weighting : str
        SMART letters, as in `Weighting`. "nnn" is raw counts, and "lsc" is scikit-learn's
        sublinear tf-idf. Under the default's `t`, a term that is in every document gets weight 0.
    n_features : int, optional
        Hash terms into this many columns, up to 2**28, and keep no vocabulary.
    min_df, max_df : int or float
        The minimum and maximum document frequency of a term, as a count or a fraction.
    max_features : int, optional
        Keep this many of the most frequent terms; ties are broken by code point order.
    stop_words : "english" or collection of str, optional
        Words to remove, normalised and tokenized like the texts. For "word" and "name".
    lowercase : bool
        Apply full case folding, so "STRASSE" and "Straße" are the same term.
    strip_accents : bool
        Drop optional diacritics and fold letters such as "ø". Indic and Thai vowel signs are kept.
    min_word_length : int
        Shorter words are removed; 1 keeps "C" and "5". Characters of unspaced scripts are kept.
    slope : float
        The slope of pivoted normalisation.
    dtype : dtype
        float32 or float64, or an integer type for "nnn" and "bnn".
    missing : {"error", "empty"}
        Whether None and NaN raise an error or are treated as empty texts.
    encoding : str
        The encoding of `bytes` inputs.
    n_jobs : int
        The thread count; -1 uses every available core. Results do not depend on it.
    progress : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    n_documents_ : int
    n_features_out_ : int
    vocabulary_ : dict
        Maps each term to its column. Columns are in the terms' code point order.
    document_frequency_, idf_ : ndarray of shape (n_features_out_,)
    """

    _accepts_texts = True
    state_fields = ("n_documents_", "_n_bytes_", "_term_statistics_")
    # Set only on a model of format 1 or 2, which keeps that format's folding until the next `fit`.
    optional_state_fields = ("_folds_before_reordering_",)

    n_documents_: int
    _n_bytes_: int
    # None after `partial_fit`, until `_get_term_statistics` computes it from `_running_counts`.
    _term_statistics_: TermStatistics | None
    # The unpruned counts of all `partial_fit` calls. A pickle holds them as `TermStatistics`.
    _running_counts: _core.TermCounter | TermStatistics | None = None

    def __init__(
        self,
        analyzer: str = "word",
        *,
        ngram_range: tuple[int, int] = (1, 1),
        weighting: str = "ltc",
        n_features: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        stop_words: str | Iterable[str] | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        min_word_length: int = 2,
        slope: float = 0.25,
        dtype: DTypeLike = np.float32,
        missing: str = "error",
        encoding: str = "utf-8",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.weighting = weighting
        self.n_features = n_features
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.min_word_length = min_word_length
        self.slope = slope
        self.dtype = dtype
        self.missing = missing
        self.encoding = encoding
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, texts: TextsLike, y: object = None) -> Self:
        """Learn the vocabulary and the document frequencies, in one pass."""
        self._fit(texts, keep_rows=False)
        return self

    def partial_fit(self, texts: TextsLike, y: object = None) -> Self:
        """Update the fit with more texts. The result equals one `fit` on all texts so far.

        Column indices change as terms are added, unless `n_features` is set. A call that fails
        leaves the model unchanged.
        """
        self._cache = Cache()
        n_documents, n_bytes = (self.n_documents_, self._n_bytes_) if self._is_fitted else (0, 0)
        with open_context(self.n_jobs, self.progress, PROGRESS_DESCRIPTION) as context:
            batch = self.compute_statistics(texts, context)
        if self.n_features is None:
            batch.term_statistics.add_to_counter(self._get_running_counter())
            self._term_statistics_ = None
        else:
            frequencies = batch.term_statistics.document_frequencies
            if n_documents:
                frequencies = frequencies + self.document_frequency_
            self._term_statistics_ = TermStatistics.from_hashed_columns(frequencies)
        self._n_bytes_, self.n_documents_ = n_bytes + batch.n_bytes, n_documents + batch.n_documents
        return self

    def fit_transform(self, texts: TextsLike, y: object = None) -> csr_array[Any]:
        """Fit on `texts` and return their rows, in one pass."""
        return self.fit_transform_rows(texts).to_csr(dtype=self.dtype)

    def transform(self, texts: TextsLike) -> csr_array[Any]:
        """Return one row for each text. A text with no known term gets a zero row."""
        return self.transform_rows(texts).to_csr(dtype=self.dtype)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return each column's term. Under `analyzer="byte"`, partial characters are escaped."""
        return np.array(decode_terms(self.get_packed_terms(), self.analyzer), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        if self.n_features is not None:
            raise AttributeError(
                f"n_features={self.n_features} hashes terms, so there is no vocabulary_"
            )
        return self._get_cached(
            "dictionary", lambda: {term: i for i, term in enumerate(self.get_feature_names_out())}
        )

    @property
    def document_frequency_(self) -> NDArray[np.int64]:
        return self._get_term_statistics().document_frequencies

    @property
    def idf_(self) -> FloatArray:
        return self._compute_idf(self.document_frequency_)

    @property
    def n_features_out_(self) -> int:
        return self.n_features or len(self.document_frequency_)

    # The internal interface for other fuzzytext packages. These members have comments instead of
    # docstrings, because docs/api.md lists every method that has a docstring.

    @property
    def settings(self) -> Settings:
        return self._get_cached("settings", lambda: check_settings(self))

    @property
    def native_vocabulary(self) -> _core.Vocabulary:
        if self.n_features is not None:
            raise AttributeError(f"n_features={self.n_features} hashes terms, without a vocabulary")
        return self._get_cached("vocabulary", lambda: _core.Vocabulary(self.get_packed_terms()))

    def get_packed_terms(self) -> PackedStrings:
        terms = self._get_term_statistics().terms if self.n_features is None else None
        if terms is None:
            raise ValueError("hashed columns have no names; fit with n_features=None to keep them")
        return terms

    def get_term_names(self, columns: NDArray[Any]) -> list[str]:
        if self.n_features is not None:
            return [f"column {column}" for column in columns]
        terms = _core.take_strings(self.get_packed_terms(), columns.astype(np.int64))
        return decode_terms(terms, self.analyzer)

    def compute_statistics(self, texts: TextsLike, context: ExecutionContext) -> CorpusStatistics:
        # Counts the terms of `texts` without changing the model.
        if self.n_features is None:
            counter = self.settings.make_counter(keeps_rows=False)
            size = self._read_batches(texts, lambda batch: counter.add_texts(batch, context))
            statistics = TermStatistics.from_counter(counter, make_context(self.n_jobs))
        else:
            statistics, size, _ = self._count_hashed(texts, context, keep_rows=False)
        return CorpusStatistics(statistics, size.n_documents, sum(size.byte_lengths))

    def fit_statistics(self, corpus: CorpusStatistics) -> Self:
        # Equivalent to `fit` on the texts that `corpus` was computed from.
        self._reset_state()
        self._term_statistics_, _ = corpus.term_statistics.prune_terms(
            self.settings.pruning, corpus.n_documents
        )
        self._n_bytes_, self.n_documents_ = corpus.n_bytes, corpus.n_documents
        return self

    def fit_transform_rows(self, texts: TextsLike) -> CsrMatrix:
        rows = self._fit(texts, keep_rows=True)
        assert rows is not None
        return rows

    def count_terms(self, texts: Texts, context: ExecutionContext, n_unseen: int = 0) -> CsrMatrix:
        # Returns raw counts. Out-of-vocabulary terms are hashed into `n_unseen` extra columns.
        settings = self.settings
        vocabulary = self.native_vocabulary if self.n_features is None else None
        n_hashed = self.n_features or n_unseen
        counts = _core.count_terms(
            settings.analyzer, vocabulary, n_hashed, texts, settings.use_float64, context
        )
        return CsrMatrix(*counts, self.n_features_out_ + (0 if self.n_features else n_unseen))

    def transform_rows(
        self, texts: TextsLike, *, unseen: bool = False, context: ExecutionContext | None = None
    ) -> CsrMatrix:
        # With `unseen`, an extra column holds the L2 norm of the out-of-vocabulary terms. They get
        # the idf of a term that is in one document, so they lower the row's cosine similarities.
        # `context` overrides `n_jobs` and `progress`.
        if self.n_features is None or self.settings.needs_fit:
            self._check_fitted("n_documents_")
        n_unseen = UNSEEN_COLUMN_COUNT if unseen else 0
        blocks: list[CsrMatrix] = []
        with (
            nullcontext(context)
            if context
            else open_context(self.n_jobs, self.progress, PROGRESS_DESCRIPTION)
        ) as active_context:
            size = self._read_batches(
                texts,
                lambda batch: blocks.append(self.count_terms(batch, active_context, n_unseen)),
            )
            rows = self._apply_weights(stack_rows(blocks), size, active_context, unseen)
        return _merge_trailing_columns(rows, self.n_features_out_) if unseen else rows

    def export_state(self) -> State:
        self._get_term_statistics()  # completes a pending `partial_fit`
        return super().export_state()

    @property
    def _is_fitted(self) -> bool:
        return "n_documents_" in vars(self)

    def _reset_state(self) -> None:
        super()._reset_state()
        self._running_counts = None

    def _read_batches(
        self, texts: TextsLike, consume_batch: Callable[[Texts], object]
    ) -> _CorpusSize:
        n_documents, byte_lengths = 0, []
        for batch in iter_text_batches(texts, self.missing, self.encoding):
            consume_batch(batch)
            n_documents += len(batch)
            if self.settings.scheme.normalization == "b":
                byte_lengths += batch.compute_utf8_sizes()
        return _CorpusSize(n_documents, byte_lengths)

    def _fit(self, texts: TextsLike, *, keep_rows: bool) -> CsrMatrix | None:
        self._reset_state()
        with open_context(self.n_jobs, self.progress, PROGRESS_DESCRIPTION) as context:
            count_corpus = self._build_vocabulary if self.n_features is None else self._count_hashed
            self._term_statistics_, size, counts = count_corpus(texts, context, keep_rows=keep_rows)
            self._n_bytes_, self.n_documents_ = sum(size.byte_lengths), size.n_documents
            return None if counts is None else self._apply_weights(counts, size, context)

    def _build_vocabulary(
        self, texts: TextsLike, context: ExecutionContext, *, keep_rows: bool
    ) -> tuple[TermStatistics, _CorpusSize, CsrMatrix | None]:
        counter = self.settings.make_counter(keeps_rows=keep_rows)
        size = self._read_batches(texts, lambda batch: counter.add_texts(batch, context))
        statistics = TermStatistics.from_counter(counter, context)
        statistics, columns = statistics.prune_terms(self.settings.pruning, size.n_documents)
        if not keep_rows:
            return statistics, size, None
        counts = counter.take_rows(columns, self.settings.use_float64, context)
        return statistics, size, CsrMatrix(*counts, len(statistics.document_frequencies))

    def _count_hashed(
        self, texts: TextsLike, context: ExecutionContext, *, keep_rows: bool
    ) -> tuple[TermStatistics, _CorpusSize, CsrMatrix | None]:
        column_count = self.n_features_out_ if self.settings.needs_fit else 0
        # The int64 frequencies of the corpus and of one batch.
        check_memory(
            16 * column_count,
            f"the document frequencies of {column_count:,} hashed columns",
            "lower n_features, or use a weighting without idf",
        )
        frequencies = np.zeros(column_count, np.int64)
        blocks = []

        def count_batch(batch: Texts) -> None:
            counts = self.count_terms(batch, context)
            if self.settings.needs_fit:
                np.add(frequencies, counts.count_column_entries(), out=frequencies)
            if keep_rows:
                blocks.append(counts)

        size = self._read_batches(texts, count_batch)
        statistics = TermStatistics.from_hashed_columns(frequencies)
        return statistics, size, stack_rows(blocks) if keep_rows else None

    def _get_term_statistics(self) -> TermStatistics:
        """Return the fitted statistics. After `partial_fit`, compute them on first use."""
        self._check_fitted("n_documents_")
        if self._term_statistics_ is None:
            statistics = TermStatistics.from_counter(
                self._get_running_counter(), make_context(self.n_jobs)
            )
            self._term_statistics_, _ = statistics.prune_terms(
                self.settings.pruning, self.n_documents_
            )
        return self._term_statistics_

    def _get_running_counter(self) -> _core.TermCounter:
        """Return the counter for `partial_fit`, initialised from any existing statistics."""
        if isinstance(self._running_counts, _core.TermCounter):
            return self._running_counts
        counter = self.settings.make_counter(keeps_rows=False)
        if statistics := self._running_counts or (self._is_fitted and self._term_statistics_):
            if statistics.is_pruned:
                warnings.warn(
                    "fit and save discard pruned terms, so partial_fit restarts their counts from "
                    "zero; use partial_fit for every batch, and pickle to checkpoint the model",
                    stacklevel=3,
                )
            statistics.add_to_counter(counter)
        self._running_counts = counter
        return counter

    def _compute_idf(self, frequencies: NDArray[np.int64]) -> FloatArray:
        """Return the idf. A hashed column outside `min_df` and `max_df` gets 0."""
        scheme, pruning = self.settings.scheme, self.settings.pruning
        dtype = np.float64 if self.settings.use_float64 else np.float32
        idf = scheme.compute_idf(frequencies, self.n_documents_, dtype)
        if self.n_features is not None and pruning.limits_frequency:
            idf *= pruning.is_within_limits(frequencies, self.n_documents_)
        return idf

    def _apply_weights(
        self, counts: CsrMatrix, size: _CorpusSize, context: ExecutionContext, unseen: bool = False
    ) -> CsrMatrix:
        unseen = unseen and self.n_features is not None
        idf, pivot = self._get_cached(
            f"factors {unseen}", lambda: (self._compute_extended_idf(unseen), self._compute_pivot())
        )
        return self.settings.scheme.apply_weights(
            counts, idf, context, size.byte_lengths, pivot, self.slope
        )

    def _compute_extended_idf(self, unseen: bool) -> FloatArray | None:
        """Return the idf with a last entry for out-of-vocabulary terms, or None if it is all ones.

        With `unseen`, a hashed column that no training text used gets that last entry's value.
        """
        prunes_hashed_columns = self.n_features and self.settings.pruning.limits_frequency
        if self.settings.scheme.document_frequency == "n" and not prunes_hashed_columns:
            return None
        frequencies = self.document_frequency_
        return self._compute_idf(
            np.append(np.maximum(frequencies, 1) if unseen else frequencies, 1)
        )

    def _compute_pivot(self) -> float:
        """Return the mean size of the training documents, or 0 without pivoted normalisation."""
        normalization = self.settings.scheme.normalization
        if normalization not in "ub":
            return 0.0
        total_size = self._n_bytes_ if normalization == "b" else self.document_frequency_.sum()
        return total_size / max(self.n_documents_, 1)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(self._running_counts, _core.TermCounter):
            state["_running_counts"] = TermStatistics.from_counter(
                self._running_counts, make_context(self.n_jobs)
            )
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.n_features is None or self.settings.needs_fit
        return tags


def _merge_trailing_columns(rows: CsrMatrix, column: int) -> CsrMatrix:
    """Replace each row's entries at or after `column` with their L2 norm, in place."""
    offsets, columns, values, _ = rows
    _core.merge_trailing_columns(offsets, columns, values, column)
    return CsrMatrix(offsets, columns[: offsets[-1]], values[: offsets[-1]], column + 1)
