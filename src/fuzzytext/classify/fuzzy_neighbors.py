"""Fuzzy k-nearest neighbours (Keller, Gray and Givens, 1985)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_integer, check_real
from fuzzytext._arrays.types import FloatArray
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext.classify.cosine import compute_row_norms
from fuzzytext.classify.neighbors import KNeighbors
from fuzzytext.similarity.engine import EligibleChoices

LABEL_MEMBERSHIP = 0.51
# Cosines are float32, so a smaller squared distance is indistinguishable from 0.
MIN_SQUARED_DISTANCE = 1e-6


class FuzzyKNeighbors(KNeighbors):
    """Average the class memberships of the nearest training rows, weighted by inverse distance.

    Distances are Euclidean between normalized rows, and the search is exact. A neighbour whose
    cosine is not positive has no weight. If any neighbours equal the row, they share all the
    weight.

    Parameters
    ----------
    n_neighbors : int
    m : float
        The fuzzifier, above 1. Weights are distance ** (-2 / (m - 1)). The paper uses 2, but
        distances between texts vary little, so text needs a lower value.
    membership_neighbors : int
        With 0, a training row has membership 1 in its class. Otherwise it has 0.51, and the classes
        of this many of its neighbours share 0.49, which reduces the effect of label noise.
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
    examples_ : csr_array of shape (n_samples, n_features)
    memberships_ : csr_array of shape (n_samples, n_classes)
    """

    state_fields = ("memberships_",)

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        m: float = 1.2,
        membership_neighbors: int = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.m = m
        self.membership_neighbors = membership_neighbors
        self.n_jobs = n_jobs
        self.progress = progress

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], context: ExecutionContext
    ) -> None:
        self._compute_weight_exponent()  # Validates `m`.
        k = check_integer("membership_neighbors", self.membership_neighbors, 0)
        self._store_examples(rows, labels)
        offsets, ones = np.arange(rows.n_rows + 1), np.ones(rows.n_rows)
        crisp = CsrMatrix(offsets, labels, ones, len(self.classes_)).to_csr()
        self.memberships_: csr_array[Any] = crisp
        if k:
            matches = _drop_zero_matches(
                self._get_engine(context).find_top_k(rows, context, k, 0, EligibleChoices.OTHERS)
            )
            counts = np.diff(matches.offsets)
            neighbor_weights = matches._replace(
                values=(1 - LABEL_MEMBERSHIP) / counts.repeat(counts)
            ).to_csr()
            label_weights = np.where(counts > 0, LABEL_MEMBERSHIP, 1)
            self.memberships_ = csr_array(
                neighbor_weights @ crisp + crisp.multiply(label_weights[:, None])
            )

    def _compute_weight_exponent(self) -> float:
        return -1 / (check_real("m", self.m, 1.001, 1000) - 1)

    def _find_weighted_neighbors(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[CsrMatrix, FloatArray]:
        """Return each row's neighbour weights, which sum to 1, and its highest cosine."""
        matches = _drop_zero_matches(self._search_examples(rows, context, threshold=0))
        query = matches.expand_row_indices()
        row_starts = matches.offsets[query]
        squared_distances = np.maximum(
            2 - 2 * matches.values.astype(np.float64), MIN_SQUARED_DISTANCE
        )
        # Divide by the smallest distance, so that the power cannot overflow.
        weights = (
            squared_distances / squared_distances[row_starts]
        ) ** self._compute_weight_exponent()
        weights[
            (squared_distances[row_starts] == MIN_SQUARED_DISTANCE)
            & (squared_distances > squared_distances[row_starts])
        ] = 0
        max_cosines = np.zeros(rows.n_rows, np.float32)
        max_cosines[query] = matches.values[row_starts]
        return matches._replace(values=weights / np.bincount(query, weights)[query]), max_cosines

    def _score_block(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        neighbors, max_cosines = self._find_weighted_neighbors(rows, context)
        memberships = self._get_cached("memberships", lambda: self._validate_memberships(context))
        return (neighbors.to_csr() @ memberships).toarray(), max_cosines

    def _validate_memberships(self, context: ExecutionContext) -> csr_array[Any]:
        return as_csr_matrix(self.memberships_, context, "memberships_", np.float64).to_csr()

    def compute_term_weights(self, row: CsrMatrix, label: int) -> NDArray[np.float64]:
        """Return each entry's products with the neighbours, weighted by their vote for `label`."""
        context = make_context(self.n_jobs)
        neighbors, _ = self._find_weighted_neighbors(row, context)
        memberships = self.memberships_[neighbors.columns][:, [label]].toarray().ravel()
        examples = self.examples_[neighbors.columns]
        votes = neighbors.values * (memberships - 1 / len(self.classes_))
        weights = (votes / compute_row_norms(as_csr_matrix(examples, context))) @ examples[
            :, row.columns
        ]
        return np.asarray(weights * row.values, np.float64)


def _drop_zero_matches(matches: CsrMatrix) -> CsrMatrix:
    return matches if matches.values.all() else matches.drop_zeros()
