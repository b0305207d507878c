import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from support.samples import make_zipf_texts

from fuzzytext import Vectorizer, Weighting, reference
from fuzzytext._arrays import texts as text_inputs

TEXTS = make_zipf_texts(40, words=15, vocabulary=60, alphabet="abcé我")
NEW_TEXTS = make_zipf_texts(10, words=15, vocabulary=90, alphabet="abcé我")


def assert_csr_equal(actual, expected):
    assert actual.shape == expected.shape
    for attribute in ("indptr", "indices", "data"):
        assert_array_equal(getattr(actual, attribute), getattr(expected, attribute))


@pytest.mark.parametrize(
    "scheme", ["".join(letters) for letters in product("nlbaLd", "ntps", "ncub")]
)
def test_every_scheme_matches_the_reference(scheme):
    vectorizer, reference_vectorizer = (
        Vectorizer(weighting=scheme),
        reference.Vectorizer(weighting=scheme),
    )
    assert_allclose(
        vectorizer.fit_transform(TEXTS).toarray(),
        reference_vectorizer.fit_transform(TEXTS),
        rtol=1e-5,
    )
    weights = vectorizer.transform(NEW_TEXTS)
    assert_allclose(weights.toarray(), reference_vectorizer.transform(NEW_TEXTS), rtol=1e-5)
    assert weights.data.all()

    counter = Vectorizer(weighting="nnn").fit(TEXTS)
    weighting = Weighting(scheme).fit(
        counter.transform(TEXTS), lengths=[len(t.encode()) for t in TEXTS]
    )
    assert_csr_equal(
        weighting.transform(
            counter.transform(NEW_TEXTS), lengths=[len(t.encode()) for t in NEW_TEXTS]
        ),
        weights,
    )


def test_ltc_matches_the_formula():
    matrix = Vectorizer().fit_transform(["tea tea pot all", "pot all", "cup all"]).toarray()
    tea, pot = (1 + np.log(2)) * np.log(3), np.log(1.5)
    assert_allclose(matrix[0], np.array([0, 0, pot, tea]) / np.hypot(tea, pot), rtol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"min_df": 3, "max_df": 0.5}, {"min_df": 0.1, "max_df": 30}]
)
def test_smoothed_weights_match_scikit_learn(options):
    texts = make_zipf_texts(100)
    actual = Vectorizer(weighting="lsc", dtype=np.float64, **options).fit_transform(texts)
    assert_allclose(
        actual.toarray(),
        TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts).toarray(),
        rtol=1e-12,
    )


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    "options", [{}, {"min_df": 2}, {"max_features": 500}, {"n_features": 5000}]
)
def test_results_are_independent_of_threads_and_batches(options, n_jobs, monkeypatch):
    texts = make_zipf_texts(1500)
    expected = Vectorizer(ngram_range=(1, 2), n_jobs=1, **options).fit_transform(texts)
    vectorizer = Vectorizer(ngram_range=(1, 2), n_jobs=n_jobs, **options)
    assert_csr_equal(vectorizer.fit_transform(texts), expected)
    monkeypatch.setattr(text_inputs, "BATCH_TEXTS", 400)
    assert_csr_equal(vectorizer.fit_transform(iter(texts)), expected)
    assert_csr_equal(vectorizer.fit(iter(texts)).transform(iter(texts)), expected)


@pytest.mark.parametrize(
    "options", [{}, {"min_df": 12}, {"max_features": 9}, {"n_features": 64}, {"weighting": "ltb"}]
)
def test_partial_fit_equals_fit(options):
    vectorizer = Vectorizer(**options)
    for start in range(0, len(TEXTS), 7):
        vectorizer = pickle.loads(pickle.dumps(vectorizer.partial_fit(TEXTS[start : start + 7])))
        with pytest.raises(ValueError, match="row 1"):
            vectorizer.partial_fit(iter(["abc", None]))
        if start > 20:
            assert_csr_equal(
                vectorizer.transform(NEW_TEXTS),
                Vectorizer(**options).fit(TEXTS[: start + 7]).transform(NEW_TEXTS),
            )


def test_partial_fit_continues_a_fit():
    vectorizer = Vectorizer().fit(TEXTS[:9]).partial_fit(TEXTS[9:])
    assert_csr_equal(vectorizer.transform(NEW_TEXTS), Vectorizer().fit(TEXTS).transform(NEW_TEXTS))
    with pytest.warns(UserWarning, match="discard pruned terms"):
        Vectorizer(min_df=3).fit(TEXTS).partial_fit(NEW_TEXTS)


def test_hashing_matches_the_reference():
    texts = [*TEXTS, "x" * 15, "y" * 16, "ж" * 16, "z" * 33, "nul\0 \ud83d"]
    for options in ({}, {"analyzer": "char", "ngram_range": (2, 3)}):
        matrix = Vectorizer(n_features=997, **options).fit_transform(texts)
        assert_allclose(
            matrix.toarray(),
            reference.Vectorizer(n_features=997, **options).fit_transform(texts),
            rtol=1e-5,
        )


def test_fitted_hashing_vectorizer_lists_no_vocabulary_attribute():
    assert "vocabulary_" not in dir(Vectorizer(n_features=8).fit(TEXTS))


def test_hashes_are_pinned():
    matrix = Vectorizer(n_features=2**28, weighting="nnn").transform(
        ["tea", "猫", "достопримечательность"]
    )
    assert matrix.indices.tolist() == [160359660, 190351687, 50900811]


def test_hash_collisions_do_not_merge_terms():
    words = [f"w{i}" for i in range(200_000)]
    tags = Counter(reference.hash_term(word.encode()) >> 32 for word in words)
    assert max(tags.values()) > 1
    vectorizer = Vectorizer(weighting="nnn").fit([" ".join(words)])
    assert list(vectorizer.get_feature_names_out()) == sorted(words)
    assert vectorizer.transform([" ".join(words)]).nnz == len(words)


def test_long_terms_with_one_prefix_are_sorted(n_jobs):
    words = [f"{'prefix' * 3}{i}" for i in range(20_000)]
    assert list(Vectorizer(n_jobs=n_jobs).fit(words * 2).get_feature_names_out()) == sorted(words)


def test_max_features_breaks_ties_by_term():
    vectorizer = Vectorizer(max_features=3).fit(["zz yy xx ww zz", "vv"])
    assert list(vectorizer.get_feature_names_out()) == ["vv", "ww", "zz"]


def test_empty_text_gives_a_zero_row():
    matrix = Vectorizer().fit_transform(["tea", ""])
    assert isinstance(matrix, sparse.csr_array)
    assert (matrix.dtype, matrix.indices.dtype, matrix.indptr.dtype) == (
        np.float32,
        np.int32,
        np.int32,
    )
    assert matrix.toarray().tolist() == [[1], [0]]
    assert Vectorizer().fit(["tea"]).transform([]).shape == (0, 1)


def test_integer_dtype_gives_integer_counts():
    matrix = Vectorizer(weighting="nnn", dtype=np.int64).fit_transform(["tea tea"])
    assert (matrix.dtype, matrix[0, 0]) == (np.int64, 2)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["", "!"], {}, "tokenizing left no terms"),
        ([], {}, "no terms in 0 documents"),
        (["tea", "pot"], {"min_df": 2}, "min_df=2"),
        (TEXTS, {"analyzer": "words"}, "analyzer"),
        (TEXTS, {"ngram_range": (2, 1)}, "ngram_range"),
        (TEXTS, {"ngram_range": (1, 10**9)}, "ngram_range"),
        (TEXTS, {"weighting": "tfidf"}, "weighting"),
        (TEXTS, {"max_df": 1.5}, "max_df"),
        (TEXTS, {"n_features": 0}, "n_features"),
        (TEXTS, {"n_features": 9, "max_features": 3}, "max_features"),
        (TEXTS, {"stop_words": "german"}, "stop_words"),
        (TEXTS, {"dtype": np.int32}, "dtype"),
        (TEXTS, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_errors_name_the_cause(texts, options, message):
    with pytest.raises(ValueError, match=message):
        Vectorizer(**options).fit(texts)


@pytest.mark.parametrize("options", [{}, {"n_features": 8}])
def test_transform_before_fit_raises(options):
    with pytest.raises(NotFittedError):
        Vectorizer(**options).transform(["tea"])
