"""The base class of transformers whose output is always sparse."""

from typing import Any, Self

from fuzzytext._arrays.parameters import check_choice
from fuzzytext._base.estimator import Transformer


class SparseTransformer(Transformer):
    """Like scikit-learn's vectorizers, returns sparse rows even if data frames are requested."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept and ignore `transform`, so that `Pipeline.set_output` works for later steps."""
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
        return self
