"""Fuzzy ART and ARTMAP, compared with artlib's C++ back end, which finds the same categories."""

from functools import partial

import numpy as np

from ..support.workload import Workload

VIGILANCE, ALPHA = 0.9, 0.001


def generate_rows(dataset, size):
    """Return 5,000 rows of 100 values and 20 classes: uniform noise, or 1,000 tight blobs."""
    rng, row_count = np.random.default_rng(0), max(100, round(5000 * size))
    blob_ids = rng.integers(1000, size=row_count)
    X = rng.random((row_count, 100))
    if dataset == "blobs":
        X = 0.85 * rng.random((1000, 100))[blob_ids] + 0.15 * X
    return X, blob_ids % 20


def prepare_artmap(data, n_jobs):
    from fuzzytext import FuzzyARTMAP

    return partial(FuzzyARTMAP(vigilance=VIGILANCE, n_voters=1, n_jobs=n_jobs).fit, *data)


def prepare_art(data, n_jobs):
    from fuzzytext import FuzzyART

    return partial(FuzzyART(vigilance=VIGILANCE, n_jobs=n_jobs).fit, data[0])


def prepare_artlib_artmap(data):
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    complement_coded = np.hstack([data[0], 1 - data[0]])
    return lambda: FuzzyARTMAP(VIGILANCE, ALPHA, 1.0).fit(complement_coded, data[1])


def prepare_artlib_art(data):
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    complement_coded = np.hstack([data[0], 1 - data[0]])
    return lambda: FuzzyART(VIGILANCE, ALPHA, 1.0).fit(complement_coded)


DATASETS = ("uniform", "blobs")
WORKLOADS = [
    Workload(
        "ARTMAP fit", DATASETS, generate_rows, prepare_artmap, {"artlib": prepare_artlib_artmap}
    ),
    Workload("ART fit", DATASETS, generate_rows, prepare_art, {"artlib": prepare_artlib_art}),
]
