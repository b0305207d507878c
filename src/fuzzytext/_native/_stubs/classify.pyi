from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.types import (
    CsrArrays,
    CsrView,
    ExecutionContext,
    Float32Array,
    FloatArray,
    Int32Array,
    Int64Array,
)

def compute_softmax(
    scores: NDArray[Any], magnitudes: NDArray[Any], scale: float, exponent: float, smoothing: float
) -> NDArray[np.float64]: ...
def find_top_two(
    probabilities: NDArray[Any],
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]: ...
def find_best_classes(scores: Float32Array, fallback: int) -> NDArray[np.intp]: ...
def compute_class_prototypes(
    rows: CsrView,
    labels: Int32Array,
    *,
    n_classes: int,
    repulsion: float,
    context: ExecutionContext,
) -> CsrArrays: ...
def train_lvq(
    rows: CsrView,
    labels: Int32Array,
    order: Int64Array,
    panel: FloatArray,
    prototype_labels: Int32Array,
    *,
    is_cosine: bool,
    updates_pairs: bool,
    window: float,
    initial_rate: float,
    final_rate: float,
    context: ExecutionContext,
) -> None: ...
