"""Matching and cosine search on partitions equal their single-machine results."""

import pytest
from sklearn.base import clone
from support.partitions import add_typos, assert_identical, generate_names, split_partitions
from support.samples import make_zipf_rows, make_zipf_texts

import fuzzytext as ft
from fuzzytext import dask as fd

pytestmark = pytest.mark.usefixtures("synchronous_scheduler")


@pytest.mark.parametrize(
    ("parameters", "k"),
    [({}, 1), ({"threshold": 0.9}, 2), ({"threshold": 0.3, "legal_suffixes": True}, None)],
)
def test_name_matches_equal_local_matches(parameters, k):
    choices = generate_names(900)
    choices += [*choices[:50], ""]
    queries = [*add_typos(choices[:900:4]), "", "zzzz"]
    matcher = ft.Matcher(**parameters)
    expected = clone(matcher).fit(choices).match(queries, k)
    assert len(expected.score) > 20
    assert_identical(
        fd.gather(fd.match(matcher, split_partitions(queries, 3), split_partitions(choices), k=k)),
        expected,
    )
    assert_identical(
        fd.gather(fd.match(matcher.fit(choices), split_partitions(queries), k=k)), expected
    )


@pytest.mark.parametrize("choices", [make_zipf_texts(200, words=120), ["", "?"] * 3])
def test_document_and_blank_matches_equal_local_matches(choices):
    queries = [text[20:] for text in choices[::3]]
    actual = fd.match(ft.Matcher(0.3), split_partitions(queries, 2), split_partitions(choices), k=3)
    assert_identical(fd.gather(actual), ft.Matcher(0.3).fit(choices).match(queries, 3))


@pytest.mark.parametrize("choices", ["self", "whole", "partitioned"])
@pytest.mark.parametrize("levels", [None, 1])
def test_cosine_joins_equal_local_joins(choices, levels):
    A, B = make_zipf_rows(300, levels=levels), make_zipf_rows(400, seed=1, levels=levels)
    B, choice_argument = {
        "self": (None, None),
        "whole": (B, B),
        "partitioned": (B, split_partitions(B)),
    }[choices]
    for options in ({"k": 4}, {"k": None, "threshold": 0.5}):
        assert_identical(
            fd.gather(fd.top_k(split_partitions(A), choice_argument, **options)),
            ft.top_k(A, B, **options),
        )
    pairs = fd.gather(fd.similar_pairs(split_partitions(A), choice_argument, threshold=0.4))
    assert_identical(pairs, ft.similar_pairs(A, B, threshold=0.4))


@pytest.mark.parametrize("k", [1, 3])
def test_automatic_matches_equal_local_matches_with_frequent_terms(k):
    choices = [f"{name} Holdings" for name in generate_names(1500)] + ["c++", "C++", "c++"]
    queries = [*add_typos(choices[::15]), "C++"]
    actual = fd.match(ft.Matcher(), split_partitions(queries, 2), split_partitions(choices), k=k)
    assert_identical(fd.gather(actual), ft.Matcher().fit(choices).match(queries, k))
