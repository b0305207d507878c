"""Criteria that score terms against labels (Yang and Pedersen, 1997).

`y` has a label for each row, a list of labels for each row, or is a 0/1 indicator matrix.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.labels import encode_label_sets, encode_labels, is_multilabel
from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.parameters import check_choice
from fuzzytext._arrays.types import Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context
from fuzzytext.selection.columns import as_unscaled_rows, compact_terms, expand_scores


def information_gain(X: Matrix, y: Any, *, n_jobs: int | None = -1) -> Float64Array:
    """Return the mutual information, in bits, between the presence of each term and the class.

    Any non-zero value counts as presence, so counts and weights give the same scores. For
    multilabel targets, each class contributes the same summand as for single labels.
    """
    context = make_context(n_jobs)
    return _compute_scores(_core.compute_information_gain, as_csr_matrix(X, context), y, context)


def chi_square(X: Matrix, y: Any, *, combine: str = "avg", n_jobs: int | None = -1) -> Float64Array:
    """Return Pearson's statistic for the 2-by-2 table of term presence and class membership.

    This is not scikit-learn's `chi2`, which compares sums of values and ignores absence.

    Parameters
    ----------
    combine : {"avg", "max"}
        Average over the classes, weighted by class frequency, or take the maximum. "max" favours
        the terms of small classes.
    """
    kernels = {"avg": _core.compute_average_chi_square, "max": _core.compute_maximum_chi_square}
    context = make_context(n_jobs)
    return _compute_scores(
        kernels[check_choice("combine", combine, kernels)], as_csr_matrix(X, context), y, context
    )


def chi_square_by_class(
    X: Matrix, y: Any, *, n_jobs: int | None = -1
) -> tuple[NDArray[Any], csr_array[np.float64]]:
    """Return the sorted classes, and a sparse row of chi-square statistics for each.

    A row has an entry for each term that is more frequent in the class than outside it.
    """
    context = make_context(n_jobs)
    rows, column_map = compact_terms(as_csr_matrix(X, context))
    classes, members = _encode_class_members(y, rows.n_rows)
    offsets, columns, scores = _core.compute_chi_square_by_class(rows, members, context)
    if column_map.columns is not None:
        columns = column_map.columns[columns]
    return classes, CsrMatrix(offsets, columns, scores, column_map.n_columns).to_csr()


def profile_rank(X: Matrix, y: Any, *, n_jobs: int | None = -1) -> Float64Array:
    """Return 1 / each term's best rank in any class profile, or 0 for a term in no profile.

    A profile ranks a class's terms from 1 by their descending sum in `X`, which usually holds
    n-gram counts, with ties broken by column. The terms that score at least `1 / size` are
    therefore the union of the profiles of that size.
    """
    context = make_context(n_jobs)
    return _compute_scores(_core.compute_profile_rank, as_unscaled_rows(X, context), y, context)


def _compute_scores(
    kernel: Callable[[CsrMatrix, CsrMatrix, ExecutionContext], Float64Array],
    rows: CsrMatrix,
    y: Any,
    context: ExecutionContext,
) -> Float64Array:
    rows, column_map = compact_terms(rows)
    _, members = _encode_class_members(y, rows.n_rows)
    return expand_scores(kernel(rows, members, context), column_map)


def _encode_class_members(y: Any, n_rows: int) -> tuple[NDArray[Any], CsrMatrix]:
    """Return the classes, and a matrix with a row per class and a column per document."""
    if not hasattr(y, "__iter__") and hasattr(y, "__array__"):
        y = np.asarray(y)
    if is_multilabel(y):
        classes, indicator = encode_label_sets(y, n_rows)
    else:
        is_column = getattr(y, "shape", ())[1:] == (1,)
        classes, codes = encode_labels(np.ravel(y) if is_column else y, n_rows)
        arrays = np.ones(n_rows, bool), codes, np.arange(n_rows + 1)
        indicator = csr_array(arrays, shape=(n_rows, len(classes)))
    members = indicator.tocsc()
    offsets, rows = members.indptr.astype(np.int64), members.indices.astype(np.int32)
    return classes, CsrMatrix(offsets, rows, np.ones(len(rows), np.float32), n_rows)
