"""`CountVectorizer` and `TfidfVectorizer`."""

from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer as SklearnCountVectorizer
from sklearn.feature_extraction.text import TfidfTransformer as SklearnTfidfTransformer
from sklearn.feature_extraction.text import TfidfVectorizer as SklearnTfidfVectorizer

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.compat.output import FLOAT_DTYPES, get_count_dtype, normalize_rows, to_sparse_matrix
from fuzzytext.compat.scanning import ScanPlan, has_overrides, make_scan_plan
from fuzzytext.compat.vocabulary import PackedVocabulary, count_fixed_vocabulary

# These methods receive a `PackedVocabulary`. If a subclass overrides one, it gets a dictionary.
PACKED_VOCABULARY_METHODS = ("_count_vocab", "_sort_features", "_limit_features")


class _LazyVocabulary:
    """Converts `vocabulary_` from a `PackedVocabulary` to a plain dictionary on first access."""

    def __get__(self, vectorizer: Any, owner: type) -> Any:
        if vectorizer is None or "vocabulary_" not in vars(vectorizer):
            raise AttributeError(f"{owner.__name__!r} object has no attribute 'vocabulary_'")
        if (packed := vectorizer._get_packed_vocabulary()) is not None:
            vectorizer.vocabulary_ = packed.to_dict()
        return vars(vectorizer)["vocabulary_"]

    def __set__(self, vectorizer: Any, value: object) -> None:
        vars(vectorizer)["vocabulary_"] = value

    def __delete__(self, vectorizer: Any) -> None:
        if "vocabulary_" not in vars(vectorizer):
            raise AttributeError("vocabulary_")
        del vars(vectorizer)["vocabulary_"]


class CountVectorizer(SklearnCountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.CountVectorizer`, with identical parameters and results.

    It uses every available core; `threadpoolctl` and `OMP_NUM_THREADS` set a limit.
    """

    vocabulary_ = _LazyVocabulary()

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """Return each column's term."""
        packed = self._get_packed_vocabulary()
        return (
            super().get_feature_names_out(input_features)
            if packed is None
            else packed.get_feature_names()
        )

    def _get_packed_vocabulary(self) -> PackedVocabulary | None:
        vocabulary = vars(self).get("vocabulary_")
        return vocabulary if isinstance(vocabulary, PackedVocabulary) else None

    def _check_vocabulary(self) -> None:
        if self._get_packed_vocabulary() is None:
            super()._check_vocabulary()

    def _count_vocab(self, raw_documents: Any, fixed_vocab: bool) -> tuple[Any, Any]:
        scan_plan = make_scan_plan(self, SklearnCountVectorizer)
        if scan_plan is None:
            return super()._count_vocab(raw_documents, fixed_vocab)  # type: ignore[no-any-return]
        if fixed_vocab:
            vocabulary = self._get_packed_vocabulary() or self.vocabulary_
            rows = count_fixed_vocabulary(
                vocabulary, scan_plan, raw_documents, get_count_dtype(self.dtype)
            )
        else:
            vocabulary, rows = self._build_vocabulary(scan_plan, raw_documents)
        if isinstance(vocabulary, PackedVocabulary) and has_overrides(
            self, CountVectorizer, PACKED_VOCABULARY_METHODS
        ):
            vocabulary = self.vocabulary_ if fixed_vocab else vocabulary.to_dict()
        return vocabulary, to_sparse_matrix(rows, np.intc if self.dtype is None else self.dtype)

    def _build_vocabulary(
        self, scan_plan: ScanPlan, raw_documents: Any
    ) -> tuple[PackedVocabulary, CsrMatrix]:
        context = make_context(-1)
        dtype = get_count_dtype(self.dtype)
        counter = _core.TermCounter(scan_plan.analyzer, keeps_rows=True, counts_occurrences=False)
        for batch in scan_plan.iter_batches(raw_documents):
            counter.add_texts(batch, context)
        terms, frequencies, _ = counter.compute_statistics(context)
        if len(frequencies) == 0:
            # Given no documents, scikit-learn raises its empty-vocabulary error.
            super()._count_vocab((), False)
        occurrence_ranks, counts = _core.take_rows_by_first_occurrence(counter, dtype, context)
        vocabulary = PackedVocabulary(terms, occurrence_ranks, frequencies)
        return vocabulary, CsrMatrix(*counts, len(vocabulary))

    def _sort_features(self, X: Any, vocabulary: Any) -> Any:
        """Renumber the columns. Keep the entry order, which affects the rounding of row norms."""
        if not isinstance(vocabulary, PackedVocabulary):
            return super()._sort_features(X, vocabulary)
        columns = X.indices.astype(np.int32, copy=False)
        _core.renumber_columns(columns, vocabulary.sort_columns(), make_context(-1))
        X.indices = columns.astype(X.indices.dtype, copy=False)
        return X

    def _limit_features(
        self, X: Any, vocabulary: Any, high: Any = None, low: Any = None, limit: Any = None
    ) -> Any:
        if not isinstance(vocabulary, PackedVocabulary):
            return super()._limit_features(X, vocabulary, high, low, limit)
        frequencies, vocabulary.frequencies = vocabulary.frequencies, None
        assert frequencies is not None
        is_kept = (frequencies >= low) & (frequencies <= high)
        if is_kept.all() and (limit is None or len(is_kept) <= limit):
            return X
        is_kept = vocabulary.reorder_by_column(is_kept)
        kept_columns = np.flatnonzero(is_kept)
        if len(kept_columns) == 0:
            # Given no columns, scikit-learn raises its error for pruning every term.
            super()._limit_features(X[:, :0], {}, high, low, limit)
        if limit is not None and len(kept_columns) > limit:
            # Ties match scikit-learn's only with the same unstable sort of the same array.
            totals = np.asarray(X.sum(axis=0)).ravel()[kept_columns]
            is_kept[kept_columns[np.argsort(-totals)[limit:]]] = False
        vocabulary.keep_columns(is_kept)
        return X[:, np.flatnonzero(is_kept)]


class TfidfVectorizer(SklearnTfidfVectorizer, CountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.TfidfVectorizer`, with identical parameters and results.

    It uses every available core; `threadpoolctl` and `OMP_NUM_THREADS` set a limit.
    """

    def transform(self, raw_documents: Any) -> Any:
        """Return one row of tf-idf weights for each document."""
        transformer: Any = vars(self).get("_tfidf")
        if type(transformer) is not SklearnTfidfTransformer:
            return super().transform(raw_documents)
        X = super(SklearnTfidfVectorizer, self).transform(raw_documents)
        if X.dtype not in FLOAT_DTYPES or X.shape != (
            1,
            getattr(transformer, "n_features_in_", None),
        ):
            return transformer.transform(X, copy=False)
        # For one row, the transformer's validation would take 90% of the call, so bypass it.
        if transformer.sublinear_tf:
            X.data = np.log(X.data) + 1
        if hasattr(transformer, "idf_"):
            X.data *= transformer.idf_[X.indices]
        return normalize_rows(X, transformer.norm)
