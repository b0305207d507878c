"""Validation of the query and choice matrices of a comparison."""

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._runtime.context import ExecutionContext


def check_column_count(queries: CsrMatrix, n_columns: int) -> None:
    if queries.n_columns != n_columns:
        raise ValueError(
            f"A has {queries.n_columns} columns but B has {n_columns}; rows are compared with "
            "rows, so transform both with the same vectorizer"
        )


def read_operands(
    A: Matrix, B: Matrix | None, context: ExecutionContext
) -> tuple[CsrMatrix, CsrMatrix]:
    """Return (queries, choices). If B is None, both are the rows of A."""
    queries = as_csr_matrix(A, context, "A")
    choices = queries if B is None or B is A else as_csr_matrix(B, context, "B")
    check_column_count(queries, choices.n_columns)
    return queries, choices
