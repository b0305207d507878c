import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.similarity import CosineIndex, Strategy
from fuzzytext._native._stubs.types import CsrArrays, CsrView, ExecutionContext, Float64Array

def compute_document_frequency(rows: CsrView, context: ExecutionContext) -> NDArray[np.uint32]: ...
def compute_term_contribution(rows: CsrView, context: ExecutionContext) -> Float64Array: ...
def compute_entropy_rank(rows: CsrView, context: ExecutionContext) -> Float64Array: ...
def compute_information_gain(
    rows: CsrView, members: CsrView, context: ExecutionContext
) -> Float64Array: ...
def compute_average_chi_square(
    rows: CsrView, members: CsrView, context: ExecutionContext
) -> Float64Array: ...
def compute_maximum_chi_square(
    rows: CsrView, members: CsrView, context: ExecutionContext
) -> Float64Array: ...
def compute_chi_square_by_class(
    rows: CsrView, members: CsrView, context: ExecutionContext
) -> CsrArrays: ...
def compute_profile_rank(
    rows: CsrView, members: CsrView, context: ExecutionContext
) -> Float64Array: ...
def compute_term_strength(
    index: CosineIndex, *, threshold: float, strategy: Strategy, context: ExecutionContext
) -> Float64Array: ...
def find_top_pairs_cutoff(
    index: CosineIndex,
    *,
    n_pairs: int,
    min_score: float,
    strategy: Strategy,
    context: ExecutionContext,
) -> tuple[int, float]: ...
