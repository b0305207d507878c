"""Fit, apply and join over partitioned data, on any Dask scheduler.

Partitions stay on their workers; only models, partial sums and results are transferred. Every task
is deterministic, so Dask can rerun a lost one, and single-threaded, so Dask's settings determine
the number of busy cores.
"""

try:
    import dask as _dask  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "fuzzytext.dask requires Dask: pip install 'dask[dataframe]' distributed", name="dask"
    ) from error

from fuzzytext.dask.linkage import match
from fuzzytext.dask.prediction import decide, identify, predict, predict_proba, transform
from fuzzytext.dask.results import gather
from fuzzytext.dask.search import similar_pairs, top_k
from fuzzytext.dask.training import fit

__all__ = [
    "decide",
    "fit",
    "gather",
    "identify",
    "match",
    "predict",
    "predict_proba",
    "similar_pairs",
    "top_k",
    "transform",
]
