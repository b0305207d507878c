from fuzzytext._native._stubs.types import (
    CsrArrays,
    CsrView,
    ExecutionContext,
    Float64Array,
    FloatArray,
    Int32Array,
    Int64Array,
)

class ArtPredictions:
    @property
    def costs(self) -> Float64Array: ...
    @property
    def winners(self) -> Int32Array: ...
    @property
    def winning_labels(self) -> Int32Array: ...
    @property
    def similarities(self) -> Float64Array: ...
    @property
    def min_expanded_sizes(self) -> Float64Array: ...

class ArtNetwork:
    def __init__(
        self,
        lower: CsrView,
        upper: FloatArray,
        labels: Int32Array,
        *,
        alpha: float,
        uses_difference_choice: bool,
        max_size: float,
        learning_rate: float,
        is_anchored: bool,
        uses_negative_tracking: bool,
        epsilon: float,
    ) -> None: ...
    def export_categories(self) -> tuple[CsrArrays, FloatArray, Int32Array]: ...
    def predict_rows(
        self, rows: CsrView, n_labels: int, context: ExecutionContext
    ) -> ArtPredictions: ...

def train_art_networks(
    networks: list[ArtNetwork],
    rows: CsrView,
    labels: Int32Array,
    orders: Int64Array,
    context: ExecutionContext,
) -> Int32Array: ...
