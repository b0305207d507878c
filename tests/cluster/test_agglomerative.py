"""Hierarchical clustering, against the reference and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from support.clustering import LAYOUTS, make_random_rows

from fuzzytext import Agglomerative, reference

LINKAGES = ["complete", "average", "single", "ward"]


@pytest.mark.usefixtures("isa")
@LAYOUTS
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage_matches_the_reference(linkage, metric, layout):
    X = make_random_rows(19, 40)
    model = Agglomerative(4, linkage=linkage, metric=metric).fit(layout(X))
    expected = reference.Agglomerative(4, linkage=linkage, metric=metric).fit(X)
    assert_allclose(model.linkage_, expected.linkage_, rtol=1e-5)
    assert_array_equal(model.labels_, expected.labels_)


@LAYOUTS
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage_matches_scipy(linkage, metric, layout, n_jobs):
    X = make_random_rows(300, 40)
    model = Agglomerative(linkage=linkage, metric=metric, n_jobs=n_jobs).fit(layout(X))
    if linkage == "ward" and metric == "cosine":
        X, metric = normalize(X), "euclidean"
    expected = hierarchy.linkage(X, linkage, metric)
    assert_allclose(hierarchy.cophenet(model.linkage_), hierarchy.cophenet(expected), rtol=1e-4)
    assert adjusted_rand_score(model.cut(7), hierarchy.fcluster(expected, 7, "maxclust")) == 1


@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage_is_valid_with_ties_and_zero_rows(linkage):
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    model = Agglomerative(9, linkage=linkage).fit(sparse.csr_array(X))
    assert hierarchy.is_valid_linkage(model.linkage_)
    assert hierarchy.is_monotonic(model.linkage_)
    assert len(set(model.labels_)) == 9


def test_linkage_checks_memory_before_allocating():
    with pytest.raises(MemoryError, match=r"2,000,000 documents need 16,000 GB; use KMeans"):
        Agglomerative().fit(sparse.eye_array(2_000_000, 5))
