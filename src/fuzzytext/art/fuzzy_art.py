"""Fuzzy ART (Carpenter, Grossberg and Rosen, 1991)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import check_integer
from fuzzytext._arrays.types import Float64Array
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_output_memory
from fuzzytext.art.base import ArtEstimator, train_networks
from fuzzytext.art.hyperboxes import Rule

# The automatic `max_box_size`, as a fraction of the size of the data's bounding box.
BOUNDING_BOX_FRACTION = 0.4


class FuzzyART(ClusterMixin, ArtEstimator):
    """Cluster rows in one pass: each row expands the nearest eligible box, or creates a box.

    Values in [0, 1] are used unchanged. Otherwise each column is scaled to its range in the first
    training batch, and later values are clipped to that range. Complement coding is implicit.

    Parameters
    ----------
    vigilance : "auto" or float
        From 0 to 1; a higher value creates more and smaller boxes. A number gives the paper's
        network.
    max_box_size : "auto" or float
        Vigilance expressed as the maximum sum of a box's side lengths, `n_features * (1 -
        vigilance)`, which is easier to set for text. If both are given, the stricter one applies.
    choice : {"auto", "weber", "difference"}
        The choice function. "weber" is the paper's; "difference", from Default ARTMAP, minimizes
        the distance plus `alpha` times the box size. "auto" is "weber" if `vigilance` is a number.
    alpha : "auto" or float
        The choice parameter.
    anchored : "auto" or bool
        Whether every box contains 0, so that a row is not penalized for a term that it lacks.
        "auto" is True if most values are 0, unless `vigilance` is a number.
    learning_rate : float
        The fraction of the distance to a row by which a box expands. A new box always contains its
        first row.
    n_epochs : int
        Passes over the rows in `fit`.
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The category assigned to each row of the latest `fit` or `partial_fit`.
    n_categories_, n_clusters_ : int
    lower_, upper_ : csr_array of shape (n_categories, n_features)
        The corners of the boxes, after scaling.
    max_box_size_ : float
    anchored_ : bool
    data_range_ : ndarray of shape (2, n_features), or None if nothing is scaled
    """

    state_fields = ("labels_",)

    _difference_alpha = 0.03

    def __init__(
        self,
        *,
        vigilance: float | str = "auto",
        max_box_size: float | str = "auto",
        choice: str = "auto",
        alpha: float | str = "auto",
        anchored: bool | str = "auto",
        learning_rate: float = 1.0,
        n_epochs: int = 1,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.max_box_size = max_box_size
        self.choice = choice
        self.alpha = alpha
        self.anchored = anchored
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Train on the rows in the given order."""
        with open_context(self.n_jobs, self.progress, "Learning") as context:
            rows = self._initialize_networks(X, 1, context)
            self._fit_rows(rows, check_integer("n_epochs", self.n_epochs, 1), context)
        return self

    def partial_fit(self, X: Matrix, y: object = None) -> Self:
        """Train on more rows for one epoch. Existing categories keep their indices."""
        with open_context(self.n_jobs, self.progress, "Learning") as context:
            is_fitted = hasattr(self, "n_categories_")
            rows = (
                self._check_queries(X, context)
                if is_fitted
                else self._initialize_networks(X, 1, context)
            )
            self._fit_rows(rows, 1, context)
        return self

    @property
    def n_clusters_(self) -> int:
        self._check_fitted("n_categories_")
        return self.n_categories_

    def predict(self, X: Matrix) -> NDArray[np.int32]:
        """Return each row's lowest-cost category, without applying the vigilance test."""
        with open_context(self.n_jobs, self.progress, "Assigning") as context:
            rows = self._check_queries(X, context)
            return self._get_networks(context)[0].predict_rows(rows, 1, context).winners

    def distances(self, X: Matrix) -> Float64Array:
        """Return the cost of each category for each row; the lowest cost wins.

        The cost is the L1 distance to the box, plus a small penalty for the box size.
        """
        with open_context(self.n_jobs, self.progress, "Measuring") as context:
            rows = self._check_queries(X, context)
            check_output_memory(rows.n_rows, self.n_categories_, 16, "categories")
            network = self._get_category_networks(context)[0]
            costs = [
                network.predict_rows(rows.slice_rows(block), self.n_categories_, context).costs
                for block in iter_row_blocks(rows.n_rows, self.n_categories_)
            ]
            return np.concatenate(costs)

    def rules(self, feature_names: Sequence[Any] | None = None, k: int | None = 10) -> list[Rule]:
        """Return each category as a rule, with its top `k` conditions; None gives all."""
        self._check_fitted("n_categories_")
        return self._extract_rules(
            np.arange(self.n_categories_), feature_names, k, make_context(self.n_jobs)
        )

    def _choose_box_size(self, rows: CsrMatrix) -> float:
        # An anchored box needs no limit: it stops winning once its size penalty exceeds its overlap
        # with new rows.
        return (
            np.inf
            if self.anchored_
            else BOUNDING_BOX_FRACTION * self._compute_bounding_box_size(rows)
        )

    def _fit_rows(self, rows: CsrMatrix, n_epochs: int, context: ExecutionContext) -> None:
        self._set_box_size(rows)
        networks = self._build_networks(self._category_labels_, context)
        order, labels = np.arange(rows.n_rows)[None], np.zeros(rows.n_rows, np.int32)
        for _ in range(n_epochs):
            categories = train_networks(networks, rows, labels, order, context)
        self.labels_ = categories[0]
        self._store_networks(networks, categories)
