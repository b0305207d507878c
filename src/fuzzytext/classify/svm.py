"""A linear support vector machine."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import check_integer, check_real, make_random_generator
from fuzzytext._arrays.points import Panel, multiply, pad_width
from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext._base.estimator import Classifier
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory, check_output_memory

MAX_DUAL_COUNT = 2**30  # 4 GiB of float32
MAX_INPUT_MAGNITUDE = 1e15


def allocate_duals(labels: CsrMatrix, n_columns: int = 0) -> Panel:
    """Return the solver's starting point: a dual variable of 0 for each row and class.

    The memory check includes the weights of `n_columns` columns.
    """
    if labels.n_rows * labels.n_columns > MAX_DUAL_COUNT:
        raise ValueError(
            f"a linear SVM on {labels.n_rows:,} rows and {labels.n_columns:,} classes would take "
            "over 4 GiB; use Rocchio, or fewer rows or classes"
        )
    check_memory(
        4 * pad_width(labels.n_columns) * (labels.n_rows + n_columns),
        f"the duals and weights of {labels.n_columns:,} classes",
        "prune the terms, or use Rocchio",
    )
    return Panel.zeros(labels.n_rows, labels.n_columns)


class SvmSolver(NamedTuple):
    """The parameters of `LinearSVM`. The defaults are those that `TextClassifier` uses."""

    cost: float = 4.0
    balance: float = 0.7
    constant: float = 0.2
    max_iter: int = 200
    tol: float = 0.05

    def solve(
        self,
        rows: CsrMatrix,
        labels: CsrMatrix,
        order: NDArray[np.int64],
        duals: Panel,
        context: ExecutionContext,
        row_weights: Float32Array | None = None,
    ) -> tuple[Panel, int]:
        """Train on the row indices in `order`, starting from `duals`, which is updated in place.

        Return the weights, with a row per column and a last row of intercepts, and the epoch count.
        `row_weights` multiplies each row's cost.
        """
        row_mask = np.zeros(rows.n_rows, bool)
        row_mask[order] = True
        class_sizes = labels.take(row_mask).count_column_entries()
        positive_costs = (
            self.cost * (class_sizes.mean() / np.maximum(class_sizes, 1)) ** self.balance
        )
        weights = Panel.zeros(rows.n_columns + 1, labels.n_columns)
        n_iter = _core.train_svm(
            rows,
            labels,
            order,
            positive_costs=positive_costs.astype(np.float32),
            negative_cost=self.cost,
            constant=self.constant,
            max_epochs=self.max_iter,
            tolerance=self.tol,
            duals=duals,
            weights=weights,
            context=context,
            row_weights=row_weights,
        )
        weights.padded[-1] *= np.float32(self.constant)
        return weights, n_iter


class LinearSVM(Classifier):
    """A one-vs-rest linear support vector machine with the squared hinge loss.

    The defaults suit L2-normalized rows. With `C=1, balance=0, intercept_scaling=1, tol=1e-4`, it
    solves the same problem as scikit-learn's `LinearSVC()`.

    Parameters
    ----------
    C : float
        The cost of a row inside the margin.
    balance : float
        A class's positive rows cost C * (mean class size / class size) ** balance.
    intercept_scaling : float
        The intercept is the weight of a constant feature with this value.
    max_iter : int
    tol : float
        Stop at this root mean square of the rows' largest projected gradients.
    random_state : int
    n_jobs : int
        The number of threads, each of which trains 16 classes at a time; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    classes_, intercept_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (n_classes, n_features)
    multilabel_ : bool
    n_iter_ : int
    """

    state_fields = ("classes_", "coef_", "intercept_", "multilabel_", "n_features_in_", "n_iter_")
    optional_state_fields = ("feature_names_in_",)

    def __init__(
        self,
        *,
        C: float = 4.0,
        balance: float = 0.7,
        intercept_scaling: float = 0.2,
        max_iter: int = 200,
        tol: float = 0.02,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.C = C
        self.balance = balance
        self.intercept_scaling = intercept_scaling
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: Any) -> Self:
        """Fit to one label per row, a list of labels per row, or an indicator matrix."""
        self._reset_state()
        solver = SvmSolver(
            cost=check_real("C", self.C, 1e-9, 1e9),
            balance=check_real("balance", self.balance),
            constant=check_real("intercept_scaling", self.intercept_scaling, 0, 1e6),
            max_iter=check_integer("max_iter", self.max_iter, 1, 10**9),
            tol=check_real("tol", self.tol),
        )
        with open_context(self.n_jobs, self.progress, "Training") as context:
            rows = self._check_input(X, context, reset=True)
            labels, self.multilabel_ = self._fit_targets(y, rows.n_rows, context)
            duals = allocate_duals(labels, rows.n_columns)
            order = make_random_generator(self.random_state).permutation(rows.n_rows)
            weights, self.n_iter_ = solver.solve(rows, labels, order, duals, context)
        self.intercept_: Float32Array = weights.values[-1].copy()
        self.coef_: Float32Array = weights.values[:-1].T
        return self

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return the class scores; for binary classification, the second minus the first."""
        scores = self._compute_scores(X)
        return (
            scores[:, 1] - scores[:, 0]
            if len(self.classes_) == 2 and not self.multilabel_
            else scores
        )

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the top-scoring class or, if multilabel, an indicator matrix of scores above 0."""
        scores = self._compute_scores(X)
        return (
            (scores > 0).astype(np.int64)
            if self.multilabel_
            else self._get_classes([scores.argmax(axis=1)])
        )

    def _check_input(self, X: Matrix, context: ExecutionContext, *, reset: bool) -> CsrMatrix:
        rows = self._check_rows(X, context, reset=reset, dtype=np.float32)
        if not max(rows.values.max(initial=0), -rows.values.min(initial=0)) < MAX_INPUT_MAGNITUDE:
            raise ValueError("X has values beyond 1e15; scale its rows, preferably to unit norm")
        return rows

    def _compute_scores(self, X: Matrix) -> FloatArray:
        self._check_fitted("coef_")
        context = make_context(self.n_jobs)
        panel = self._get_cached("panel", lambda: Panel.from_array(self.coef_.T))
        rows = self._check_input(X, context, reset=False)
        check_output_memory(rows.n_rows, panel.width, 8, "classes")
        return multiply(rows, panel, context).values + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
