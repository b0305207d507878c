import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import pairwise
from support.samples import make_zipf_rows

from fuzzytext import CosineIndex, cosine_similarity, load, reference, save, similar_pairs, top_k
from fuzzytext.similarity.engine import SearchEngine, Strategy


@pytest.fixture(params=list(Strategy), ids=lambda strategy: strategy.name)
def strategy(request, monkeypatch):
    monkeypatch.setattr(SearchEngine, "strategy", request.param)


def assert_same_matches(actual, expected):
    for actual_array, expected_array in zip(actual, expected, strict=True):
        assert_array_equal(actual_array, expected_array)


@pytest.mark.usefixtures("isa", "strategy")
@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([1, 7, 64, 65, 300]),
    k=st.sampled_from([1, 3, 20, None]),
    threshold=st.sampled_from([0.0, 0.0, 0.2, 0.5, 0.63, 0.8, 0.95, 1.0, -1.0]),
    signed=st.booleans(),
    levels=st.sampled_from([None, 1, 2]),
    entries=st.sampled_from([2, 12, 60]),
    is_self_join=st.booleans(),
    n_jobs=st.sampled_from([1, 2, 5]),
)
def test_top_k_matches_the_reference(seed, n, k, threshold, is_self_join, n_jobs, **row_options):
    B = make_zipf_rows(n, seed=seed, **row_options)
    operands = (
        (B,)
        if is_self_join
        else (sparse.vstack([make_zipf_rows(40, seed=seed + 1, **row_options), B[:5]]), B)
    )
    assert_same_matches(
        top_k(*operands, k=k, threshold=threshold, n_jobs=n_jobs),
        reference.top_k(*operands, k=k, threshold=threshold),
    )
    assert_array_equal(
        similar_pairs(*operands, threshold=threshold, n_jobs=n_jobs).toarray(),
        reference.similar_pairs(*operands, threshold=threshold),
    )


def make_near_duplicates(n, entries, seed):
    """Return groups of about 30 rows with varying amounts of noise."""
    rng = np.random.default_rng(seed)
    rows = make_zipf_rows(n // 30, width=3000, entries=entries, seed=0)[
        rng.integers(n // 30, size=n)
    ]
    rows.data *= rng.random(rows.nnz) > np.repeat(rng.random(n) / 2, np.diff(rows.indptr))
    return rows + make_zipf_rows(n, width=3000, entries=1 + entries // 8, seed=seed)


@pytest.mark.usefixtures("isa", "strategy")
@pytest.mark.parametrize(("n", "entries"), [(3000, 15), (300, 700)])
def test_pruned_joins_match_exhaustive_search(n, entries, n_jobs):
    A, B = make_near_duplicates(n, entries, seed=1)[:200], make_near_duplicates(n, entries, seed=2)
    index, scores = CosineIndex(B, n_jobs=n_jobs), reference.similar_pairs(A, B, 0)
    for threshold in (0.5, 0.72, 0.9, np.sort(scores.ravel())[-50]):
        actual = index.similar_pairs(A, threshold=threshold)
        assert actual.has_canonical_format
        assert actual.nnz >= 50
        assert_array_equal(actual.toarray(), scores * (scores >= np.float32(threshold)))
    assert_same_matches(index.top_k(A, k=2, threshold=0.6), reference.top_k(A, B, 2, 0.6))


def test_index_copies_its_rows_and_can_be_saved(tmp_path):
    A, B = make_zipf_rows(20, seed=1), make_zipf_rows(90)
    expected, index = top_k(A, B), CosineIndex(B)
    B.data[:] = 1
    save(index, tmp_path / "index")
    for restored in (index, pickle.loads(pickle.dumps(index)), load(tmp_path / "index")):
        assert_same_matches(restored.top_k(A), expected)


def test_equal_rows_give_every_pair():
    assert similar_pairs(np.ones((30, 4)), threshold=1).nnz == 30 * 29 // 2


@pytest.mark.usefixtures("strategy")
def test_unused_columns_count_in_high_dimensional_query_norm():
    A = sparse.csr_array(
        ([3.0, 2.0, 2.0, 2.0, 2.0], [5, 6, 7, 8, 2**30], [0, 5]), shape=(1, 2**31 - 1)
    )
    B = sparse.csr_array(([1.0], [5], [0, 1]), shape=(1, 2**31 - 1))
    assert top_k(A, B).score.tolist() == [np.float32(0.6)]
    assert cosine_similarity(A, B) == pytest.approx(0.6)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("signed", [False, True])
def test_top_k_across_tiles(signed, n_jobs):
    A, B = make_zipf_rows(70, signed=signed, seed=1), make_zipf_rows(9000, signed=signed)
    assert_same_matches(top_k(A, B, k=5, n_jobs=n_jobs), reference.top_k(A, B, k=5))


@pytest.mark.quick
@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("signed", [False, True])
def test_short_near_duplicates_across_tiles(signed, monkeypatch, n_jobs):
    """Covers postings that are packed in runs, and the reordering of more than 512 queries."""
    monkeypatch.setattr(SearchEngine, "strategy", Strategy.TILES)
    rows = make_near_duplicates(9000, 15, seed=1)
    if signed:
        rows.data[::3] *= -1
    expected = np.sort(pairwise.cosine_similarity(rows[:600], rows), axis=1)[:, :-4:-1]
    actual = top_k(rows[:600], rows, k=3, threshold=-1, n_jobs=n_jobs)
    assert_allclose(actual.score.reshape(-1, 3), expected, atol=1e-5)


@pytest.mark.usefixtures("isa")
def test_dense_self_join_across_tiles(n_jobs):
    rows = np.random.default_rng(0).standard_normal((8500, 5)).astype(np.float32)
    upper_pairs = similar_pairs(rows, threshold=0.99, n_jobs=n_jobs)
    assert upper_pairs.nnz > 1000
    assert (upper_pairs != sparse.triu(similar_pairs(rows, rows, threshold=0.99), 1)).nnz == 0


@pytest.mark.usefixtures("isa")
def test_top_k_resolves_differences_below_half_precision():
    rng = np.random.default_rng(0)
    rows = (1 + 0.01 * rng.standard_normal((500, 30))).astype(np.float32)
    assert_same_matches(top_k(rows, k=4), reference.top_k(rows, k=4))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("n", [1, 17, 64, 100, 1100])
def test_cosine_similarity(n, n_jobs):
    A, B = make_zipf_rows(50, signed=True, seed=1), make_zipf_rows(n, signed=True)
    scores = cosine_similarity(A, B, n_jobs=n_jobs)
    assert_allclose(scores, reference.cosine_similarity(A, B), atol=1e-6)
    assert_allclose(scores, pairwise.cosine_similarity(A, B), atol=1e-6)
    assert_array_equal(scores, cosine_similarity(A, B, n_jobs=1))
    assert np.abs(cosine_similarity(B)).max() <= 1


def iter_matrix_formats(matrix, tmp_path):
    yield from (matrix.asformat(name) for name in ("csc", "coo", "lil", "dok", "bsr"))
    yield from (
        sparse.csr_matrix(matrix),
        matrix.astype(np.float64),
        matrix.toarray(),
        matrix.toarray().tolist(),
    )
    wide = matrix.copy()
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    yield wide
    order = np.concatenate(
        [np.arange(a, b)[::-1] for a, b in zip(matrix.indptr, matrix.indptr[1:], strict=False)]
    )
    np.save(tmp_path / "data.npy", matrix.data[order])
    mapped = np.load(tmp_path / "data.npy", mmap_mode="r")
    yield sparse.csr_array((mapped, matrix.indices[order], matrix.indptr), shape=matrix.shape)


def test_result_is_independent_of_matrix_format(tmp_path):
    matrix = make_zipf_rows(30)
    for converted in iter_matrix_formats(matrix, tmp_path):
        assert_same_matches(top_k(converted), top_k(matrix))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_values_beyond_single_precision(scale):
    rows = np.array([[3.0, 4.0], [4.0 * scale, 3.0 * scale]])
    assert_allclose(cosine_similarity(rows), [[1, 0.96], [0.96, 1]], rtol=1e-6)


def test_duplicate_entries_are_summed_in_a_copy():
    matrix = sparse.csr_array((np.float32([1, 2, 4]), [1, 1, 0], [0, 3]), shape=(1, 2))
    assert_allclose(cosine_similarity(matrix, [[4, 3], [1, 0]]), [[1, 0.8]], rtol=1e-6)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([1, 1, 0], [1, 2, 4])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("indices", 99, "out of range"),
        ("indices", -1, "out of range"),
        ("indptr", 5, "indptr"),
        ("data", np.nan, "row 1 contains NaN"),
        ("data", np.inf, "row 1 contains NaN"),
    ],
)
def test_invalid_matrices_are_rejected(layout, attribute, value, message):
    matrix = sparse.eye_array(3, format=layout)
    getattr(matrix, attribute)[1] = value
    with pytest.raises(ValueError, match=f"B: .*{message}"):
        top_k(np.eye(3), matrix)


def test_operands_need_equal_column_counts():
    assert top_k([[0, 1], [0, 0]], [[0, 0], [0, 1]]).to_dict()["choice"].tolist() == [1]
    with pytest.raises(ValueError, match="2 columns but B has 3"):
        top_k(np.ones((3, 2)), np.ones((2, 3)))


def test_ties_go_to_the_lowest_rows():
    assert top_k([[1, 1]], np.ones((6, 2)), k=3).choice.tolist() == [0, 1, 2]


def test_k_may_exceed_choice_count():
    assert top_k([[1, 0]], [[1, 1], [0, 1], [1, 0]], k=10**12).choice.tolist() == [2, 0]


def test_memory_does_not_grow_with_k():
    n = 50_000
    rows = sparse.csr_array((np.ones(n), np.arange(n) // 2, np.arange(n + 1)))
    assert_array_equal(top_k(rows, k=n - 1).choice, np.arange(n) ^ 1)


def test_equal_rows_score_exactly_one():
    rows = make_zipf_rows(200, entries=100)
    rows = rows[np.diff(rows.indptr) > 1]
    actual = top_k(sparse.vstack([rows, rows]), threshold=1.0)
    n = rows.shape[0]
    assert_array_equal(actual.choice, (np.arange(2 * n) + n) % (2 * n))
    assert (actual.score == 1).all()


def test_scores_are_independent_of_batch():
    A, B = make_zipf_rows(40, seed=1), make_zipf_rows(500)
    assert (
        top_k(A, B).to_csr() != sparse.vstack([top_k(A[[i]], B).to_csr() for i in range(40)])
    ).nnz == 0


def test_very_wide_and_empty_matrices():
    wide = sparse.csr_array(([1.0, 2.0], [2**31 - 2, 2**31 - 2], [0, 1, 2]), shape=(2, 2**31 - 1))
    assert top_k(wide).choice.tolist() == [1, 0]
    assert top_k(np.zeros((0, 3)), np.eye(3)).to_csr().shape == (0, 3)
    assert top_k(np.eye(3), np.zeros((0, 3))).to_csr().shape == (3, 0)
    assert cosine_similarity(np.eye(3), np.zeros((0, 3))).shape == (3, 0)


def test_result_too_large_for_memory_is_rejected():
    with pytest.raises(MemoryError, match="top_k"):
        cosine_similarity(sparse.csr_array((3_000_000, 2)))


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 1.5}, {"threshold": 80}, {"threshold": float("nan")}]
)
def test_invalid_parameters_are_rejected(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        top_k(np.eye(2), **options)
