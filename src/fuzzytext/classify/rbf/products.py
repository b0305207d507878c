"""Dot products with a fixed set of sparse rows, computed by the cosine kernel."""

import numpy as np

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.cosine import compute_row_norms


class ProductPanel:
    def __init__(self, matrix: CsrMatrix | Matrix, context: ExecutionContext) -> None:
        rows = matrix if isinstance(matrix, CsrMatrix) else as_csr_matrix(matrix, context)
        self.panel = _core.CosinePanel(rows, context)
        self.norms = compute_row_norms(rows).astype(np.float32)

    def multiply_rows(self, rows: CsrMatrix, context: ExecutionContext) -> Float32Array:
        """Return the dot product of each of `rows` with each stored row."""
        products = self.panel.compute_cosines(rows, context)
        products *= self.norms
        products *= compute_row_norms(rows).astype(np.float32)[:, None]
        return products
