"""Tokenization and counting match scikit-learn for each setting."""

import re

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text
from support.samples import EDGE_CASE_CHARACTERS, make_zipf_texts
from support.sklearn_parity import CLASS_NAMES, TEXTS, assert_matches_sklearn

from fuzzytext import compat
from fuzzytext._runtime import threads as runtime_threads
from fuzzytext.compat import characters

FOLDINGS = [
    {"lowercase": lowercase, "strip_accents": accents}
    for lowercase in (True, False)
    for accents in (None, "ascii", "unicode")
]
PATTERNS = [r"(?u)\b\w\w+\b", r"(?u)\b\w+\b", r"\w{3,}", r"\b\w\w{2,}", r"\S+"]

edge_case_text = st.lists(
    st.one_of(
        st.sampled_from(
            EDGE_CASE_CHARACTERS + "\x1c\u2003\u2028\u3000ϹℌΑʰ\u0345\U00010400\U000e0041"
        ),
        st.sampled_from(["Σ", "ΟΣ", " ", "  ", "The quick  brown FOX_1, it's\n" * 3, "Zy" * 40]),
        st.characters(),
    ),
    max_size=30,
).map("".join)
shared_options = st.fixed_dictionaries(
    {
        "analyzer": st.sampled_from(["word", "word", "char", "char_wb"]),
        "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 2), (1, 4), (3, 5), (6, 7)]),
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from([None, "ascii", "unicode"]),
    },
    optional={
        "token_pattern": st.sampled_from(PATTERNS),
        "stop_words": st.sampled_from(["english", ["The", "ος", "it's", "quick"]]),
        "binary": st.booleans(),
        "dtype": st.sampled_from([np.float32, np.float64, np.int64, np.int32, np.uint8, bool]),
    },
)
PRUNING = {
    "min_df": st.sampled_from([1, 2, 0.3]),
    "max_df": st.sampled_from([1.0, 0.7, 2]),
    "max_features": st.sampled_from([1, 7, 40]),
}
NORMS = st.sampled_from([None, "l1", "l2"])
CLASS_OPTIONS = {
    "CountVectorizer": PRUNING,
    "TfidfVectorizer": PRUNING | {"norm": NORMS, "sublinear_tf": st.booleans()},
    "HashingVectorizer": {
        "n_features": st.sampled_from([1, 7, 64, 1000, 2**31 - 2]),
        "alternate_sign": st.booleans(),
        "norm": NORMS,
    },
}


@pytest.fixture
def patched_core_count(n_jobs, monkeypatch):
    monkeypatch.setattr(runtime_threads, "_count_usable_cores", lambda: n_jobs)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@settings(max_examples=50)
@given(data=st.data())
def test_edge_case_text_matches_sklearn(class_name, isa, data):
    options = data.draw(shared_options)
    options |= data.draw(st.fixed_dictionaries({}, optional=CLASS_OPTIONS[class_name]))
    texts = data.draw(st.lists(edge_case_text, min_size=2, max_size=6))
    assert_matches_sklearn(class_name, options, texts[1:], texts)


@pytest.mark.parametrize(
    ("class_name", "options"),
    [
        ("TfidfVectorizer", {"ngram_range": (1, 2)}),
        ("TfidfVectorizer", {"min_df": 2, "max_df": 0.3, "dtype": np.float32}),
        ("CountVectorizer", {"max_features": 900, "analyzer": "char_wb", "ngram_range": (3, 3)}),
        ("HashingVectorizer", {"n_features": 300}),
    ],
)
def test_results_match_for_any_thread_count(class_name, options, patched_core_count):
    texts = make_zipf_texts(400, alphabet="abcdeFGHéЖ")
    assert_matches_sklearn(class_name, options, texts, texts[::2], expect_error=False)


@pytest.mark.parametrize("options", FOLDINGS, ids=str)
def test_every_code_point_is_tokenized_like_sklearn(options):
    codes = range(characters.CODE_POINT_COUNT)
    texts = ["".join(map(chr, codes[start : start + 4096])) for start in codes[::4096]]
    preprocess = sklearn_text.CountVectorizer(**options).build_preprocessor()
    for pattern in (r"\w+", r"\S+"):
        expected = {term for text in texts for term in re.findall(pattern, preprocess(text))}
        fitted = compat.CountVectorizer(token_pattern=pattern, **options).fit(texts)
        assert fitted.vocabulary_.keys() == expected


def test_final_sigma_matches_str_lower_next_to_every_character():
    assigned = [
        c for c in map(chr, range(characters.CODE_POINT_COUNT)) if c.isprintable() or c < "\u3000"
    ]
    texts = [f"a{c}Σ {c}Σ aΣ{c} aΣ{c}a" for c in [*assigned, "\ufeff", "\U000e0041"]]
    vectorizer = compat.CountVectorizer(analyzer="char", vocabulary=["ς"])
    actual = vectorizer.transform(texts).toarray().ravel()
    assert actual.tolist() == [text.lower().count("ς") for text in texts]


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"analyzer": "char", "ngram_range": (2, 32), "strip_accents": "unicode"},
        {"analyzer": "char_wb", "lowercase": False},
        {"stop_words": "english", "ngram_range": (1, 3), "strip_accents": "ascii"},
        {"preprocessor": str.upper},
        {"strip_accents": str.swapcase},
        *({"token_pattern": pattern} for pattern in PATTERNS),
    ],
    ids=str,
)
def test_common_settings_run_on_the_scanner(class_name, options, monkeypatch):
    assert_matches_sklearn(class_name, options, TEXTS, expect_error=False)
    monkeypatch.setattr(
        sklearn_text, "_analyze", lambda *_, **__: pytest.fail("analysed in Python")
    )
    vectorizer = getattr(compat, class_name)(**options)
    assert vectorizer.fit_transform(TEXTS).nnz == vectorizer.transform(iter(TEXTS)).nnz > 0


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize(
    "options",
    [
        {"tokenizer": str.split},
        {"analyzer": str.split, "ngram_range": (1, 2)},
        {"token_pattern": r"[a-z]+"},
        {"token_pattern": r"(t)(e)"},
        {"token_pattern": None},
        {"ngram_range": (0, 1)},
        {"ngram_range": (2, 1)},
        {"ngram_range": (1, 40), "analyzer": "char"},
        {"analyzer": "letters"},
        {"strip_accents": "all"},
        {"stop_words": "french"},
        {"stop_words": ["tea", 3]},
        {"preprocessor": len},
        {"dtype": None},
        {"dtype": "text"},
        pytest.param(
            {"dtype": np.float16},
            marks=pytest.mark.skipif(
                scipy.__version__.startswith("1.14."),
                reason="it accepts float16, and scikit-learn's own vectorizers then fail",
            ),
        ),
        {"dtype": np.complex128},
    ],
    ids=str,
)
def test_unsupported_and_invalid_settings_match_sklearn(class_name, options):
    assert_matches_sklearn(class_name, options, TEXTS)
