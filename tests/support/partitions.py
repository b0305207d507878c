"""Partitioned test inputs, and comparison of their results with single-machine results."""

from itertools import pairwise

import dask
import numpy as np
from numpy.testing import assert_array_equal
from scipy import sparse

from fuzzytext import Decisions, Matches


def split_partitions(data, count=6):
    """Return `count` delayed partitions of unequal size, of which the second is empty."""
    row_count = data.shape[0] if hasattr(data, "shape") else len(data)
    ends = [int(row_count * (i / (count - 1)) ** 1.5) for i in range(1, count)]
    return [
        dask.delayed(data[start:end], traverse=False)
        for start, end in pairwise([0, ends[0], *ends])
    ]


def generate_names(count, seed=0):
    rng = np.random.default_rng(seed)
    syllables = rng.choice([a + b for a in "bkmrst" for b in "aeio"], (count, 5))
    suffixes = rng.choice(["", " Ltd", " GmbH"], count)
    return [
        f"{a}{b} {c}{d}{e}{suffix}"
        for (a, b, c, d, e), suffix in zip(syllables, suffixes, strict=True)
    ]


def add_typos(texts):
    return [
        text[: i % 9] + "x" + text[i % 9 + 1 :] if i % 4 else text for i, text in enumerate(texts)
    ]


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    assert getattr(actual, "shape", None) == getattr(expected, "shape", None)
    if sparse.issparse(expected):
        actual, expected = ((m.indptr, m.indices, m.data) for m in (actual, expected))
    elif not isinstance(expected, Decisions | Matches):
        actual, expected = [actual], [expected]
    for actual_array, expected_array in zip(actual, expected, strict=True):
        assert_array_equal(actual_array, expected_array, strict=True)
