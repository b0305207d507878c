from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._stubs.types import (
    CsrArrays,
    CsrView,
    ExecutionContext,
    Int64Array,
    PanelView,
)

class EligibleChoices(IntEnum):
    ALL = 0
    OTHERS = 1
    LATER = 2

class Strategy(IntEnum):
    AUTOMATIC = 0
    TILES = 1
    PREFIXES = 2

class CosineIndex:
    def __init__(self, choices: CsrView, context: ExecutionContext) -> None: ...
    def search(
        self,
        queries: CsrView,
        k: int,
        threshold: float,
        choices: EligibleChoices,
        by_choice: bool,
        strategy: Strategy,
        context: ExecutionContext,
    ) -> CsrArrays: ...

def find_first_equal_rows(rows: CsrView) -> Int64Array: ...
def link_groups(
    pairs: CsrView, complete_linkage: bool, context: ExecutionContext
) -> Int64Array: ...

class CosinePanel:
    def __init__(self, choices: CsrView, context: ExecutionContext) -> None: ...
    def write_cosines(
        self, queries: CsrView, out: PanelView, context: ExecutionContext
    ) -> None: ...
    def compute_cosines(
        self, queries: CsrView, context: ExecutionContext
    ) -> NDArray[np.float32]: ...

def link_groups_by_average(
    pairs: CsrView, threshold: float, unlisted_score: float | None, context: ExecutionContext
) -> Int64Array: ...
