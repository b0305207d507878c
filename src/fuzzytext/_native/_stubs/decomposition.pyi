from collections.abc import Sequence

from fuzzytext._native._stubs.types import (
    CsrView,
    ExecutionContext,
    Float32Array,
    Float64Array,
    PanelView,
)

def update_poisson(
    counts: CsrView,
    factor: PanelView,
    fixed_factor: PanelView,
    totals: Float32Array,
    *,
    max_iterations: int,
    tolerance: float,
    min_value: float,
    needs_loss: bool,
    context: ExecutionContext,
) -> tuple[float, Float64Array]: ...
def orthogonalize_block(
    basis: Sequence[PanelView],
    block: PanelView,
    coefficients: PanelView,
    gram: PanelView,
    context: ExecutionContext,
) -> None: ...
def add_combination(
    basis: Sequence[PanelView], coefficients: PanelView, out: PanelView, context: ExecutionContext
) -> None: ...
def compute_lower_gram(
    rows: CsrView, columns: CsrView, context: ExecutionContext
) -> Float64Array: ...
