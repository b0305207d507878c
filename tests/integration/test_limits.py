"""Input that exceeds a documented limit is rejected before any work or large allocation."""

import sys
import tracemalloc
from contextlib import suppress

import dask
import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from support.partitions import split_partitions
from support.samples import run_python

import fuzzytext as ft
from fuzzytext import dask as fd
from fuzzytext._base import calibration
from fuzzytext._native import _core
from fuzzytext._runtime import memory
from fuzzytext.selection import unsupervised
from fuzzytext.similarity import engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

EXPECTED_ERRORS = {
    "ft.cosine_similarity(rows)": "40,000 by 40,000 cosines need 6.4 GB; use top_k",
    "ft.Agglomerative(2).fit(rows)": "40,000 documents need 6.4 GB; use KMeans",
    "ft.similar_pairs(rows)": "about 790,000,000 matches need 13 GB; raise the threshold",
    "ft.top_k(rows, k=None)": "about 1,600,000,000 matches need 25 GB; raise the threshold",
    # This is below the limit itself, but not below the address space that remains.
    "ft.cosine_similarity(rows[:12_000])": "12,000 by 12,000 cosines need 0.6 GB",
    "ft.FuzzyCMeans(20_000).fit(rows)": "40,000 rows need 9.6 GB; lower n_clusters",
    "ft.PoissonNMF(20_000).fit(rows)": "2 columns need 9.6 GB; lower n_components",
    "ft.LVQ(n_epochs=10**10).fit(rows[:2], [0, 1])": "from 0 to 1,000,000",
    "ft.Vectorizer(ngram_range=(1, 33)).fit(['tea'])": "an integer from 1 to 32; got 33",
    "ft.ngram_profile('tea', ngram_range=(1, 9))": "an integer from 1 to 8; got 9",
    "ft.Vectorizer(n_features=2**28 + 1).fit(['tea'])": "from 1 to 268,435,456",
    "ft.top_k(sparse.coo_array((1, 2**31)))": "past the limit of 2**31 - 1 rows or columns",
}


@pytest.mark.unsanitized
def test_limits_are_enforced_under_an_address_space_limit():
    messages = run_python(f"""
        import resource, numpy, fuzzytext as ft
        from scipy import sparse
        ft.Agglomerative, ft.FuzzyCMeans, ft.LVQ, ft.PoissonNMF, ft.Vectorizer
        rows = sparse.csr_array(numpy.ones((40_000, 2)))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (500 << 20),) * 2)
        for call in {list(EXPECTED_ERRORS)}:
            try:
                eval(call)
            except (MemoryError, ValueError) as error:
                print(error)
    """)
    for expected, message in zip(EXPECTED_ERRORS.values(), messages.splitlines(), strict=True):
        assert expected in message


ROWS = sparse.random_array((2000, 5000), density=0.002, format="csr", rng=0)
WIDE_ROWS = sparse.random_array((2000, 100_000), density=1e-4, format="csr", rng=0)
HASHED_ROWS = sparse.hstack([ROWS, sparse.csr_array((2000, 2**20))], format="csr")
DENSE_ROWS = np.random.default_rng(0).random((20_000, 4))
MANY_LABELS = np.arange(2000) % 1000
MEMORY_LIMIT = 12_000_000
TRAINING_KERNELS = [
    "add_combination",
    "compute_class_prototypes",
    "compute_lower_gram",
    "count_terms",
    "find_top_pairs_cutoff",
    "multiply",
    "run_fuzzy_step",
    "run_kmeans",
    "seed_centers",
    "train_art_networks",
    "train_lvq",
    "train_svm",
    "update_poisson",
]


def fit_on_partitions(estimator, rows):
    with dask.config.set(scheduler="synchronous"):
        fd.fit(estimator, split_partitions(rows), sample_size=100)


OVERSIZED_FITS = [
    (lambda: ft.KMeans(500).fit(ROWS), "500 centres of 5,000 columns .* use fewer clusters"),
    (lambda: ft.KMeans(16).fit(HASHED_ROWS), "16 centres of 1,053,576 columns"),
    (lambda: ft.KMeans(500, metric="kl", n_init=1).fit(ROWS), "500 centres"),
    (lambda: ft.KMeans(2, n_init=10**9).fit(ROWS), "lower n_init"),
    (lambda: ft.KMeans(2, init="random", n_init=10**9).fit(ROWS), "lower n_init"),
    (lambda: ft.KMeans(200, init="maximin-scan").fit(DENSE_ROWS), "another init"),
    (lambda: ft.FuzzyCMeans(100).fit(DENSE_ROWS), "100 clusters of 20,000 rows .* n_clusters"),
    (lambda: ft.FuzzyCMeans(100, m=2).fit(DENSE_ROWS), "lower n_clusters"),
    (lambda: ft.FuzzyCMeans(16).fit(HASHED_ROWS), "lower n_clusters"),
    (lambda: fit_on_partitions(ft.FuzzyCMeans(100), DENSE_ROWS), "lower n_clusters"),
    (lambda: ft.PoissonNMF(10**6).fit(ROWS), "1,000,000 components .* lower n_components"),
    (lambda: ft.PoissonNMF(16).fit(HASHED_ROWS), "lower n_components"),
    (lambda: ft.LSI(50).fit(WIDE_ROWS), "lower n_components"),
    (lambda: ft.LSI(400).fit(ROWS), "lower n_components"),
    (lambda: ft.ConceptDecomposition(2000).fit(DENSE_ROWS), "lower n_components"),
    (lambda: ft.IterativeSelection(500).fit(ROWS), "use fewer clusters"),
    (lambda: ft.LVQ(n_prototypes=200).fit(ROWS, MANY_LABELS % 2), "lower n_prototypes"),
    (lambda: ft.LinearSVM().fit(ROWS, MANY_LABELS), "1,000 classes .* use Rocchio"),
    (lambda: ft.Rocchio(repulsion=1).fit(-ROWS, MANY_LABELS), "set repulsion=0"),
    (lambda: ft.RBFNetwork().fit(ROWS, MANY_LABELS % 2), "use fewer centres"),
    (lambda: ft.FuzzyARTMAP(n_voters=1000).fit(ROWS, MANY_LABELS % 2), "lower n_voters"),
    (lambda: ft.Vectorizer(n_features=2**28).fit(["tea"]), "lower n_features"),
]


def assert_rejected_before_work(call, message, monkeypatch):
    """Assert that `call` raises before it trains or allocates `MEMORY_LIMIT` bytes."""
    monkeypatch.setattr(memory, "_read_memory_limit", lambda: MEMORY_LIMIT)
    for name in TRAINING_KERNELS:
        monkeypatch.delattr(_core, name)
    with pytest.raises(MemoryError, match=message):
        call()
    # Trace a second call, which imports nothing.
    tracemalloc.start()
    try:
        with suppress(MemoryError):
            call()
        assert tracemalloc.get_traced_memory()[1] < MEMORY_LIMIT
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("call", "message"), OVERSIZED_FITS)
def test_oversized_fit_is_rejected_before_work(call, message, monkeypatch):
    assert_rejected_before_work(call, message, monkeypatch)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (ft.KMeans(300, n_init=1), "transform"),
        (ft.FuzzyCMeans(300, n_init=1, max_iter=1), "transform"),
        (ft.PoissonNMF(300, max_iter=1), "transform"),
        (ft.ConceptDecomposition(300), "transform"),
        (ft.FuzzyART(vigilance=1.0), "distances"),
        (ft.FuzzyARTMAP(n_voters=1), "predict_proba"),
        (ft.KNeighbors(), "predict_proba"),
        (ft.LinearSVM(max_iter=1), "decision_function"),
        (ft.LVQ(n_epochs=0), "decision_function"),
        (ft.Rocchio(), "similarities"),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_oversized_output_is_rejected_before_work(estimator, method, monkeypatch):
    compute_output = getattr(estimator.fit(DENSE_ROWS[:300], np.arange(300)), method)
    assert_rejected_before_work(
        lambda: compute_output(DENSE_ROWS), "20,000 rows by 300 .* pass fewer rows", monkeypatch
    )


@pytest.mark.parametrize("estimator", [ft.LSI(2), ft.PoissonNMF(2, max_iter=1)])
def test_oversized_reconstruction_is_rejected_before_work(estimator, monkeypatch):
    coordinates = estimator.fit_transform(ROWS)
    assert_rejected_before_work(
        lambda: estimator.inverse_transform(coordinates), "2,000 rows by 5,000 columns", monkeypatch
    )


def test_too_many_related_pairs_are_rejected_before_the_search(monkeypatch):
    monkeypatch.setattr(memory, "_read_memory_limit", lambda: 30_000_000)
    monkeypatch.delattr(_core, "find_top_pairs_cutoff")
    monkeypatch.setattr(unsupervised, "SAMPLE_SIZE", 16)
    with pytest.raises(MemoryError, match="lower n_related"):
        ft.related_threshold(DENSE_ROWS, n_related=5000)


@pytest.mark.parametrize("estimator", [ft.KNeighbors, ft.FuzzyKNeighbors])
def test_neighbor_votes_are_counted_in_bounded_blocks(estimator, monkeypatch):
    model = estimator(200).fit(DENSE_ROWS[:200], np.arange(200) % 3)
    expected = model.predict_proba(DENSE_ROWS[:1000])
    monkeypatch.setattr(calibration, "_SCORES_PER_BLOCK", 20_000)
    monkeypatch.setattr(memory, "_read_memory_limit", lambda: 1_000_000)
    assert np.array_equal(model.predict_proba(DENSE_ROWS[:1000]), expected)


def test_one_outlier_query_does_not_inflate_the_match_estimate(monkeypatch):
    monkeypatch.setattr(memory, "_read_memory_limit", lambda: 100_000)
    choices = np.tile([1, 0], (1000, 1))
    queries = np.tile([0, 1], (10 * engine.SAMPLE_QUERY_COUNT, 1))
    for row in range(40):
        queries[row] = 1, 0
        assert ft.similar_pairs(queries, choices).nnz == 1000
        queries[row] = 0, 1


@pytest.mark.parametrize(
    "call",
    [ft.Vectorizer().fit, ft.Matcher().fit, ft.TextClusterer().fit, ft.LanguageIdentifier().decide],
)
def test_oversized_text_is_rejected_before_reading(call):
    size = 10**9 + 1
    buffers = np.array([0, 1, 1 + size]), np.zeros(1 + size, np.uint8)
    column = pa.Array.from_buffers(pa.large_string(), 2, [None, *map(pa.py_buffer, buffers)])
    with pytest.raises(ValueError, match=r"row 1 has 1,000,000,001 bytes, past .* split it"):
        call(column)
