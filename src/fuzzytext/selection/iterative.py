"""Iterative feature selection (Liu, Liu, Chen and Ma, 2003)."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_choice, check_flag, check_real
from fuzzytext._runtime.context import make_context
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.cluster.kmeans import KMeans
from fuzzytext.selection.columns import invert_selection, rank_columns, select_columns
from fuzzytext.selection.criteria import SUPERVISED, score_terms
from fuzzytext.selection.selectors import Selector
from fuzzytext.selection.unsupervised import document_frequency


class IterativeSelection(Selector):
    """Select without labels: cluster, score terms against the clusters, drop the worst, repeat.

    Parameters
    ----------
    n_clusters : int
    keep : float or int
        The fraction of the terms to keep, or their number.
    criterion : {"chi_square", "information_gain", "profile_rank"} or callable
        As in `SelectTerms`, with the clusters as classes.
    criterion_params : dict, optional
    step : float
        The fraction of all terms that one iteration drops. Once only that fraction remains, an
        iteration drops 0.3 times as many.
    warm_start : bool
        Whether each k-means starts from the centres of the previous iteration.
    n_init : int
        The number of initializations of a k-means without a warm start.
    random_state : int
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    columns_ : ndarray
        The selected columns, in ascending order.
    ranking_ : ndarray of shape (n_features,)
        The rank of each term, from 0: by the number of iterations that kept it, and then by its
        last score.
    labels_ : ndarray of shape (n_samples,)
        The clusters of the training rows, computed on the selected terms.
    n_iter_ : int
        The number of iterations that dropped terms.
    """

    state_fields = ("ranking_", "labels_", "n_iter_")

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        keep: float = 0.1,
        criterion: str | Callable[..., ArrayLike] = "chi_square",
        criterion_params: dict[str, Any] | None = None,
        step: float = 0.1,
        warm_start: bool = True,
        n_init: int = 3,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.keep = keep
        self.criterion = criterion
        self.criterion_params = criterion_params
        self.step = step
        self.warm_start = warm_start
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Select the terms. `y` is ignored."""
        X, n_selected = self._start_fit(X)
        criterion: Any = self.criterion
        if not callable(criterion):
            criterion = SUPERVISED[check_choice("criterion", criterion, SUPERVISED)]
        warm_start = check_flag("warm_start", self.warm_start)
        term_counts = list(
            _iter_term_counts(X.shape[1], n_selected, check_real("step", self.step, 0.001))
        )
        rows = as_csr_matrix(X, make_context(self.n_jobs))
        frequencies = document_frequency(rows.to_csr(), n_jobs=self.n_jobs)
        ranked_columns: NDArray[Any] = np.arange(rows.n_columns)
        columns = ranked_columns
        if (column_map := ColumnMap.from_model_input(rows)).columns is not None:
            # Skip the iterations that would only drop unused columns.
            rows, columns = column_map.compact_columns(rows), column_map.columns
            ranked_columns = np.concatenate([columns, np.delete(ranked_columns, columns)])
            term_counts = list(
                dict.fromkeys(min(term_count, len(columns)) for term_count in term_counts)
            )
        with open_progress_bar(self.progress, "Selecting") as report_progress:
            matrix, columns = rows.to_csr(), columns.copy()
            kmeans = self._fit_kmeans(matrix, None)
            for iteration, term_count in enumerate(term_counts, 1):
                scores = score_terms(
                    criterion, matrix, kmeans.labels_, self.criterion_params, n_jobs=self.n_jobs
                )
                order = rank_columns(scores, frequencies[columns])
                ranked_columns[: len(columns)] = columns[order]
                selected = np.sort(order[:term_count])
                rows = select_columns(rows, invert_selection(selected, len(columns)), term_count)
                matrix, columns = rows.to_csr(), columns[selected]
                centers = kmeans.cluster_centers_[:, selected] if warm_start else None
                kmeans = self._fit_kmeans(matrix, centers)
                if report_progress:
                    report_progress(iteration, len(term_counts))
        self.ranking_ = invert_selection(ranked_columns, len(ranked_columns))
        self.labels_ = kmeans.labels_
        self.n_iter_ = len(term_counts)
        self.columns_ = np.sort(ranked_columns[:n_selected])
        return self

    def _fit_kmeans(self, X: Matrix, centers: NDArray[Any] | None) -> KMeans:
        initialization: Any = (
            {"n_init": self.n_init} if centers is None else {"init": centers, "n_init": 1}
        )
        return KMeans(
            self.n_clusters,
            refine=True,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            **initialization,
        ).fit(X)


def _iter_term_counts(n_terms: int, n_selected: int, step: float) -> Iterator[int]:
    """Yield the number of terms that remain after each iteration."""
    fraction, term_count = 1.0, n_terms
    while term_count > n_selected:
        fraction = round(fraction - (step if fraction > step else 0.3 * step), 9)
        if (next_count := max(n_selected, round(fraction * n_terms))) < term_count:
            yield (term_count := next_count)
