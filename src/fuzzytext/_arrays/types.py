"""Array type aliases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Float32Array = NDArray[np.float32]
type Float64Array = NDArray[np.float64]
type FloatArray = NDArray[np.floating[Any]]
