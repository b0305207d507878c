"""Concatenating the results of all partitions."""

import sys
from typing import Any

import numpy as np
from scipy import sparse
lazy import pandas  # type: ignore[import-untyped]

from fuzzytext._base.calibration import concatenate_decisions
from fuzzytext._base.results import Decisions, Matches
from fuzzytext.dask.tasks import Partitioned, compute, get_partitions, is_instance_by_name


def gather(answers: Partitioned) -> Any:
    """Compute `answers` and concatenate them on the client into the single-machine result."""
    if hasattr(answers, "compute"):
        return answers.compute()
    return concatenate_results(list(compute(*get_partitions(answers, "answers"))))


def concatenate_results(results: list[Any]) -> Any:
    """Concatenate the results of consecutive partitions along their rows."""
    if isinstance(results[0], Decisions):
        return concatenate_decisions(results)
    if isinstance(results[0], Matches):
        return _concatenate_matches(results)
    if sparse.issparse(results[0]):
        return sparse.vstack(results, format="csr")
    if is_instance_by_name(results[0], "pandas", "DataFrame"):
        return _concatenate_pandas_frames(results)
    if is_instance_by_name(results[0], "polars", "DataFrame"):
        # polars is not a dependency, but any instance has already loaded it.
        return sys.modules["polars"].concat(results)
    return np.concatenate(results)


def _concatenate_pandas_frames(frames: list[Any]) -> Any:
    """Keep the index of the inputs, or number all rows if each partition's index is the default."""
    # An empty partition has a placeholder's index, whose dtype may differ.
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    has_default_index = all(
        frame.index.identical(pandas.RangeIndex(len(frame))) for frame in frames
    )
    return pandas.concat(frames, ignore_index=has_default_index)


def _concatenate_matches(results: list[Matches]) -> Matches:
    """Concatenate `results`, converting partition-relative query indices to global ones."""
    offsets = np.cumsum([0, *(matches.shape[0] for matches in results)])
    queries = [matches.query + offset for matches, offset in zip(results, offsets, strict=False)]
    probabilities = [matches.probability for matches in results if matches.probability is not None]
    return Matches(
        np.concatenate(queries),
        np.concatenate([matches.choice for matches in results]),
        np.concatenate([matches.score for matches in results]),
        (int(offsets[-1]), results[0].shape[1]),
        np.concatenate(probabilities) if probabilities else None,
    )
