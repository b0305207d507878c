"""Learning vector quantisation (Kohonen, 1990)."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from fuzzytext._arrays.column_map import ColumnMap, find_used_columns
from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_real,
    make_random_generator,
)
from fuzzytext._arrays.points import pad_width
from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.classify.cosine import CosineClassifier, compute_row_norms
from fuzzytext.cluster.kmeans import KMeans
from fuzzytext.similarity.cosine import CosinePanel

MAX_PANEL_VALUES = 1 << 30
MAX_EPOCHS = 10**6


class LVQ(CosineClassifier):
    """Move class prototypes towards rows of their class, and away from rows of other classes.

    Parameters
    ----------
    n_prototypes : int
        Prototypes per class, at most the class's row count. They are initialized to the class's
        k-means centres.
    rule : {"2.1", "1"}
        LVQ1 moves the nearest prototype. LVQ2.1 moves the nearest two, if exactly one has the row's
        class and the row lies in the window between them.
    metric : {"cosine", "euclidean"}
        "cosine" normalizes the rows and compares by angle. "euclidean" is the paper's.
    learning_rate : float
        The initial rate, which decays linearly to 0.
    window : float
        The ratio of the two distances must exceed (1 - window) / (1 + window). The paper uses 0.3,
        but distances between texts vary little, so text needs a narrow window.
    n_epochs : int
    shuffle : bool
        Whether each epoch visits the rows in a new random order.
    random_state : int, RandomState or None
    n_jobs : int
        Number of threads; -1 uses every available core. The training steps are sequential, and use
        one thread.
    progress : bool

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
    prototypes_ : csr_array of shape (n_all_prototypes, n_features)
    prototype_labels_ : ndarray of shape (n_all_prototypes,)
    """

    state_fields = ("prototypes_", "_prototype_classes_")
    _bytes_per_score = 8

    def __init__(
        self,
        *,
        n_prototypes: int = 1,
        rule: str = "2.1",
        metric: str = "cosine",
        learning_rate: float = 0.01,
        window: float = 0.02,
        n_epochs: int = 10,
        shuffle: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.rule = rule
        self.metric = metric
        self.learning_rate = learning_rate
        self.window = window
        self.n_epochs = n_epochs
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Initialize and train the prototypes."""
        self._fit_matrix(X, y)
        return self

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        self._check_fitted("class_count_")
        return self._get_classes([self._prototype_classes_.astype(np.intp)])

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return, per class, the nearest prototype's cosine, or 1 / (1 + Euclidean distance).

        With two classes, return the second score minus the first.
        """
        scores = self._compute_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _fit_rows(
        self, rows: CsrMatrix, labels: NDArray[np.int32], context: ExecutionContext
    ) -> None:
        self._check_parameters()
        counts = np.minimum(np.bincount(labels), min(self.n_prototypes, rows.n_rows))
        self._prototype_classes_ = np.arange(len(counts), dtype=np.int32).repeat(counts)
        prototype_count = len(self._prototype_classes_)

        # The panel is dense, so it holds only the used columns.
        used_columns = find_used_columns(rows)
        compact_rows = ColumnMap(used_columns, rows.n_columns).compact_columns(rows)
        panel = _allocate_panel(len(used_columns), prototype_count)
        panel[:, :prototype_count] = self._compute_initial_prototypes(
            compact_rows, labels, counts
        ).T
        self._train_panel(panel, compact_rows, labels, context)

        prototypes = CsrMatrix(
            np.arange(prototype_count + 1) * len(used_columns),
            np.tile(used_columns, prototype_count),
            panel[:, :prototype_count].T.flatten(),
            rows.n_columns,
        )
        self.prototypes_: sparse.csr_array[Any] = prototypes.drop_zeros().to_csr()

    def _check_parameters(self) -> None:
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        check_choice("rule", self.rule, ("1", "2.1"))
        check_real("learning_rate", self.learning_rate, 0, 0.9)
        check_real("window", self.window)
        check_integer("n_epochs", self.n_epochs, 0, MAX_EPOCHS)
        check_flag("shuffle", self.shuffle)
        check_integer("n_prototypes", self.n_prototypes, 1)

    def _train_panel(
        self,
        panel: Float32Array,
        rows: CsrMatrix,
        labels: NDArray[np.int32],
        context: ExecutionContext,
    ) -> None:
        """Update the prototypes, which are the columns of `panel`, in place."""
        rng, n_epochs = make_random_generator(self.random_state), int(self.n_epochs)
        rates = np.linspace(float(self.learning_rate), 0, n_epochs + 1)
        with open_progress_bar(self.progress, "Learning") as report_progress:
            for epoch in range(n_epochs):
                order = rng.permutation(rows.n_rows) if self.shuffle else np.arange(rows.n_rows)
                _core.train_lvq(
                    rows,
                    labels,
                    order,
                    panel,
                    self._prototype_classes_,
                    is_cosine=self.metric == "cosine",
                    updates_pairs=self.rule == "2.1",
                    window=float(self.window),
                    initial_rate=rates[epoch],
                    final_rate=rates[epoch + 1],
                    context=context,
                )
                if report_progress:
                    report_progress(epoch + 1, n_epochs)
        if not np.isfinite(panel).all():
            raise ValueError(
                f"LVQ diverged with learning_rate={self.learning_rate}, window={self.window}; "
                "lower one of them"
            )

    def _compute_initial_prototypes(
        self, rows: CsrMatrix, labels: NDArray[np.int32], counts: NDArray[Any]
    ) -> FloatArray:
        """Return the mean row of each of the `counts[c]` clusters of each class c."""
        matrix, groups = rows.to_csr(), (counts.cumsum() - counts)[labels]
        for members, count in zip(group_rows_by_class(labels), counts.tolist(), strict=True):
            if count > 1:
                groups[members] += self._cluster_rows(matrix[members], count)
        weights = 1 / np.bincount(groups)[groups]
        if self.metric == "cosine":
            norms = compute_row_norms(rows)
            weights /= np.where(norms > 0, norms, 1)
        shape = int(counts.sum()), rows.n_rows
        means = sparse.csr_array((weights, (groups, np.arange(rows.n_rows))), shape) @ matrix
        return np.asarray(means.toarray())

    def _cluster_rows(self, matrix: Matrix, count: int) -> NDArray[Any]:
        """Assign the rows to `count` non-empty clusters. There must be at least `count` rows."""
        model = KMeans(
            count, metric=self.metric, n_init=1, random_state=self.random_state, n_jobs=self.n_jobs
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            clusters: NDArray[Any] = model.fit(matrix).labels_
        # Duplicate rows can leave clusters empty. Move a row from the largest into each.
        for empty_cluster in np.setdiff1d(np.arange(count), clusters):
            clusters[np.argmax(clusters == np.bincount(clusters).argmax())] = empty_cluster
        return clusters

    def _score_prototypes(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        """Return the score and the cosine of each row with each prototype."""
        prototypes = self._get_cached(
            "prototypes", lambda: as_csr_matrix(self.prototypes_, context)
        )
        panel = self._get_cached("panel", lambda: CosinePanel(prototypes, context))
        cosines = panel.compute_cosines(rows, context)
        if self.metric == "cosine":
            return cosines, cosines
        row_norms = compute_row_norms(rows)[:, None]
        prototype_norms = self._get_cached("norms", lambda: compute_row_norms(prototypes))
        squared_distances = (
            row_norms**2 + prototype_norms**2 - 2 * row_norms * prototype_norms * cosines
        )
        return 1 / (1 + np.sqrt(np.maximum(squared_distances, 0))), cosines

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        class_starts = self._prototype_classes_.searchsorted(np.arange(len(self.classes_)))
        scores, similarities = [], []
        for block in iter_row_blocks(rows.n_rows, len(self._prototype_classes_)):
            prototype_scores, cosines = self._score_prototypes(rows.slice_rows(block), context)
            is_one_per_class = len(class_starts) == len(self._prototype_classes_)
            scores.append(
                prototype_scores
                if is_one_per_class
                else np.maximum.reduceat(prototype_scores, class_starts, axis=1)
            )
            similarities.append(cosines.max(axis=1, initial=0))
        return np.concatenate(scores), np.concatenate(similarities)

    def compute_term_weights(self, row: CsrMatrix, label: int) -> NDArray[np.float64]:
        """Return each entry's product with the best prototype of `label`, minus the class mean."""
        context = make_context(self.n_jobs)
        prototype_scores = self._score_prototypes(row, context)[0][0]
        best_indices = [
            indices[prototype_scores[indices].argmax()]
            for indices in group_rows_by_class(self._prototype_classes_)
        ]
        nearest = self.prototypes_[best_indices]
        values = nearest[:, row.columns].toarray().astype(np.float64)
        if self.metric == "cosine":
            values /= np.maximum(compute_row_norms(as_csr_matrix(nearest, context)), 1e-30)[:, None]
        weights: NDArray[np.float64] = (values[label] - values.mean(axis=0)) * row.values
        return weights


def _allocate_panel(column_count: int, prototype_count: int) -> Float32Array:
    if (value_count := prototype_count * column_count) > MAX_PANEL_VALUES:
        raise ValueError(
            f"{prototype_count:,} prototypes of {column_count:,} columns need "
            f"{value_count / 2**28:.1f} GiB, over the limit of 4 GiB; "
            "lower n_prototypes, prune terms, or use Rocchio"
        )
    # The panel, and either the float64 means or the entries of the sparse prototypes.
    check_memory(
        12 * value_count,
        f"{prototype_count:,} prototypes of {column_count:,} columns",
        "lower n_prototypes, prune terms, or use Rocchio",
    )
    return np.zeros((column_count, pad_width(prototype_count)), np.float32)
