"""Matching and grouping by the cosine of tf-idf vectors, under a numeric threshold.

A matcher from a file of format 1 or 2 also uses this under `threshold="auto"`.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_flag, check_real_or_auto
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.texts import Texts
from fuzzytext._base.cache import Cache
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.matcher.copies import Copies
from fuzzytext.matcher.legal_forms import LEGAL_FORMS
from fuzzytext.matcher.reranking import CandidateSearch, NameReranker, remove_conflicts
from fuzzytext.similarity.engine import EligibleChoices, SearchEngine

# The value of `threshold="auto"` in formats 1 and 2.
LEGACY_AUTO_THRESHOLD = 0.65
# Average linkage finds the pairs down to this fraction of the threshold, and counts others as 0.
MIN_AVERAGED_FRACTION = 0.7
# Choices are documents if their median size in bytes exceeds this.
MAX_NAME_BYTES = 250
# The median is estimated from at most this many evenly spaced choices.
SIZE_SAMPLE_COUNT = 5000


def resolve_threshold(threshold: float | str) -> float:
    value = check_real_or_auto("threshold", threshold)
    return LEGACY_AUTO_THRESHOLD if value is None else value


def compute_sample_stride(choice_count: int) -> int:
    return 1 + choice_count // SIZE_SAMPLE_COUNT


def infer_features(byte_sizes: Iterable[int]) -> str:
    """Return "documents" or "names", from the median of the non-zero `byte_sizes`."""
    median_size = np.median([size for size in byte_sizes if size] or [0])
    return "documents" if median_size > MAX_NAME_BYTES else "names"


def make_vectorizer(
    features: str, *, strip_accents: bool, legal_suffixes: bool, n_jobs: int | None
) -> Vectorizer:
    strip_accents = check_flag("strip_accents", strip_accents)
    legal_forms = LEGAL_FORMS if check_flag("legal_suffixes", legal_suffixes) else None
    vectorizer = Vectorizer(strip_accents=strip_accents, n_jobs=n_jobs)
    if features == "documents":
        return vectorizer.set_params(ngram_range=(1, 2), weighting="lsc", min_word_length=1)
    return vectorizer.set_params(
        analyzer="name", ngram_range=(3, 3), weighting="nsc", stop_words=legal_forms
    )


class CosinePipeline(NamedTuple):
    """The fitted state of a matcher, apart from its choices."""

    vectorizer: Vectorizer | None  # None if every choice is blank
    features: str  # "names" or "documents"
    threshold: float | str

    def index_choices(self, texts: Texts, context: ExecutionContext) -> CosineIndex:
        """Index a subset of the choices that `vectorizer` was fitted on."""
        rows = self.vectorize_texts(texts, context).to_csr()
        return CosineIndex(self, rows, self.normalize_choices(texts), Cache())

    def normalize_choices(self, texts: Texts) -> PackedStrings | None:
        """Return the normalized names, or None if this pipeline does not rerank."""
        if self.vectorizer is None or self.features != "names":
            return None
        return self.normalize_names(texts)

    def vectorize_texts(self, texts: Texts, context: ExecutionContext) -> CsrMatrix:
        """Return unit rows whose last column holds the norm of the out-of-vocabulary terms."""
        if self.vectorizer is None:
            return as_csr_matrix(csr_array((len(texts), 1), dtype=np.float32), context)
        return self.vectorizer.transform_rows(texts, unseen=True, context=context.hide_progress())

    def normalize_names(self, texts: Texts) -> PackedStrings:
        assert self.vectorizer is not None
        return _core.normalize_names(self.vectorizer.settings.analyzer, texts, make_context(1))


class _DistinctRows(NamedTuple):
    copies: Copies
    rows: CsrMatrix
    engine: SearchEngine


class CosineIndex(NamedTuple):
    """Vectorized choices. The native index is built on first use, and is not pickled."""

    pipeline: CosinePipeline
    rows: Matrix
    names: PackedStrings | None  # normalized names; None if the choices are documents or all blank
    cache: Cache

    def match_texts(self, texts: Texts, context: ExecutionContext, k: int | None) -> CsrMatrix:
        """Return each text's `k` best matches as a row, best first."""
        return self._find_matches(texts, self._search_candidates, context, k)

    def list_candidates(
        self, texts: Texts, context: ExecutionContext, k: int | None
    ) -> NDArray[np.int32]:
        """Return the choices that `match_texts` depends on, in any order and with repeats."""
        candidate_arrays: list[NDArray[np.int32]] = []

        def record_candidates(
            rows: CsrMatrix, context: ExecutionContext, k: int | None, threshold: float
        ) -> CsrMatrix:
            candidates = self._search_candidates(rows, context, k, threshold)
            candidate_arrays.append(candidates.columns)
            return candidates

        self._find_matches(texts, record_candidates, context, k)
        return np.concatenate(candidate_arrays)

    def group_duplicates(self, linkage: str, context: ExecutionContext) -> NDArray[np.int64]:
        copies, rows, engine = self._find_distinct_rows(context)
        threshold = resolve_threshold(self.pipeline.threshold)
        is_averaged = linkage == "average" and threshold > 0
        min_cosine = MIN_AVERAGED_FRACTION * threshold if is_averaged else threshold
        pairs = engine.find_pairs(rows, context, min_cosine, EligibleChoices.LATER)
        if self.names is not None and self.pipeline.threshold == "auto":
            names = _core.take_strings(self.names, copies.first_members)
            pairs = remove_conflicts(pairs, names, context)
        if is_averaged:
            return copies.expand_groups(_core.link_groups_by_average(pairs, threshold, 0, context))
        return copies.expand_groups(_core.link_groups(pairs, linkage == "complete", context))

    def _find_matches(
        self, texts: Texts, search: CandidateSearch, context: ExecutionContext, k: int | None
    ) -> CsrMatrix:
        pipeline = self.pipeline
        threshold = resolve_threshold(pipeline.threshold)
        queries = pipeline.vectorize_texts(texts, context)
        if self.names is None:
            return search(queries, context, k, threshold)
        reranker = NameReranker(
            queries,
            lambda query_indices: pipeline.normalize_names(texts.take(query_indices)),
            search,
            self.names,
            context,
        )
        return reranker.find_matches(k, threshold, reject_conflicts=pipeline.threshold == "auto")

    def _find_distinct_rows(self, context: ExecutionContext) -> _DistinctRows:
        rows = as_csr_matrix(self.rows, context)
        copies = Copies.from_keys(_core.find_first_equal_rows(rows), np.diff(rows.offsets) == 0)
        if len(copies.first_members) < rows.n_rows:
            rows = rows.take(np.bincount(copies.first_members, minlength=rows.n_rows) > 0)
        return _DistinctRows(copies, rows, SearchEngine(rows, context))

    def _search_candidates(
        self, queries: CsrMatrix, context: ExecutionContext, k: int | None, threshold: float
    ) -> CsrMatrix:
        copies, _, engine = self.cache.get_or_build(
            "distinct", lambda: self._find_distinct_rows(context)
        )
        return copies.expand_matches(engine.find_top_k(queries, context, k, threshold), k)
