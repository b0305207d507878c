"""The selection and validation of initial centres."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering import LAYOUTS, TOPICS, WEIGHTS, make_random_rows, select_first_start

from fuzzytext import KMeans, reference
from fuzzytext._arrays.points import make_scaled_points
from fuzzytext._runtime.context import make_context
from fuzzytext.cluster.initialization import INIT_METHODS, select_seed_rows
from fuzzytext.reference.cluster import select_kmeans_plus_plus_seeds


@pytest.mark.usefixtures("isa")
@LAYOUTS
@pytest.mark.parametrize("k", [1, 12])
def test_kmeans_plus_plus_matches_the_reference(k, layout, n_jobs):
    X, context, rng = make_random_rows(150, 9), make_context(n_jobs), np.random.default_rng(0)
    points = make_scaled_points(layout(X), context)
    starts = select_seed_rows(
        points,
        k,
        np.random.default_rng(0),
        context,
        init="k-means++",
        n_starts=3,
        ignore_zero_rows=False,
    )
    for start in starts.tolist():
        center_index, draws = rng.integers(len(X), size=k)[0], rng.random((k - 1, 8))
        assert start == select_kmeans_plus_plus_seeds(X, center_index, draws)


@LAYOUTS
@pytest.mark.parametrize(("value", "message"), [(np.nan, "finite centres"), (1e30, "far beyond")])
def test_initial_centers_are_validated(value, message, layout):
    with pytest.raises(ValueError, match=message):
        KMeans(2, metric="euclidean", init=[[0, 1], [value, 0]]).fit(layout(make_random_rows(9, 2)))


def test_maximin_starts_match_the_reference():
    X = make_random_rows(1200, 4) + np.random.default_rng(0).random((1200, 4))
    seeds = select_first_start(X, 6, "maximin").tolist()
    assert seeds == reference.select_farthest_first_seeds(X, 6, seeds[0])
    assert select_first_start(X, 6, "maximin-scan").tolist() == reference.select_maximin_scan_seeds(
        X, 6
    )


@pytest.mark.parametrize("init", INIT_METHODS)
def test_zero_rows_are_not_seeds_and_get_label_zero(init):
    X = sparse.vstack([sparse.csr_array((900, WEIGHTS.shape[1])), WEIGHTS], "csr")
    assert select_first_start(X, 4, init, "cosine").min() >= 900
    model = KMeans(4, init=init).fit(X)
    assert not model.labels_[:900].any()
    assert nmi(TOPICS, model.labels_[900:]) > 0.9


def test_outliers_do_not_become_centers():
    X = sparse.block_diag([WEIGHTS, 100 * sparse.eye_array(12)], "csr")
    assert nmi(TOPICS, KMeans(4).fit_predict(X)[:600]) > 0.9
