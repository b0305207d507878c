"""Classification by the nearest training rows."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_choice, check_integer
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext.classify.cosine import CosineClassifier
from fuzzytext.similarity.engine import SearchEngine, as_matches

WEIGHT_EXPONENTS = frozendict(uniform=0, cosine=1, squared=2)


class KNeighbors(CosineClassifier):
    """Classify by a vote of the training rows with the highest cosine. The search is exact.

    Parameters
    ----------
    n_neighbors : int
        Among equally similar rows, the earliest are used. A tied vote goes to the class with the
        nearest neighbour.
    weights : {"squared", "cosine", "uniform"}
        The weight of a neighbour's vote. "uniform" is the classic majority vote, which includes
        neighbours with no similarity.
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
    examples_ : csr_array of shape (n_samples, n_features)
    """

    state_fields: ClassVar[tuple[str, ...]] = ("examples_", "_labels_")
    _bytes_per_score = 8

    def __init__(
        self,
        n_neighbors: int = 30,
        *,
        weights: str = "squared",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Store a copy of the training rows."""
        self._fit_matrix(X, y)
        if self.n_neighbors > (n_examples := len(self._labels_)):
            message = (
                f"n_neighbors={self.n_neighbors} but there are {n_examples} examples; using all"
            )
            warnings.warn(message, stacklevel=2)
        return self

    def predict_proba(self, X: Matrix) -> FloatArray:
        """Return each class's fraction of the votes, or the class priors if there are no votes."""
        votes = self._compute_scores(X)
        votes[~votes.any(axis=1)] = self.class_count_
        votes /= votes.sum(axis=1, keepdims=True)
        return votes

    def kneighbors(self, X: Matrix) -> tuple[FloatArray, NDArray[np.int32]]:
        """Return the cosines and training row indices of each row's neighbours, nearest first."""
        with open_context(self.n_jobs, self.progress, "Searching") as context:
            rows = self._check_queries(X, context)
            matches = self._search_examples(rows, context, threshold=-1)
        shape = rows.n_rows, min(self.n_neighbors, len(self._labels_))
        return matches.values.reshape(shape), matches.columns.reshape(shape)

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], context: ExecutionContext
    ) -> None:
        check_choice("weights", self.weights, WEIGHT_EXPONENTS)
        self._store_examples(rows, labels)

    def _store_examples(self, rows: CsrMatrix, labels: NDArray[np.int32]) -> None:
        check_integer("n_neighbors", self.n_neighbors, 1)
        self.examples_: csr_array[Any] = rows.copy().to_csr()
        self._labels_ = labels

    def _get_engine(self, context: ExecutionContext) -> SearchEngine:
        return self._get_cached(
            "engine", lambda: SearchEngine(as_csr_matrix(self.examples_, context), context)
        )

    def _search_examples(
        self, rows: CsrMatrix, context: ExecutionContext, threshold: float
    ) -> CsrMatrix:
        return self._get_engine(context).find_top_k(rows, context, self.n_neighbors, threshold)

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        # Blocks bound the number of matches in memory, whatever `n_neighbors` is.
        neighbor_count = min(check_integer("n_neighbors", self.n_neighbors, 1), len(self._labels_))
        blocks = list(iter_row_blocks(rows.n_rows, max(neighbor_count, len(self.classes_))))
        if len(blocks) == 1:
            return self._score_block(rows, context)
        scores = np.empty((rows.n_rows, len(self.classes_)))
        max_cosines = np.empty(rows.n_rows, np.float32)
        for block in blocks:
            scores[block], max_cosines[block] = self._score_block(
                rows.slice_rows(block), context.hide_progress()
            )
            context.report_progress(block.stop, rows.n_rows)
        return scores, max_cosines

    def _score_block(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        matches = self._search_examples(
            rows, context, threshold=-1 if self.weights == "uniform" else 0
        )
        query, choice, cosine = as_matches(matches)
        rank = np.arange(len(query)) - matches.offsets[query]
        max_cosines = np.zeros(rows.n_rows, np.float32)
        max_cosines[query[rank == 0]] = cosine[rank == 0]

        shape = rows.n_rows, len(self.classes_)
        cells = query * shape[1] + self._labels_[choice]
        weights = cosine.astype(np.float64) ** WEIGHT_EXPONENTS[self.weights]
        votes = np.bincount(cells, weights, shape[0] * shape[1]).astype(np.float64, copy=False)
        # A perturbation far below any real difference breaks ties in favour of the class with the
        # nearest neighbour.
        tie_breakers = np.zeros(len(votes))
        np.maximum.at(tie_breakers, cells, 1e-9 / (1 + rank))
        return (votes * (1 + tie_breakers)).reshape(shape), max_cosines

    def compute_term_weights(self, row: CsrMatrix, label: int) -> NDArray[np.float64]:
        """Return each entry's products with the neighbours, weighted by their vote for `label`."""
        cosines, neighbors = (array[0] for array in self.kneighbors(row.to_csr()))
        votes = (self._labels_[neighbors] == label) - 1 / len(self.classes_)
        weights = (votes * cosines) @ self.examples_[neighbors][:, row.columns]
        return np.asarray(weights * row.values, np.float64)
