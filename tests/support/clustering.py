"""Inputs shared by the tests in `tests/cluster`."""

import numpy as np
import pytest
from scipy import sparse

import fuzzytext as ft
from fuzzytext._runtime.context import make_context
from fuzzytext.cluster.initialization import select_seed_rows
from fuzzytext.cluster.metric import Metric
from support.samples import make_topic_texts

TEXTS, TOPICS = make_topic_texts(600, purity=0.4)
WEIGHTS = ft.Vectorizer().fit_transform(TEXTS)
LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


def make_random_rows(n, width, seed=0):
    """Return non-negative rows in which half of the values are 0 and no distances tie."""
    rng = np.random.default_rng(seed)
    return rng.random((n, width)) * 3 * (rng.random((n, width)) < 0.5)


def select_first_start(X, k, init, metric="euclidean"):
    context = make_context(1)
    points, rng = Metric(metric).make_points(X, context), np.random.default_rng(0)
    return select_seed_rows(
        points, k, rng, context, init=init, n_starts=1, ignore_zero_rows=metric == "cosine"
    )[0]
