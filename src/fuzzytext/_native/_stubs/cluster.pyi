from enum import Enum

from fuzzytext._native._stubs.types import (
    CsrView,
    ExecutionContext,
    Float32Array,
    Float64Array,
    Int32Array,
    Int64Array,
    PanelView,
)

class ClusterMetric(Enum):
    cosine = 0
    euclidean = 1
    kl = 2

class Linkage(Enum):
    complete = 0
    average = 1
    single = 2
    ward = 3

seeding_candidates: int

def run_kmeans(
    points: CsrView | PanelView,
    row_norms: Float32Array,
    seed_points: CsrView | PanelView,
    starts: Int64Array,
    *,
    metric: ClusterMetric,
    smoothing: float,
    n_clusters: int,
    max_iter: int,
    tolerance: float,
    refine: bool,
    context: ExecutionContext,
) -> tuple[Int32Array, Float32Array, float, int]: ...
def fill_empty_clusters(
    labels: Int32Array,
    costs: Float32Array,
    row_norms: Float32Array,
    *,
    metric: ClusterMetric,
    n_clusters: int,
) -> None: ...
def seed_centers(
    points: CsrView | PanelView,
    squared_norms: Float32Array,
    n_clusters: int,
    draws: Float64Array,
    center_indices: Int64Array,
    context: ExecutionContext,
) -> None: ...
def run_fuzzy_step(
    points: CsrView | PanelView,
    squared_norms: Float32Array,
    m: float,
    sums: PanelView,
    scales: Float32Array,
    biases: Float32Array,
    memberships: PanelView,
    columns: CsrView | None,
    next_sums: PanelView | None,
    context: ExecutionContext,
) -> tuple[float, float, Float64Array, Float64Array]: ...
def compute_linkage(
    products: PanelView,
    points: CsrView | PanelView,
    squared_norms: Float32Array,
    *,
    linkage: Linkage,
    is_cosine: bool,
    needs_sqrt: bool,
    context: ExecutionContext,
) -> Float64Array: ...
