"""Estimator base classes, derived from scikit-learn's.

Fitted attributes, private ones too, have names that end in an underscore. A model file holds the
parameters and the attributes declared as in `Persistable`; native structures are rebuilt from them.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils.validation import validate_data

from fuzzytext._arrays.labels import encode_label_sets, encode_labels, is_multilabel
from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix, make_indicator_matrix
from fuzzytext._base.cache import Cache
from fuzzytext._base.state import Persistable
from fuzzytext._runtime.context import ExecutionContext


class Estimator(Persistable, BaseEstimator):
    _accepts_texts = False
    _cache: Cache
    # Changing only these keeps the cached native structures.
    _cache_neutral_parameters = frozenset({"n_jobs", "progress"})

    def _get_cached[T](self, name: str, build: Callable[[], T]) -> T:
        if not hasattr(self, "_cache"):
            self._cache = Cache()
        return self._cache.get_or_build(name, build)

    def _reset_state(self) -> None:
        """Delete the fitted state, so that a failed fit cannot mix old and new attributes."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._cache = Cache()

    def _check_fitted(self, last_fitted_attribute: str) -> None:
        if last_fitted_attribute not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def restore_state(self, state: Mapping[str, Any]) -> None:
        self._reset_state()
        super().restore_state(state)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as scikit-learn does."""
        super().set_params(**params)
        if hasattr(self, "_cache") and not params.keys() <= self._cache_neutral_parameters:
            self._cache = Cache()
        return self

    def _check_rows(
        self, X: Matrix, context: ExecutionContext, *, reset: bool, dtype: DTypeLike | None = None
    ) -> CsrMatrix:
        return as_csr_matrix(self._check_matrix(X, reset=reset), context, dtype=dtype)

    def _check_matrix(self, X: Matrix, *, reset: bool) -> Matrix:
        # `validate_data` is slower than a prediction, and finds nothing in a float or sparse matrix
        # of the fitted width that our conversion does not.
        can_skip_validation = sparse.issparse(X) or (
            type(X) is np.ndarray
            and X.dtype in (np.float32, np.float64)
            and X.size > 0
            and not hasattr(self, "feature_names_in_")
        )
        if reset or not can_skip_validation or X.shape[1:] != (self.n_features_in_,):
            X = validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = self._accepts_texts
        tags.input_tags.sparse = tags.input_tags.two_d_array = not self._accepts_texts
        return tags


class Transformer(TransformerMixin, Estimator):
    pass


class Classifier(ClassifierMixin, Estimator):
    classes_: NDArray[Any]

    def _get_classes(self, index_blocks: list[NDArray[np.intp]]) -> NDArray[Any]:
        classes: NDArray[Any] = self.classes_[np.concatenate(index_blocks)]
        return classes

    def _fit_classes(self, y: Any, n_rows: int) -> NDArray[np.int32]:
        """Set `classes_`, and return each row's class index."""
        if not hasattr(y, "__iter__") and hasattr(y, "__array__"):
            y = np.asarray(y)
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected; use ravel()"
            warnings.warn(message, DataConversionWarning, stacklevel=3)
            y = np.asarray(y).ravel()
        self.classes_, labels = encode_labels(y, n_rows)
        return labels

    def _fit_targets(
        self, y: Any, n_rows: int, context: ExecutionContext
    ) -> tuple[CsrMatrix, bool]:
        """Set `classes_`, and return the class indicator matrix and whether `y` is multilabel."""
        if isinstance(y, Iterator):
            y = list(y)
        if not is_multilabel(y):
            return make_indicator_matrix(self._fit_classes(y, n_rows), len(self.classes_)), False
        self.classes_, indicator = encode_label_sets(y, n_rows)
        return as_csr_matrix(indicator, context), True
