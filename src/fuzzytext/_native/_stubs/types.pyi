from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Int32Array = NDArray[np.int32]
type Int64Array = NDArray[np.int64]
type FloatArray = NDArray[np.floating[Any]]
type Float32Array = NDArray[np.float32]
type Float64Array = NDArray[np.float64]
type ExecutionContext = tuple[int, int, Callable[[int, int], None] | None]
type StringArrays = tuple[NDArray[np.uint8], Int64Array]
type CsrArrays = tuple[Int64Array, Int32Array, FloatArray]
type CsrView = tuple[Int64Array, Int32Array, FloatArray, int]
type PanelView = tuple[Float32Array, int]
