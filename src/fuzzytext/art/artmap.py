"""Fuzzy ARTMAP (Carpenter, Grossberg, Markuzon, Reynolds and Rosen, 1992)."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext._arrays.labels import encode_labels
from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import (
    check_choice,
    check_integer,
    check_real,
    make_random_generator,
)
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.calibration import (
    Temperature,
    concatenate_decisions,
    fit_temperature,
    iter_row_blocks,
    make_class_decisions,
)
from fuzzytext._base.estimator import Classifier
from fuzzytext._base.results import Decisions
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory, check_output_memory
from fuzzytext.art.base import ArtEstimator, NetworkParameters, is_auto, train_networks
from fuzzytext.art.hyperboxes import Rule, scale_rows

# The automatic `max_box_size`: a multiple of the mean L1 norm of the rows if boxes are anchored,
# and otherwise a fraction of the size of the data's bounding box.
L1_NORMS_PER_BOX = 8
BOUNDING_BOX_FRACTION = 0.3
MAX_VOTERS = 1000
# The last training rows are predicted before they are learned, so that calibration needs no extra
# fit.
MAX_HELD_OUT_ROWS = 400
UNCALIBRATED = Temperature(20.0, 0.0)


class Votes(NamedTuple):
    scores: FloatArray  # from 0 to 1, a column for each class
    similarities: FloatArray
    passes_vigilance: NDArray[np.bool_]  # in at least one network


class FuzzyARTMAP(Classifier, ArtEstimator):
    """Cover each class with hyperboxes, learned row by row, and predict by the nearest box.

    Values in [0, 1] are used unchanged. Otherwise each column is scaled to its range in the first
    training batch, and later values are clipped to that range. Complement coding is implicit.

    Parameters
    ----------
    vigilance : "auto" or float
        From 0 to 1; a higher value creates more and smaller boxes. A number, with `n_voters=1`,
        gives the paper's network.
    max_box_size : "auto" or float
        Vigilance expressed as the maximum sum of a box's side lengths, `n_features * (1 -
        vigilance)`, which is easier to set for text. If both are given, the stricter one applies.
    n_voters : int
        Number of networks, each trained on its own shuffle of the rows. A single network uses the
        given order.
    voting : {"soft", "majority"}
        "soft" picks the class whose boxes are nearest on average; "majority" is the paper's.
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
    match_tracking : {"+", "-"}
        After a box of the wrong class wins, the next box must be smaller ("+") or no larger ("-")
        after expansion. Only "-" can store equal rows under different labels; "+" skips the later
        ones.
    epsilon : float
        The match tracking margin: `n_features` times the absolute value of the paper's.
    n_epochs : int
        Passes over the rows in `fit`.
    min_similarity : float
        From 0 to 1. `decide` returns "none" for a row whose similarity to the winning box is lower.
    random_state : int, RandomState or None
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_categories_ : int
        Total number of boxes in all networks.
    category_labels_ : ndarray of shape (n_categories,)
    lower_, upper_ : csr_array of shape (n_categories, n_features)
        The corners of the boxes, after scaling.
    max_box_size_ : float
    anchored_ : bool
    data_range_ : ndarray of shape (2, n_features), or None if nothing is scaled
    """

    state_fields = ("classes_", "_n_seen_", "_l1_norm_sum_", "_n_held_out_", "_temperature_")

    _difference_alpha = 0.003

    def __init__(
        self,
        *,
        vigilance: float | str = "auto",
        max_box_size: float | str = "auto",
        n_voters: int = 5,
        voting: str = "soft",
        choice: str = "auto",
        alpha: float | str = "auto",
        anchored: bool | str = "auto",
        learning_rate: float = 1.0,
        match_tracking: str = "+",
        epsilon: float = 0.0,
        n_epochs: int = 1,
        min_similarity: float = 0.0,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.max_box_size = max_box_size
        self.n_voters = n_voters
        self.voting = voting
        self.choice = choice
        self.alpha = alpha
        self.anchored = anchored
        self.learning_rate = learning_rate
        self.match_tracking = match_tracking
        self.epsilon = epsilon
        self.n_epochs = n_epochs
        self.min_similarity = min_similarity
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Train on the rows for `n_epochs` epochs."""
        with open_context(self.n_jobs, self.progress, "Learning") as context:
            rows = self._initialize_voters(X, context)
            labels = self._fit_classes(y, rows.n_rows)
            self._fit_rows(rows, labels, check_integer("n_epochs", self.n_epochs, 1), context)
        return self

    def partial_fit(self, X: Matrix, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Train on more rows for one epoch. New classes are accepted, so `classes` is optional.

        Each call also takes time proportional to the model size, so pass rows in batches.
        """
        with open_context(self.n_jobs, self.progress, "Learning") as context:
            is_fitted = hasattr(self, "n_categories_")
            rows = (
                self._check_queries(X, context)
                if is_fitted
                else self._initialize_voters(X, context)
            )
            known_classes = [self.classes_] if is_fitted else []
            if classes is not None:
                known_classes.append(encode_labels(classes, np.size(classes))[0])
            # Train a copy, so that a failed call leaves this model unchanged.
            updated = copy(self)
            labels = updated._add_classes(y, rows.n_rows, known_classes)
            updated._fit_rows(rows, labels, 1, context)
            self.__dict__.update(updated.__dict__)
        return self

    @property
    def category_labels_(self) -> NDArray[Any]:
        self._check_fitted("n_categories_")
        return self._get_classes([self._category_labels_.astype(np.intp)])

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return each row's best class, without applying the vigilance test."""
        return self._get_classes([votes.scores.argmax(axis=1) for votes in self._iter_votes(X)])

    def predict_proba(self, X: Matrix) -> FloatArray:
        """Return probabilities, calibrated on rows that were predicted before being learned."""
        blocks = self._iter_votes(X, bytes_per_score=16)
        return np.concatenate([self._compute_probabilities(votes) for votes in blocks])

    def decide(self, X: Matrix) -> Decisions:
        """Return decisions, whose status may be "between" two classes, or "none".

        A row gets "none" if its similarity is below `min_similarity`, or if it shares no column
        with its winning boxes. If `vigilance` is a number, the paper's test replaces the second: no
        category passes vigilance.
        """
        min_similarity = check_real("min_similarity", self.min_similarity)
        decisions = []
        for votes in self._iter_votes(X):
            is_unmatched = (
                votes.similarities == 0 if is_auto(self.vigilance) else ~votes.passes_vigilance
            )
            is_out_of_scope = is_unmatched | (votes.similarities < min_similarity)
            decisions.append(
                make_class_decisions(
                    self.classes_, self._compute_probabilities(votes), is_out_of_scope
                )
            )
        return concatenate_decisions(decisions)

    def rules(self, feature_names: Sequence[Any] | None = None, k: int | None = 10) -> list[Rule]:
        """Return each category as a rule, with its top `k` conditions; None gives all."""
        return self._extract_rules(
            self.category_labels_, feature_names, k, make_context(self.n_jobs)
        )

    def _initialize_voters(self, X: Matrix, context: ExecutionContext) -> CsrMatrix:
        rows = self._initialize_networks(
            X, check_integer("n_voters", self.n_voters, 1, MAX_VOTERS), context
        )
        self._n_seen_, self._l1_norm_sum_, self._n_held_out_ = 0, 0.0, 0
        self._temperature_ = UNCALIBRATED
        return rows

    def _add_classes(
        self, y: Any, n_rows: int, known_classes: list[NDArray[Any]]
    ) -> NDArray[np.int32]:
        """Set `classes_` to the union of `y` and `known_classes`, and return the encoded `y`.

        The existing category labels, which index `known_classes[0]`, are encoded again.
        """
        labels = self._fit_classes(y, n_rows)
        groups = [*known_classes, self.classes_]
        if len({isinstance(group[0], str) for group in groups}) > 1:
            raise ValueError(
                f"the classes {groups[0][0]!r} and {groups[-1][0]!r} have different types; "
                "use only strings or only numbers"
            )
        all_classes = np.concatenate(groups)
        n_known = len(all_classes) - len(self.classes_)
        self.classes_, codes = encode_labels(all_classes, len(all_classes))
        self._category_labels_ = codes[self._category_labels_]
        return codes[n_known + labels]

    def _choose_box_size(self, rows: CsrMatrix) -> float:
        if self.anchored_:
            return L1_NORMS_PER_BOX * self._l1_norm_sum_ / self._n_seen_
        return BOUNDING_BOX_FRACTION * self._compute_bounding_box_size(rows)

    def _make_network_parameters(self) -> NetworkParameters:
        tracking = check_choice("match_tracking", self.match_tracking, ("+", "-"))
        epsilon = check_real("epsilon", self.epsilon, 0, np.inf)
        return (
            super()
            ._make_network_parameters()
            ._replace(uses_negative_tracking=tracking == "-", epsilon=epsilon)
        )

    def _make_training_orders(self, n_rows: int, n_initial: int) -> NDArray[np.int64]:
        """Return a row order per voter. The first `n_initial` rows are the same set in each."""
        n_voters = len(self._network_offsets_) - 1
        if n_voters == 1:
            return np.arange(n_rows)[None]
        # Each voter has an int64 order, and a contiguous copy of it during training.
        check_memory(
            16 * n_voters * n_rows,
            f"{n_voters:,} orders of {n_rows:,} rows",
            "lower n_voters, or call partial_fit on batches",
        )
        rng = make_random_generator(self.random_state)
        subsets = np.split(rng.permutation(n_rows), [n_initial])
        return np.array([np.concatenate([*map(rng.permutation, subsets)]) for _ in range(n_voters)])

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], n_epochs: int, context: ExecutionContext
    ) -> None:
        check_choice("voting", self.voting, ("soft", "majority"))
        self._n_seen_ += rows.n_rows
        self._l1_norm_sum_ += float(np.abs(rows.values).sum(dtype=np.float64))
        self._set_box_size(rows)
        networks = self._build_networks(self._category_labels_, context)

        n_held_out = min(self._n_seen_ // 5, rows.n_rows, MAX_HELD_OUT_ROWS)
        # A small batch must not replace a temperature that was fitted on many more rows.
        if 2 * n_held_out < self._n_held_out_:
            n_held_out = 0
        orders = self._make_training_orders(rows.n_rows, rows.n_rows - n_held_out)
        initial_orders, held_out_orders = np.split(orders, [rows.n_rows - n_held_out], axis=1)
        initial_categories = train_networks(networks, rows, labels, initial_orders, context)
        if n_held_out:
            self._calibrate_probabilities(networks, rows, labels, held_out_orders[0], context)
        categories = np.hstack(
            [initial_categories, train_networks(networks, rows, labels, held_out_orders, context)]
        )
        for _ in range(n_epochs - 1):
            categories = train_networks(networks, rows, labels, orders, context)
        self._store_networks(networks, categories)

    def _calibrate_probabilities(
        self,
        networks: list[_core.ArtNetwork],
        rows: CsrMatrix,
        labels: NDArray[np.int32],
        held_out_indices: NDArray[np.int64],
        context: ExecutionContext,
    ) -> None:
        """Fit the temperature on `held_out_indices`, which `networks` have not learned yet."""
        n_held_out = len(held_out_indices)
        is_held_out = np.bincount(held_out_indices, minlength=rows.n_rows) > 0
        scores = self._collect_votes(networks, rows.take(is_held_out), context).scores
        self._temperature_ = fit_temperature(scores, np.ones(n_held_out), labels[is_held_out], (0,))
        self._n_held_out_ = max(self._n_held_out_, n_held_out)

    def _collect_votes(
        self, networks: list[_core.ArtNetwork], rows: CsrMatrix, context: ExecutionContext
    ) -> Votes:
        shape = rows.n_rows, len(self.classes_)
        costs, vote_counts, similarities = np.zeros(shape), np.zeros(shape), np.zeros(rows.n_rows)
        passes_vigilance = np.zeros(rows.n_rows, bool)
        for network in networks:
            predictions = network.predict_rows(rows, shape[1], context)
            costs += predictions.costs
            vote_counts[np.arange(rows.n_rows), predictions.winning_labels] += 1
            similarities += predictions.similarities
            passes_vigilance |= predictions.min_expanded_sizes <= self.max_box_size_ + 1e-7
        n_voters = len(networks)
        # Divide the costs by the row's L1 norm, because a long row is far from every box.
        l1_norms = np.bincount(rows.expand_row_indices(), np.abs(rows.values), rows.n_rows)[:, None]
        scores = 1 / (1 + costs / (n_voters * np.maximum(l1_norms, 1)))
        if self.voting == "majority":
            scores = (vote_counts + scores / 2) / (n_voters + 0.5)
        # A perturbation far below any real difference breaks ties in favour of the class with the
        # older box.
        return Votes(
            scores * (1 - 1e-15 * (n_voters - vote_counts)),
            similarities / n_voters,
            passes_vigilance,
        )

    def _iter_votes(self, X: Matrix, bytes_per_score: int = 0) -> Iterator[Votes]:
        """Yield each block's votes. The caller keeps `bytes_per_score` for each row and class."""
        with open_context(self.n_jobs, self.progress, "Classifying") as context:
            rows = self._check_queries(X, context)
            check_output_memory(rows.n_rows, len(self.classes_), bytes_per_score, "classes")
            for block in iter_row_blocks(rows.n_rows, len(self.classes_)):
                yield self._collect_votes(
                    self._get_networks(context), rows.slice_rows(block), context
                )

    def _compute_probabilities(self, votes: Votes) -> FloatArray:
        return self._temperature_.compute_probabilities(votes.scores, np.ones(len(votes.scores)))

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        """Return the class scores of each row, and its similarity to its winning boxes."""
        votes = self._collect_votes(
            self._get_networks(context), scale_rows(rows, self.data_range_), context
        )
        return votes.scores, votes.similarities

    def compute_term_weights(self, row: CsrMatrix, label: int) -> NDArray[np.float64]:
        """Return each entry's overlap with the best box of `label`, minus the class average."""
        context = make_context(self.n_jobs)
        row = scale_rows(row, self.data_range_)
        low, high = np.minimum(row.values, 0), np.maximum(row.values, 0)
        overlaps = np.zeros((len(self.classes_), len(row.values)))
        networks = self._get_category_networks(context)
        for network in networks:
            costs = network.predict_rows(row, self.n_categories_, context).costs[0]
            # The categories of the other networks have an infinite cost.
            ranking = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
            classes, best_ranks = np.unique(self._category_labels_[ranking], return_index=True)
            for corners in (self.lower_, self.upper_):
                bounds = corners[ranking[best_ranks]][:, row.columns].toarray()
                overlaps[classes] += abs(bounds.clip(low, high))
        weights: NDArray[np.float64] = (overlaps[label] - overlaps.mean(axis=0)) / len(networks)
        return weights
