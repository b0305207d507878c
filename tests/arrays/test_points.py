"""The matrix products that clustering and decomposition use."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import make_zipf_rows

from fuzzytext._arrays.column_map import ColumnMap, find_used_columns
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._arrays.points import (
    Panel,
    add_rows,
    make_unit_points,
    multiply,
    multiply_transposed,
    transpose,
)
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context

SERIAL_CONTEXT = ExecutionContext(thread_count=1, instruction_set=_core.InstructionSet.baseline)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("width", [1, 7, 16, 33, 130, 250])
def test_products_match_numpy_and_are_deterministic(width, n_jobs):
    X, rng = make_zipf_rows(2001, width=75, signed=True), np.random.default_rng(0)
    right, left = (
        Panel.from_array(rng.normal(size=(75, width))),
        Panel.from_array(rng.normal(size=(2001, width))),
    )
    for product, rows, panel, expected in [
        (multiply, as_csr_matrix(X, SERIAL_CONTEXT), right, X @ right.values),
        (multiply, Panel.from_array(X.toarray()), right, X @ right.values),
        (multiply_transposed, Panel.from_array(X.toarray()), left, X.T @ left.values),
    ]:
        actual = product(rows, panel, make_context(n_jobs))
        assert_allclose(actual.values, expected, atol=2e-3)
        assert not actual.padded[:, width:].any()
        assert_array_equal(actual.values, product(rows, panel, SERIAL_CONTEXT).values)


def test_transpose_matches_scipy(n_jobs):
    X = make_zipf_rows(60_000)
    actual, expected = (
        transpose(as_csr_matrix(X, SERIAL_CONTEXT), make_context(n_jobs)),
        X.T.tocsr(),
    )
    assert_array_equal(actual.offsets, expected.indptr)
    assert_array_equal(actual.columns, expected.indices)
    assert_array_equal(actual.values, expected.data)


def test_rows_of_any_magnitude_are_normalized():
    X = np.array([[3, 4]]) * np.array([[1e-300], [1e-25], [0], [1], [1e25], [1e300]])
    points = make_unit_points(X, SERIAL_CONTEXT)
    assert_allclose(points.rows.values, points.squared_norms[:, None] * [0.6, 0.8], rtol=1e-6)
    assert points.squared_norms.tolist() == [1, 1, 0, 1, 1, 1]


def test_shapes_are_checked():
    with pytest.raises(ValueError, match=r"panel\.n_rows is 5; expected 4"):
        multiply(Panel.zeros(3, 4), Panel.zeros(5, 2), SERIAL_CONTEXT)
    with pytest.raises(ValueError, match=r"shape\[1\] is 16; expected 48"):
        multiply(Panel.zeros(3, 4)._replace(width=40), Panel.zeros(40, 2), SERIAL_CONTEXT)


def test_transpose_of_unsorted_rows(n_jobs):
    X = make_zipf_rows(60_000)
    rows = as_csr_matrix(X, SERIAL_CONTEXT)
    order = np.lexsort(
        (np.random.default_rng(0).random(len(rows.values)), rows.expand_row_indices())
    )
    shuffled = rows._replace(columns=rows.columns[order], values=rows.values[order])
    actual, expected = transpose(shuffled, make_context(n_jobs)), X.T.tocsr()
    assert_array_equal(actual.columns, expected.indices)
    assert_array_equal(actual.values, expected.data)


def test_sums_of_rows_match_scipy(n_jobs):
    A, B = make_zipf_rows(20_000), make_zipf_rows(20_000, seed=1)
    actual = add_rows(
        as_csr_matrix(A, SERIAL_CONTEXT), as_csr_matrix(B, SERIAL_CONTEXT), make_context(n_jobs)
    ).to_csr()
    assert actual.has_canonical_format
    assert (actual != A + B).nnz == 0
    with pytest.raises(ValueError, match=r"b\.n_rows is 5; expected 20000"):
        add_rows(
            as_csr_matrix(A, SERIAL_CONTEXT), as_csr_matrix(B[:5], SERIAL_CONTEXT), SERIAL_CONTEXT
        )


@pytest.mark.parametrize("width", [400, 2**31 - 1])
def test_compaction_preserves_column_order(width):
    X = make_zipf_rows(30)
    rows = as_csr_matrix(X, SERIAL_CONTEXT)._replace(n_columns=width)
    used_columns = find_used_columns(rows)
    assert_array_equal(used_columns, np.unique(X.indices))
    assert_array_equal(
        ColumnMap(used_columns, width).compact_columns(rows).to_csr().toarray(),
        X[:, used_columns].toarray(),
    )
    merged = (
        ColumnMap(used_columns[::2], width)
        .compact_columns(rows, merge_unmapped=True)
        .to_csr()
        .toarray()
    )
    assert_array_equal(merged[:, :-1], X[:, used_columns[::2]].toarray())
    assert_allclose(merged[:, -1], X[:, used_columns[1::2]].sum(axis=1), rtol=1e-5)
