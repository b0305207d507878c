"""The linkage kernels against their reference implementations and outside oracles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.cluster import hierarchy

from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.strings import pack_strings, unpack_strings
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.linkage.features import FEATURE_NAMES
from fuzzytext.linkage.fields import NATIVE_KINDS
from fuzzytext.reference import linkage as reference

KINDS = ["text", "code", "quantity", "text"]
IDF = 100
TOKENS = [
    "oak",
    "oaks",
    "aok",
    "fx820",
    "fx",
    "820",
    "007",
    "7",
    "волга",
    "青竹茶",
    "竹",
    "한국",
    "p",
]


def make_records(count, seed, kinds=KINDS):
    rng = np.random.default_rng(seed)

    def make_value(kind):
        if kind == "quantity":
            return str(rng.choice(["", "0", "-5", "-4", "100", "120"]))
        if kind == "code":
            return " ".join(rng.choice(["0", "44", "2079", "4609", "58"], rng.integers(5)))
        return " ".join(rng.choice(TOKENS, rng.choice([0, 1, 2, 3, 5, 30])))

    return [[make_value(kind) for kind in kinds] for _ in range(count)]


def make_terms(records, kinds, context):
    values = pack_strings([value for record in records for value in record])
    terms = _core.RecordTerms(values, [NATIVE_KINDS[kind] for kind in kinds], context)
    terms.set_weights(np.full(1, IDF, np.uint8), context)
    return terms


@pytest.mark.quick
@pytest.mark.parametrize("kinds", [KINDS, ["text"]])
def test_features_and_scores_equal_the_reference(kinds, isa, n_jobs):
    records, context = make_records(40, 0, kinds), make_context(n_jobs)
    terms = make_terms(records, kinds, context)
    query, choice = np.arange(40).repeat(2), np.arange(80, dtype=np.int32) * 7 % 40
    expected = np.array(
        [
            [field.get(name, np.nan) for field in fields for name in FEATURE_NAMES]
            for i, j in zip(query, choice, strict=True)
            for fields in [reference.compare_records(records[i], records[j], kinds, IDF / 255)]
        ]
    )
    # The repeats give every thread a chunk.
    pairs = terms, np.tile(query, 70), terms, np.tile(choice, 70)
    features = _core.compute_pair_features(*pairs, context).reshape(70, *expected.shape)
    assert_allclose(features, np.broadcast_to(expected, features.shape), atol=1e-6)
    weights = np.linspace(0, 1, expected.shape[1], dtype=np.float32)
    scores = _core.compute_pair_scores(*pairs, weights, context)
    assert_allclose(scores, np.tile(np.nan_to_num(expected - 0.5) @ weights, 70), atol=1e-4)


@pytest.mark.quick
def test_search_with_an_unlimited_budget_is_exhaustive(n_jobs):
    records, context = make_records(20, 1), make_context(n_jobs)
    terms = make_terms(records, KINDS, context)
    weights = np.random.default_rng(0).random(4 * (len(KINDS) + 1), np.float32)
    index = _core.CandidateIndex(terms, weights, 10**6, context)
    limits = {"min_count": 20, "max_count": 20, "min_fraction": 0}
    arrays = index.search(terms, np.tile(np.arange(20), 30), **limits, groups=None, context=context)
    expected = [
        [reference.compute_search_score(a, b, KINDS, weights) for b in records] for a in records
    ]
    errors = CsrMatrix(*arrays, 20).to_csr().toarray() - np.tile(expected, (30, 1))
    # Terms whose hashes share a posting list can only raise a score.
    assert errors.min() > -1e-4
    assert np.mean(errors > 1e-4) < 0.15


def test_search_skips_the_group_of_the_query_and_weak_candidates():
    context = make_context(1)
    terms = make_terms(
        [["oak farm"], ["oak farm"], ["oak farms"], ["oak tree lane"]], ["text"], context
    )
    index = _core.CandidateIndex(terms, np.float32([1, 0, 0, 0]), 100, context)

    def search_first_record(groups, **limits):
        return index.search(
            terms, np.array([0]), max_count=4, groups=groups, context=context, **limits
        )[1].tolist()

    assert search_first_record(np.array([0, 0, 2, 3]), min_count=4, min_fraction=0.9) == [2, 3]
    assert search_first_record(None, min_count=1, min_fraction=0.5) == [0, 1, 2]


def test_word_pairs_find_a_record_whose_words_are_all_frequent():
    records = [[f"a{'bcdefghij'[i % 9]}x", f"k{'lmnopqrstu'[i // 9 % 10]}x"] for i in range(90)] * 3
    context = make_context(1)
    terms = make_terms(records, ["text", "text"], context)
    index = _core.CandidateIndex(terms, np.tile(np.float32([0, 1, 0, 0]), 3), 16, context)
    limits = {"min_count": 3, "max_count": 3, "min_fraction": 0}
    choices = index.search(terms, np.array([89]), **limits, groups=None, context=context)[1]
    assert choices.tolist() == [89, 179, 269]


@pytest.mark.quick
def test_term_counts_and_equal_records(n_jobs):
    context = make_context(n_jobs)
    columns = [["a", "ab", "na", "a"] * 3000, ["bc", "c", "", "bc"] * 3000]
    values = _core.interleave_fields(list(map(pack_strings, columns)), ["na"], context)
    assert unpack_strings(values) == ["a", "bc", "ab", "c", "", "", "a", "bc"] * 3000
    assert _core.find_first_equal_records(values, 2, context).tolist() == [0, 1, 2, 0] * 3000

    assert unpack_strings(_core.take_records(values, 2, np.array([2, 1]))) == ["", "", "ab", "c"]

    records, counts = make_records(30, 2), np.zeros(1, np.uint32)
    make_terms(records * 50, KINDS, context).add_term_counts(counts, context)
    views = (views for record in records for views in reference.extract_record_views(record, KINDS))
    assert counts[0] == 50 * sum(len(terms) for field in views for terms in field.values())


@pytest.mark.quick
@pytest.mark.parametrize("unlisted_score", [None, 0.0])
@pytest.mark.parametrize("density", [0.1, 0.4])
def test_average_linkage_equals_the_reference(density, unlisted_score, n_jobs):
    block = sparse.triu(
        sparse.random_array((25, 25), density=density, rng=3, dtype="f4"), 1
    ).todok()
    expected = reference.link_groups_by_average(25, dict(block.items()), 0.55, unlisted_score)
    context = make_context(n_jobs)
    pairs = as_csr_matrix(sparse.block_diag([block] * 200), context)
    groups = _core.link_groups_by_average(pairs, 0.55, unlisted_score, context)
    assert 1 < len(set(expected)) < 25
    assert (groups.reshape(200, 25) % 25).tolist() == [expected] * 200


def test_average_linkage_equals_scipy():
    similarities = np.random.default_rng(0).random((60, 60), np.float32)
    context = make_context(1)
    groups = _core.link_groups_by_average(
        as_csr_matrix(np.triu(similarities, 1), context), 0.55, 0.0, context
    )
    tree = hierarchy.linkage(1 - similarities[np.triu_indices(60, 1)], "average")
    expected = hierarchy.fcluster(tree, 0.45, "distance")
    assert ((groups[:, None] == groups) == (expected[:, None] == expected)).all()


def test_indices_out_of_range_are_rejected():
    context = make_context(1)
    terms = make_terms([["oak"]], ["text"], context)
    with pytest.raises(ValueError, match="choice_rows holds 1"):
        _core.compute_pair_features(terms, np.array([0]), terms, np.int32([1]), context)
