import unicodedata
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from support.samples import edge_case_text, make_zipf_texts

from fuzzytext import Vectorizer, reference


def count_terms(texts, **options):
    vectorizer = Vectorizer(weighting="nnn", **options)
    matrix = vectorizer.fit_transform(texts)
    names = vectorizer.get_feature_names_out()
    return [
        dict(zip(names[row.indices], row.data, strict=True))
        for row in (matrix[[i]] for i in range(matrix.shape[0]))
    ]


def list_terms(text, **options):
    return sorted(count_terms([text], **options)[0])


def count_reference_terms(text, **options):
    return Counter(
        term.decode("utf-8", "surrogatepass") for term in reference.extract_terms(text, **options)
    )


FILLER = "filler words to keep the vocabulary from being empty"


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb", "byte", "name"])
@given(
    texts=st.lists(edge_case_text, max_size=6),
    ngram_range=st.sampled_from([(1, 1), (1, 2), (2, 3), (1, 5), (5, 6)]),
    lowercase=st.booleans(),
    strip_accents=st.booleans(),
    min_word_length=st.integers(1, 3),
)
def test_counts_match_the_reference(analyzer, texts, **options):
    vectorizer = Vectorizer(analyzer, weighting="nnn", **options)
    reference_vectorizer = reference.Vectorizer(analyzer, weighting="nnn", **options)
    texts = [*texts, FILLER]
    matrix, expected = vectorizer.fit_transform(texts), reference_vectorizer.fit_transform(texts)
    assert list(vectorizer.get_feature_names_out()) == reference_vectorizer.get_feature_names_out()
    assert matrix.toarray().tolist() == expected.tolist()
    assert vectorizer.transform(texts).toarray().tolist() == expected.tolist()


@pytest.mark.usefixtures("isa")
@given(text=edge_case_text.filter(lambda text: "\ud83d" not in text))
def test_utf8_input_matches_str_input(text):
    assert count_terms(
        pa.array([text, FILLER]), analyzer="char_wb", ngram_range=(1, 3)
    ) == count_terms([text, FILLER], analyzer="char_wb", ngram_range=(1, 3))


@pytest.mark.parametrize("options", [{}, {"lowercase": False}, {"strip_accents": True}])
def test_every_assigned_character_matches_the_reference(options):
    assigned = [c for c in map(chr, range(0x20100)) if unicodedata.category(c) not in ("Cn", "Co")]
    # Later Unicode versions changed the category of this one.
    text = " ".join(f"{c} a{c}b" for c in assigned if c != "\U0001171e")
    assert count_terms([text], min_word_length=1, **options)[0] == count_reference_terms(
        text, min_word_length=1, **options
    )


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    ("analyzer", "ngram_range"),
    [("word", (1, 1)), ("word", (1, 3)), ("char_wb", (1, 5)), ("char_wb", (4, 5))],
)
def test_ascii_matches_scikit_learn(analyzer, ngram_range, n_jobs):
    texts = make_zipf_texts(400, words=150, alphabet="abcdeFG12_.'")
    vectorizer = Vectorizer(analyzer, ngram_range=ngram_range, weighting="nnn", n_jobs=n_jobs)
    sklearn_vectorizer = CountVectorizer(analyzer=analyzer, ngram_range=ngram_range)
    matrix = vectorizer.fit_transform(texts)
    assert matrix.has_canonical_format
    assert (matrix != sklearn_vectorizer.fit_transform(texts)).nnz == 0
    assert vectorizer.vocabulary_ == sklearn_vectorizer.vocabulary_


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किताब पानी", ["किताब", "पानी"]),
        ("مَدْرَسَة", ["مَدْرَسَة"]),
        ("喝茶。猫", ["喝", "喝茶", "猫", "茶"]),
        ("กินข้าว", ["กิ", "กิน", "ข้", "ข้า", "น", "นข้", "ว", "า", "าว"]),
        ("用iPhone打", ["iphone", "打", "用"]),
        ("İzmir izmir", ["izmir"]),
        ("co\u00adoperate", ["cooperate"]),
        ("ab\0cd hi \ud83d", ["ab", "cd", "hi"]),
        ("Acme™ 물", ["acme", "물"]),
        ("C R 5 go", ["go"]),
    ],
)
def test_word_tokenization_by_script(text, expected):
    assert list_terms(text) == expected


def test_min_word_length_1_keeps_single_characters():
    assert list_terms("C R 5", min_word_length=1) == ["5", "c", "r"]


@pytest.mark.parametrize(
    ("a", "b"),
    [("résumé", "re\u0301sume\u0301"), ("ＵＳＢ", "usb"), ("STRASSE", "Straße"), ("ΟΔΟΣ", "οδος")],
)
def test_equivalent_spellings_give_the_same_term(a, b):
    assert list_terms(a) == list_terms(b)


def test_strip_accents_keeps_vowel_and_voicing_marks():
    assert list_terms("Søren Lumière किताब が", strip_accents=True) == [
        "lumiere",
        "soren",
        "किताब",
        "が",
    ]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2), (2, 3)])
def test_stop_words_are_removed(ngram_range):
    text, options = (
        "The cat DON'T sit 我们的猫在这里 on the mat",
        {"stop_words": ["the", "Don't", "的", "这里"], "ngram_range": ngram_range},
    )
    assert count_terms([text], **options)[0] == count_reference_terms(text, **options)
    assert list_terms("The cat and the mat", stop_words="english") == ["cat", "mat"]


def test_malformed_utf8_in_arrow_separates_words():
    raw = pa.array([b"ab\xffcd\xe4\xb8", b"ef\xf7\xbf\xbf\xbfgh\xc3"]).view(pa.string())
    assert count_terms(raw) == [{"ab": 1, "cd": 1}, {"ef": 1, "gh": 1}]


def test_long_run_of_combining_marks_is_one_word():
    assert len(list_terms("a" + "\u0301\u0316" * 200_000)[0]) == 400_000
