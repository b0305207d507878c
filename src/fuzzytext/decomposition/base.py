"""The base class of the decompositions."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from fuzzytext._arrays.parameters import check_integer
from fuzzytext._arrays.points import Panel
from fuzzytext._base.estimator import Transformer
from fuzzytext._runtime.memory import check_memory, check_output_memory


def find_top_k_indices(weights: NDArray[Any], k: int) -> NDArray[np.intp]:
    """Return the indices of the `k` largest positive weights, descending. Ties keep index order."""
    # Drop the zeros first: `np.partition` is slow on many equal values.
    indices = np.flatnonzero(weights > 0)
    if k < len(indices):
        indices = indices[weights[indices] >= np.partition(weights[indices], -k)[-k]]
    return indices[np.argsort(-weights[indices], kind="stable")[:k]]


def check_factor_memory(n_bytes: float, n_components: int, shape: tuple[int, int]) -> None:
    check_memory(
        n_bytes,
        f"{n_components:,} components of {shape[0]:,} rows and {shape[1]:,} columns",
        "lower n_components, or prune the terms",
    )


class Decomposition(ClassNamePrefixFeaturesOutMixin, Transformer):
    """A transformer with one row of `components_` per concept."""

    state_fields: ClassVar[tuple[str, ...]] = ("n_features_in_", "components_")
    optional_state_fields = ("feature_names_in_",)

    components_: NDArray[np.float32]

    def top_terms(self, terms: ArrayLike, k: int = 10) -> list[list[tuple[str, float]]]:
        """Return each concept's `k` highest-weighted terms, as (term, weight) pairs.

        `terms` names the columns, as a vectorizer's `get_feature_names_out()` does.
        """
        self._check_fitted("components_")
        names = np.asarray(terms, object)
        if names.shape != (self.n_features_in_,):
            raise ValueError(
                f"terms must name each of the {self.n_features_in_} columns, but has shape "
                f"{names.shape}; pass the vectorizer's get_feature_names_out()"
            )
        check_integer("k", k, 1)
        return [
            [(names[column], float(row[column])) for column in find_top_k_indices(row, k)]
            for row in self.components_
        ]

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _reconstruct_rows(self, coordinates: ArrayLike) -> NDArray[Any]:
        """Return `coordinates @ components_` as a new dense array."""
        self._check_fitted("components_")
        coordinates = np.asarray(coordinates)
        itemsize = np.result_type(coordinates, self.components_).itemsize
        row_count = coordinates.size // self.n_components_
        check_output_memory(row_count, self.n_features_in_, itemsize, "columns")
        rows: NDArray[Any] = coordinates @ self.components_
        return rows

    def _get_component_panel(self) -> Panel:
        """Return the components as the columns of a term-major panel."""
        self._check_fitted("components_")
        return self._get_cached("panel", lambda: Panel.from_array(self.components_.T))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
