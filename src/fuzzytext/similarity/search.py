"""Exact searches for similar rows."""

from typing import Any

from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import Matrix, as_csr_matrix
from fuzzytext._base.cache import Cache
from fuzzytext._base.results import Matches
from fuzzytext._base.state import Persistable
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext.similarity.engine import EligibleChoices, SearchEngine, as_matches
from fuzzytext.similarity.operands import read_operands


def top_k(
    A: Matrix,
    B: Matrix | None = None,
    *,
    k: int | None = 10,
    threshold: float = 0.0,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Matches:
    """Find, for each row of A, the exact `k` nearest rows of B by cosine.

    Parameters
    ----------
    A, B : sparse matrix or array
        Rows need not have unit length. If B is None, each row of A is compared with the others.
    k : int or None
        None keeps every match. Ties go to the lowest row index.
    threshold : float
        The minimum score, inclusive. Scores of 0 and below match only if it is negative, so a
        query may have fewer than `k` matches.
    """
    with open_context(n_jobs, progress, "Searching") as context:
        queries, choices = read_operands(A, B, context)
        eligible = EligibleChoices.OTHERS if B is None else EligibleChoices.ALL
        return as_matches(
            SearchEngine(choices, context).find_top_k(queries, context, k, threshold, eligible)
        )


def similar_pairs(
    A: Matrix,
    B: Matrix | None = None,
    *,
    threshold: float = 0.8,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> csr_array[Any]:
    """Return the cosine of every pair of rows that reaches `threshold`, with no limit on the count.

    The result has a row for each row of A and a column for each row of B. If B is None, it has each
    pair of A's rows once, above the diagonal.
    """
    with open_context(n_jobs, progress, "Searching") as context:
        queries, choices = read_operands(A, B, context)
        eligible = EligibleChoices.LATER if B is None else EligibleChoices.ALL
        return (
            SearchEngine(choices, context)
            .find_pairs(queries, context, threshold, eligible)
            .to_csr()
        )


class CosineIndex(Persistable):
    """A copy of B's rows, indexed for repeated searches.

    The data structures for each search strategy are built on first use and cached.
    """

    def __init__(self, B: Matrix, *, n_jobs: int | None = -1, progress: bool = False) -> None:
        self._choices = as_csr_matrix(B, make_context(n_jobs), "B").copy()
        self._cache = Cache()
        self.n_jobs = n_jobs
        self.progress = progress

    def top_k(self, A: Matrix, *, k: int | None = 10, threshold: float = 0.0) -> Matches:
        """Return the same result as `top_k(A, B)`."""
        with open_context(self.n_jobs, self.progress, "Searching") as context:
            return as_matches(
                self._get_engine(context).find_top_k(
                    as_csr_matrix(A, context, "A"), context, k, threshold
                )
            )

    def similar_pairs(self, A: Matrix, *, threshold: float = 0.8) -> csr_array[Any]:
        """Return the same result as `similar_pairs(A, B)`."""
        with open_context(self.n_jobs, self.progress, "Searching") as context:
            return (
                self._get_engine(context)
                .find_pairs(as_csr_matrix(A, context, "A"), context, threshold)
                .to_csr()
            )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {
            "B": self._choices.copy().to_csr(),
            "n_jobs": self.n_jobs,
            "progress": self.progress,
        }

    def _get_engine(self, context: ExecutionContext) -> SearchEngine:
        return self._cache.get_or_build("engine", lambda: SearchEngine(self._choices, context))
