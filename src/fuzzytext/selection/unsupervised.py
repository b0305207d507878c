"""Criteria that need no labels (Liu, Liu, Chen and Ma, 2003)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_integer, check_real, make_random_generator
from fuzzytext._arrays.types import Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.selection.columns import as_unscaled_rows, compact_terms, expand_scores
from fuzzytext.similarity.engine import SearchEngine

# The lower bound of the threshold search is estimated from this many rows.
SAMPLE_SIZE = 512


def document_frequency(X: Matrix, *, n_jobs: int | None = -1) -> NDArray[np.int64]:
    """Return the number of rows that contain each term. A stored 0 does not count."""
    context = make_context(n_jobs)
    rows, column_map = compact_terms(as_csr_matrix(X, context))
    frequencies = _core.compute_document_frequency(rows, context).astype(np.int64)
    return expand_scores(frequencies, column_map)


def term_contribution(X: Matrix, *, n_jobs: int | None = -1) -> Float64Array:
    """Return each term's contribution to the dot products of all ordered pairs of rows.

    A row is not paired with itself, and rows are not normalized. The paper uses "ltc" weights, the
    default of `Vectorizer`.
    """
    context = make_context(n_jobs)
    rows, column_map = compact_terms(as_unscaled_rows(X, context))
    return expand_scores(_core.compute_term_contribution(rows, context), column_map)


def term_strength(
    X: Matrix,
    *,
    threshold: float | None = None,
    n_related: float = 10,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Float64Array:
    """Return the probability that a term of a row also occurs in a related row.

    This is the measure of Wilbur and Sirotkin (1992). Pairs are counted during the search and never
    stored. A term that occurs in no related row scores 0.

    Parameters
    ----------
    threshold : float, optional
        Two rows are related if their cosine is at least this, and above 0. The default is
        `related_threshold(X, n_related=n_related)`, which takes a second search.
    """
    with open_context(n_jobs, progress, "Relating") as context:
        rows, column_map = compact_terms(_as_nonzero_rows(X, context))
        engine = SearchEngine(rows, context)
        if threshold is None:
            threshold = _find_threshold(engine, rows, n_related, context)
        threshold = check_real("threshold", threshold)
        scores = _core.compute_term_strength(
            engine.index, threshold=threshold, strategy=engine.strategy, context=context
        )
        return expand_scores(scores, column_map)


def related_threshold(
    X: Matrix, *, n_related: float = 10, n_jobs: int | None = -1, progress: bool = False
) -> float:
    """Return the highest cosine threshold that gives a row `n_related` related rows on average.

    If too few pairs have a positive cosine, return the lowest positive cosine, or 1 if there is
    none.
    """
    with open_context(n_jobs, progress, "Relating") as context:
        rows, _ = compact_terms(_as_nonzero_rows(X, context))
        return _find_threshold(SearchEngine(rows, context), rows, n_related, context)


def entropy_rank(
    X: Matrix,
    *,
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Float64Array:
    """Return the increase, in nats, of the entropy of all row pairs when each term is removed.

    A pair's similarity falls exponentially with its Euclidean distance, and is 1/2 at the mean
    distance (Dash and Liu, 2000). Scores are exact to rounding error, and may be negative.

    Parameters
    ----------
    n_samples : int, optional
        Use a random sample of this many rows, since time is quadratic in the row count. Terms
        absent from the sample score 0.
    """
    with open_context(n_jobs, progress, "Ranking") as context:
        rows = as_unscaled_rows(X, context)
        if n_samples is not None and check_integer("n_samples", n_samples, 2) < rows.n_rows:
            rows = rows.take(
                make_random_generator(random_state).permutation(rows.n_rows) < n_samples
            )
        rows, column_map = compact_terms(rows)
        return expand_scores(_core.compute_entropy_rank(rows, context), column_map)


def _as_nonzero_rows(X: Matrix, context: ExecutionContext) -> CsrMatrix:
    rows = as_csr_matrix(X, context)
    return rows if rows.values.all() else rows.copy().drop_zeros()


def _find_threshold(
    engine: SearchEngine, rows: CsrMatrix, n_related: float, context: ExecutionContext
) -> float:
    if check_real("n_related", n_related, 0, math.inf) == 0:
        raise ValueError(f"n_related must be above 0, typically 10 to 20; got {n_related!r}")
    n_related = min(n_related, rows.n_rows)
    n_pairs = math.ceil(rows.n_rows * n_related / 2)
    min_score = _estimate_min_score(engine, rows, n_related, context)
    while True:
        pair_count, threshold = _core.find_top_pairs_cutoff(
            engine.index,
            n_pairs=n_pairs,
            min_score=min_score,
            strategy=engine.strategy,
            context=context,
        )
        if pair_count == n_pairs or min_score == 0:
            return threshold
        min_score = min_score / 2 if min_score > 0.01 else 0


def _estimate_min_score(
    engine: SearchEngine, rows: CsrMatrix, n_related: float, context: ExecutionContext
) -> float:
    """Return a probable lower bound of the threshold. It affects only the running time."""
    if rows.n_rows <= SAMPLE_SIZE:
        return 0
    sample = rows.take(np.random.default_rng(0).permutation(rows.n_rows) < SAMPLE_SIZE)
    scores = engine.find_top_k(sample, context, math.ceil(8 * n_related) + 1, 0).values
    # Each sampled row also matches itself. The search keeps a float32 score for each pair.
    pair_count = min(len(scores) / SAMPLE_SIZE - 1, n_related) * rows.n_rows / 2
    check_memory(4 * pair_count, f"the scores of about {pair_count:,.0f} pairs", "lower n_related")
    n_required = math.ceil(SAMPLE_SIZE * (1 + 1.25 * n_related))
    return float(np.sort(scores)[-n_required]) if len(scores) >= n_required else 0
