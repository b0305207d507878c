"""Pipeline steps that keep the best terms."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from fuzzytext._arrays.matrices import Matrix
from fuzzytext._arrays.parameters import check_choice, check_integer, check_real
from fuzzytext._base.estimator import Transformer
from fuzzytext._runtime.context import make_context
from fuzzytext.selection.columns import invert_selection, rank_columns, select_columns
from fuzzytext.selection.criteria import CRITERIA, SUPERVISED, score_terms
from fuzzytext.selection.unsupervised import document_frequency


class Selector(SelectorMixin, Transformer):
    state_fields: ClassVar[tuple[str, ...]] = ("n_features_in_", "columns_")
    optional_state_fields = ("feature_names_in_",)

    keep: float
    n_jobs: int | None
    columns_: NDArray[np.intp]

    def transform(self, X: Matrix) -> Matrix:
        """Return the selected columns in their original order; a `csr_array` if `X` is sparse."""
        self._check_fitted("columns_")
        is_sparse: bool = sparse.issparse(X)
        if not is_sparse:
            return validate_data(self, X, reset=False)[:, self.columns_]
        rows = self._check_rows(X, make_context(self.n_jobs), reset=False, dtype=X.dtype)
        new_indices = self._get_cached(
            "new_indices", lambda: invert_selection(self.columns_, rows.n_columns)
        )
        return select_columns(rows, new_indices, len(self.columns_)).to_csr()

    def _start_fit(self, X: Matrix) -> tuple[Matrix, int]:
        """Reset the state, and return the validated `X` and the number of columns to keep."""
        self._reset_state()
        X = self._check_matrix(X, reset=True)
        if isinstance(self.keep, Integral):
            return X, min(check_integer("keep, as a count,", self.keep, 1), X.shape[1])
        if check_real("keep, as a fraction,", self.keep) == 0:
            raise ValueError(f"keep must be a fraction above 0 or a term count; got {self.keep!r}")
        return X, max(1, round(self.keep * X.shape[1]))

    def _get_support_mask(self) -> NDArray[np.bool_]:
        self._check_fitted("columns_")
        return invert_selection(self.columns_, self.n_features_in_) >= 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class SelectTerms(Selector):
    """Keep the terms with the highest scores.

    Parameters
    ----------
    criterion : str or callable
        "document_frequency", "term_contribution", "term_strength" or "entropy_rank"; with labels,
        "chi_square", "information_gain" or "profile_rank". A function takes `X`, or `X, y`, and
        returns a score for each column.
    keep : float or int
        The fraction of the terms to keep, or their number. Ties are broken by higher document
        frequency, and then by lower column index.
    criterion_params : dict, optional
        Keyword arguments of the criterion, such as `{"combine": "max"}`.
    random_state : int
        Passed to a criterion that samples rows.
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
    columns_ : ndarray
        The selected columns, in ascending order.
    """

    state_fields = ("scores_",)

    def __init__(
        self,
        criterion: str | Callable[..., ArrayLike] = "term_contribution",
        *,
        keep: float = 0.1,
        criterion_params: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.criterion = criterion
        self.keep = keep
        self.criterion_params = criterion_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Score the terms. Criteria that need no labels ignore `y`."""
        X, n_selected = self._start_fit(X)
        criterion: Any = self.criterion
        if not callable(criterion):
            criterion = CRITERIA[check_choice("criterion", criterion, CRITERIA)]
        frequencies = document_frequency(X, n_jobs=self.n_jobs)
        run_options = {name: getattr(self, name) for name in ("random_state", "n_jobs", "progress")}
        self.scores_ = score_terms(criterion, X, y, self.criterion_params, **run_options)
        self.columns_ = np.sort(rank_columns(self.scores_, frequencies)[:n_selected])
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = isinstance(self.criterion, str) and self.criterion in SUPERVISED
        return tags
