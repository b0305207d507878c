from enum import IntEnum

from fuzzytext._native._stubs.types import (
    CsrArrays,
    CsrView,
    ExecutionContext,
    Float32Array,
    Float64Array,
    FloatArray,
    Int32Array,
    Int64Array,
    PanelView,
    StringArrays,
)
from fuzzytext._native._texts import Texts

class InstructionSet(IntEnum):
    baseline = 0
    avx2 = 1
    avx512 = 2

version: str
panel_lanes: int

def is_supported(isa: InstructionSet) -> bool: ...
def check_rows(rows: CsrView, context: ExecutionContext) -> bool: ...
def count_column_entries(columns: Int32Array, n_columns: int) -> Int64Array: ...
def pack_rows(
    rows: FloatArray,
    origin: Float64Array,
    scale: float,
    normalize: bool,
    out: PanelView,
    context: ExecutionContext,
) -> Float32Array: ...
def scale_rows(
    rows: CsrView, scale: float, normalize: bool, context: ExecutionContext
) -> tuple[Float32Array, Float32Array]: ...
def multiply(
    points: CsrView | PanelView, panel: PanelView, out: PanelView, context: ExecutionContext
) -> None: ...
def multiply_transposed(
    points: PanelView, panel: PanelView, out: PanelView, context: ExecutionContext
) -> None: ...
def transpose(rows: CsrView, context: ExecutionContext) -> CsrArrays: ...
def add_rows(a: CsrView, b: CsrView, context: ExecutionContext) -> CsrArrays: ...
def take_strings(strings: StringArrays, indices: Int64Array) -> StringArrays: ...
def encode_strings(texts: Texts) -> StringArrays: ...
def decode_strings(strings: StringArrays) -> list[str]: ...
