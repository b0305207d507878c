"""The base class of Fuzzy ART and ARTMAP, which stores networks of hyperboxes as arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix, stack_rows
from fuzzytext._arrays.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_real,
    check_real_or_auto,
)
from fuzzytext._arrays.types import Float64Array
from fuzzytext._base.estimator import Estimator
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.art.hyperboxes import (
    Rule,
    compute_column_ranges,
    extract_conditions,
    fit_scaling_ranges,
    scale_rows,
)

WEBER_ALPHA = 0.001


class NetworkParameters(NamedTuple):
    """The keyword arguments of `_core.ArtNetwork`."""

    alpha: float
    uses_difference_choice: bool
    max_size: float
    learning_rate: float
    is_anchored: bool
    uses_negative_tracking: bool = False
    epsilon: float = 0.0


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


class ArtEstimator(Estimator):
    """Stacks the categories of all networks; `_network_offsets_` holds the row range of each."""

    state_fields: ClassVar[tuple[str, ...]] = (
        "n_features_in_",
        "data_range_",
        "anchored_",
        "max_box_size_",
        "n_categories_",
        "lower_",
        "upper_",
        "_category_labels_",
        "_support_",
        "_network_offsets_",
    )
    optional_state_fields = ("feature_names_in_",)

    vigilance: float | str
    max_box_size: float | str
    choice: str
    alpha: float | str
    anchored: bool | str
    learning_rate: float
    n_epochs: int
    n_jobs: int | None
    progress: bool

    #: The default `alpha` of the "difference" choice function.
    _difference_alpha: float

    def _choose_box_size(self, rows: CsrMatrix) -> float:
        raise NotImplementedError

    def _make_network_parameters(self) -> NetworkParameters:
        choice = check_choice("choice", self.choice, ("auto", "weber", "difference"))
        uses_difference_choice = (
            is_auto(self.vigilance) if choice == "auto" else choice == "difference"
        )
        if is_auto(self.alpha):
            alpha = self._difference_alpha if uses_difference_choice else WEBER_ALPHA
        else:
            alpha = check_real("alpha, unless 'auto',", self.alpha, 1e-10, 1)
        learning_rate = check_real("learning_rate", self.learning_rate, 1e-6, 1)
        return NetworkParameters(
            alpha, uses_difference_choice, self.max_box_size_, learning_rate, self.anchored_
        )

    def _initialize_networks(
        self, X: Matrix, n_voters: int, context: ExecutionContext
    ) -> CsrMatrix:
        """Reset to `n_voters` empty networks, and return the scaled rows of `X`."""
        self._reset_state()
        rows = self._check_rows(X, context, reset=True, dtype=_choose_dtype(X))
        self.data_range_: Float64Array | None = fit_scaling_ranges(rows)
        self.lower_: csr_array[Any] = rows.slice_rows(slice(0)).copy().to_csr()
        self.upper_: csr_array[Any] = self.lower_
        self._category_labels_: NDArray[np.int32] = np.zeros(0, np.int32)
        self._support_: NDArray[np.int64] = np.zeros(0, np.int64)
        self._network_offsets_: NDArray[np.int64] = np.zeros(n_voters + 1, np.int64)
        if is_auto(self.anchored):
            is_sparse = 2 * np.count_nonzero(rows.values) < rows.n_rows * rows.n_columns
            self.anchored_ = bool(is_sparse) and is_auto(self.vigilance)
        else:
            self.anchored_ = check_flag("anchored, unless 'auto',", self.anchored)
        return scale_rows(rows, self.data_range_)

    def _compute_bounding_box_size(self, rows: CsrMatrix) -> float:
        """Return the size of the bounding box of `rows` and all categories."""
        minima, maxima = compute_column_ranges(rows)
        if self.lower_.shape[0]:
            minima = np.minimum(minima, self.lower_.min(axis=0).toarray().ravel())
            maxima = np.maximum(maxima, self.upper_.max(axis=0).toarray().ravel())
        return float(np.sum(maxima - minima))

    def _check_queries(self, X: Matrix, context: ExecutionContext) -> CsrMatrix:
        self._check_fitted("n_categories_")
        rows = self._check_rows(X, context, reset=False, dtype=_choose_dtype(X))
        return scale_rows(rows, self.data_range_)

    def _set_box_size(self, rows: CsrMatrix) -> None:
        vigilance = check_real_or_auto("vigilance", self.vigilance)
        sizes = [] if vigilance is None else [rows.n_columns * (1 - vigilance)]
        if not is_auto(self.max_box_size):
            sizes.append(check_real("max_box_size, unless 'auto',", self.max_box_size, 0, np.inf))
        self.max_box_size_: float = min(rows.n_columns, *(sizes or [self._choose_box_size(rows)]))

    def _get_corners(self, context: ExecutionContext) -> tuple[CsrMatrix, CsrMatrix]:
        return self._get_cached(
            "corners",
            lambda: (as_csr_matrix(self.lower_, context), as_csr_matrix(self.upper_, context)),
        )

    def _build_networks(
        self, labels: NDArray[np.int32], context: ExecutionContext
    ) -> list[_core.ArtNetwork]:
        """Return new networks, which the caller may modify, with `labels` on the categories."""
        lower, upper = self._get_corners(context)
        parameters = self._make_network_parameters()._asdict()
        row_ranges = [slice(*bounds) for bounds in pairwise(self._network_offsets_)]
        return [
            _core.ArtNetwork(
                lower.slice_rows(row_range),
                upper.slice_rows(row_range).values,
                labels[row_range],
                **parameters,
            )
            for row_range in row_ranges
        ]

    def _get_networks(self, context: ExecutionContext) -> list[_core.ArtNetwork]:
        return self._get_cached(
            "networks", lambda: self._build_networks(self._category_labels_, context)
        )

    def _get_category_networks(self, context: ExecutionContext) -> list[_core.ArtNetwork]:
        """Return networks in which each category is its own label, so that each has a cost."""
        return self._get_cached(
            "category_networks",
            lambda: self._build_networks(np.arange(self.n_categories_, dtype=np.int32), context),
        )

    def _store_networks(
        self, networks: list[_core.ArtNetwork], categories: NDArray[np.int32]
    ) -> None:
        """Store `networks` as arrays. `categories[i]` holds the latest assignments of network i."""
        lowers, uppers, labels = zip(
            *(network.export_categories() for network in networks), strict=True
        )
        n_columns = self.lower_.shape[1]
        lower = stack_rows(
            [CsrMatrix(offsets, columns, values, n_columns) for offsets, columns, values in lowers]
        )
        support = []
        for assignments, network_labels, (start, end) in zip(
            categories, labels, pairwise(self._network_offsets_), strict=True
        ):
            support.append(
                np.bincount(assignments[assignments >= 0], minlength=len(network_labels))
            )
            support[-1][: end - start] += self._support_[start:end]

        self.lower_ = lower.to_csr()
        self.upper_ = lower._replace(values=np.concatenate(uppers)).to_csr()
        self._category_labels_, self._support_ = np.concatenate(labels), np.concatenate(support)
        self._network_offsets_ = np.cumsum([0, *map(len, labels)])
        self.n_categories_: int = lower.n_rows
        del self._cache
        self._get_cached("networks", lambda: networks)

    def _extract_rules(
        self,
        labels: NDArray[Any],
        feature_names: Sequence[Any] | None,
        k: int | None,
        context: ExecutionContext,
    ) -> list[Rule]:
        if feature_names is None:
            feature_names = getattr(self, "feature_names_in_", None)
        elif len(feature_names) != self.n_features_in_:
            raise ValueError(
                f"got {len(feature_names)} feature_names for {self.n_features_in_} columns; "
                "give a name for each column"
            )
        if k is not None:
            check_integer("k", k, 1)
        lower, upper = self._get_corners(context)
        rules = []
        for category, label in enumerate(labels.tolist()):
            box = slice(category, category + 1)
            conditions = extract_conditions(
                lower.slice_rows(box), upper.slice_rows(box), self.data_range_, feature_names, k
            )
            rules.append(Rule(label, int(self._support_[category]), conditions))
        return rules


def _choose_dtype(X: Matrix) -> type[np.floating[Any]]:
    """Return float64 unless `X` is float32, because scaling may subtract a large origin."""
    return np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64


def train_networks(
    networks: list[_core.ArtNetwork],
    rows: CsrMatrix,
    labels: NDArray[np.int32],
    orders: NDArray[np.int64],
    context: ExecutionContext,
) -> NDArray[np.int32]:
    """Train network i on the rows in `orders[i]`, and return the category of each index."""
    categories = _core.train_art_networks(
        networks, rows, labels, np.ascontiguousarray(orders), context
    )
    return categories.reshape(orders.shape)
