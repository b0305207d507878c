import pickle
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support.samples import edge_case_text, make_zipf_texts

from fuzzytext import Matcher, Vectorizer, load, reference, save
from fuzzytext._arrays.strings import pack_strings
from fuzzytext._native import _core
from fuzzytext.matcher.legal_forms import LEGAL_FORMS

NAMES = [
    "Acme Ltd",
    "Q8",
    "3M",
    "Волга Сталь",
    "Fund B",
    "Fund A",
    "Café Lumière",
    "Søren",
    "腾讯控股",
    "X",
    "",
    "?!",
]


def find_best_match(choices, query, **options):
    choice, score = Matcher(**options).fit(choices).best([query])
    return (None, 0) if choice.mask[0] else (choices[choice[0]], score[0])


def fit_legacy_matcher(choices):
    """Return a matcher with `threshold="auto"`, as a file of format 2 gives it."""
    state = Matcher(0.65).fit(choices).export_state()
    return Matcher.from_state({}, state | {"choices": None})


def list_group_members(groups):
    return [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]


def test_every_name_matches_itself_and_blanks_match_nothing():
    choice, score = Matcher(threshold=1).fit(NAMES).best(NAMES)
    assert choice.tolist() == [*range(10), None, None]
    assert score.tolist() == [1] * 10 + [0, 0]
    with pytest.raises(IndexError):
        np.array(NAMES)[choice]


def test_the_exact_match_comes_first():
    matches = Matcher(threshold=0.3).fit(NAMES).match(["Fund A"], k=None)
    assert matches.choice.tolist() == [5, 4]
    assert matches.score[0] == 1 > matches.score[1]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("CAFE LUMIERE", "Café Lumière"),
        ("Soren", "Søren"),
        ("acme, l.t.d.", "Acme Ltd"),
        ("волга-сталь", "Волга Сталь"),
    ],
)
def test_case_accents_and_punctuation_are_ignored(query, name):
    assert find_best_match(NAMES, query) == (name, 1)


def test_accents_can_be_kept():
    assert find_best_match(NAMES, "Cafe Lumiere", strip_accents=False, threshold=0)[1] < 0.7


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("Acme Limited", "Acme Ltd"),
        ("Acme S.p.A.", "Acme Ltd"),
        ("ООО Волга Сталь", "Волга Сталь"),
        ("腾讯控股有限公司", "腾讯控股"),
    ],
)
def test_legal_suffixes(query, name):
    assert find_best_match(NAMES, query, legal_suffixes=True) == (name, 1)
    assert find_best_match(NAMES, query)[1] < 1


def test_name_of_only_legal_forms_is_kept():
    assert find_best_match(
        ["AB Dynamics", "Dynamics", "公司"], "AB Dynamics plc", legal_suffixes=True
    ) == (
        "AB Dynamics",
        1,
    )
    assert find_best_match(["Dynamics", "公司"], "公司", legal_suffixes=True) == ("公司", 1)


@given(
    st.lists(
        st.one_of(
            edge_case_text,
            st.sampled_from(
                ["Ltd", "S.A.", "ООО", "株式会社", "有限公司", "주식회사", "주", " as ", " "]
            ),
        ),
        max_size=5,
    )
)
def test_names_match_the_reference(fragments):
    texts, options = (
        ["".join(fragments), "filler"],
        {"ngram_range": (3, 3), "stop_words": LEGAL_FORMS, "weighting": "nnn"},
    )
    vectorizer, reference_vectorizer = (
        Vectorizer("name", **options),
        reference.Vectorizer("name", **options),
    )
    assert (
        vectorizer.fit_transform(texts).toarray().tolist()
        == reference_vectorizer.fit_transform(texts).tolist()
    )
    assert list(vectorizer.get_feature_names_out()) == reference_vectorizer.get_feature_names_out()


def test_out_of_vocabulary_terms_lower_the_score():
    known, unseen = 3 * (np.log(3 / 2) + 1) ** 2, 5 * (np.log(3 / 2) + 1) ** 2
    assert find_best_match(["oak", "elm"], "oak pine", threshold=0) == (
        "oak",
        pytest.approx(np.sqrt(known / (known + unseen))),
    )


def test_a_score_does_not_depend_on_the_batch(n_jobs):
    names = make_zipf_texts(3000, words=3)
    matcher, queries = Matcher(n_jobs=n_jobs).fit(names), [name[1:] + "x" for name in names[:400]]
    choice, score = matcher.best(queries)
    single_results = [matcher.best([query]) for query in queries]
    assert 0 < choice.count() < len(queries)
    assert choice.tolist() == [result[0].tolist()[0] for result in single_results]
    assert score.tolist() == [result[1][0] for result in single_results]


def test_all_equal_choices_are_returned():
    assert len(Matcher().fit(["Acme Ltd"] * 30).match(["Acme Ltd"], k=None).choice) == 30


def test_default_grouping_does_not_chain():
    words = ["red", "oak", "farm", "shop", "cafe", "bar"]
    matcher = Matcher(threshold=0.5).fit([" ".join(words[i : i + 3]) for i in range(4)])
    assert matcher.duplicates("single").tolist() == [0, 0, 0, 0]
    assert matcher.duplicates().tolist() == [0, 0, 1, 1]


def test_blank_texts_are_not_duplicates():
    matcher = Matcher(missing="empty").fit(["", "Acme", None, "ACME", " "])
    assert matcher.duplicates().tolist() == [0, 1, 2, 1, 3]


@pytest.mark.parametrize("choices", [[], ["", "!"]])
def test_empty_or_blank_choices(choices):
    matcher = Matcher().fit(choices)
    assert matcher.best(["Acme", ""])[0].tolist() == [None, None]
    assert matcher.duplicates().tolist() == list(range(len(choices)))


@pytest.mark.parametrize("linkage", ["complete", "single"])
@pytest.mark.parametrize("seed", range(4))
def test_groups_match_the_reference(linkage, seed, n_jobs):
    names = [name for name in make_zipf_texts(70, words=3, vocabulary=12, seed=seed) if name]
    matcher = Matcher(threshold=0.55, n_jobs=n_jobs).fit(names)
    scores = reference.similar_pairs(matcher.vectorizer_.transform(names), threshold=0.55)
    assert list_group_members(matcher.duplicates(linkage)) == reference.link_groups(scores, linkage)


def test_equal_choices_are_grouped_without_enumerating_pairs():
    groups = Matcher().fit(["N/A"] * 100_000 + ["Acme"]).duplicates()
    assert np.bincount(groups).tolist() == [100_000, 1]


@pytest.mark.parametrize(
    "alphabet", ["abcdefghijklmnop", "".join(map(chr, range(0x4E00, 0x5000)))], ids=len
)
def test_near_duplicate_documents(alphabet):
    documents = [
        text for text in make_zipf_texts(120, words=200, alphabet=alphabet) if len(text) > 600
    ]
    edited = [
        " ".join("new" if i % 15 == 0 else word for i, word in enumerate(text.split()))
        for text in documents
    ]
    matcher = Matcher().fit(documents + edited)
    assert matcher.features_ == "documents"
    assert matcher.duplicates().tolist() == list(range(len(documents))) * 2


def test_save_pickle_and_clone(tmp_path):
    matcher = Matcher(legal_suffixes=True, threshold=0.2).fit(NAMES)
    expected = matcher.match(["Acme Limited", "Fund"], k=2)
    save(matcher, tmp_path / "model")
    for restored in (
        load(tmp_path / "model"),
        pickle.loads(pickle.dumps(matcher)),
        clone(matcher).fit(NAMES),
    ):
        matches = restored.match(["Acme Limited", "Fund"], k=2)
        assert_array_equal(matches.choice, expected.choice)
        assert_allclose(matches.score, expected.score, rtol=0)


def test_invalid_arguments_are_rejected():
    with pytest.raises(ValueError, match="threshold"):
        Matcher(threshold=80).fit(NAMES)
    with pytest.raises(ValueError, match="linkage"):
        Matcher().fit(NAMES).duplicates("ward")
    with pytest.raises(TypeError, match="single string"):
        Matcher().fit(NAMES).best("Acme")


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("삼성 전자", "삼성전자"),
        ("주식회사카카오", "카카오"),
        ("(주)카카오", "카카오"),
        ("علي كريمي", "علی کریمی"),
    ],
)
def test_korean_spacing_and_persian_keyboards(query, name):
    assert (
        find_best_match(["삼성전자", "카카오", "علی کریمی"], query, legal_suffixes=True)[0] == name
    )


def test_short_legal_form_inside_name_is_kept():
    assert find_best_match(["Good As New"], "Good As New AS", legal_suffixes=True)[1] == 1
    assert find_best_match(["Good As New"], "Good New", legal_suffixes=True)[1] < 1


def make_name_pair(a, b):
    return pack_strings([a]), np.zeros(1, np.int64), pack_strings([b]), np.zeros(1, np.int32)


def normalize_spaces(name):
    return " ".join(name.split())


@given(st.text("abя1 ", min_size=4, max_size=12), st.text("abя1 ", max_size=3), st.integers(0, 9))
def test_typo_scores_match_the_reference(name, typo, index):
    name, other = normalize_spaces(name), normalize_spaces(name[:index] + typo + name[index + 2 :])
    score = _core.compute_typo_scores(*make_name_pair(name, other), (1, 0, None))
    assert score[0] == pytest.approx(reference.compute_typo_score(name, other))


def test_conflicts_match_the_reference(n_jobs):
    rng = np.random.default_rng(0)
    names = [normalize_spaces("".join(rng.choice(list("aaaaabbbяя1  "), 11))) for _ in range(3000)]
    rows, columns = np.arange(2999), np.arange(1, 3000, dtype=np.int32)
    pairs = pack_strings(names), rows, pack_strings(names), columns
    expected = [reference.has_conflict(*pair, ["aaa", "aba"]) for pair in pairwise(names)]
    assert 0.1 < np.mean(expected) < 0.9
    assert _core.find_conflicts(*pairs, " aaa aba ", (n_jobs, 0, None)).tolist() == expected


@pytest.mark.parametrize(
    ("query", "name", "is_match"),
    [
        ("Vale Biotherapeutics", "Orin Biotherapeutics", False),
        ("2007 Vale Bond Fund", "1998 Vale Bond Fund", False),
        ("Завод Север Металлоконструкция", "Завод Волга Металлоконструкция", False),
        ("Northwynd Timber Merchants Intl", "Northwynd Timber Merchants International", True),
        ("Northwynd Timber Merchants Ltd", "Northwynd Timber Merchants GmbH", True),
        ("Northwynd Timber Merchants", "Northwynd Timber Merchants of Vale", True),
        ("Northwynd Tmiber Merchants", "Northwynd Timber Merchants", True),
    ],
)
def test_auto_threshold_rejects_conflicting_tokens(query, name, is_match):
    others = ["Quillfeather", "Oakhollow"]
    rows = Matcher().fit([name, *others]).vectorizer_.transform_rows([query, name], unseen=True)
    assert reference.cosine_similarity(rows.to_csr())[0, 1] < 0.8 or is_match
    assert Matcher(threshold=0.65).fit([name, *others]).best([query])[0].tolist() == [0]
    assert Matcher().fit([name, *others]).best([query])[0].tolist() == [0 if is_match else None]
    for threshold, is_grouped in ((0.65, True), ("auto", is_match)):
        # Among many names, the shared words weigh nearly as much as the others.
        groups = Matcher(threshold).fit([query, name, *others * 100]).duplicates()
        assert (groups[0] == groups[1]) == is_grouped


@pytest.mark.parametrize("k", [2, 3, 5, 12])
def test_legacy_conflicts_do_not_count_towards_k(k):
    words = ["north", "vale", "orin", "therapeutics", "international", "северный", "завод", "fund"]
    names = [" ".join(selection) for n in (2, 3, 4) for selection in permutations(words, n)]
    matcher, queries = fit_legacy_matcher(names[::5]), names[1::7]
    all_matches = matcher.match(queries, k=None)
    is_first = (
        np.arange(len(all_matches.query)) - all_matches.query.searchsorted(all_matches.query) < k
    )
    for actual, expected in zip(matcher.match(queries, k), all_matches, strict=True):
        assert_array_equal(actual, expected[is_first])


def test_a_typo_in_a_short_name():
    assert find_best_match(NAMES, "Amce Ltd")[0] == "Acme Ltd"
    assert find_best_match(NAMES, "Amce Ltd", threshold=0.65)[1] == pytest.approx(1 - 2 / 7)
    assert find_best_match(NAMES, "Apex Ltd") == (None, 0)


def test_threshold_does_not_change_scores():
    names = make_zipf_texts(500, words=2)
    queries = [name[:2] + "x" + name[3:] for name in names[:200]]
    all_scores = Matcher(threshold=0).fit(names).match(queries, k=None).to_csr().toarray()
    for threshold in (0.4, 0.6, 0.8):
        matcher = Matcher(threshold=threshold).fit(names)
        expected = all_scores * (all_scores >= np.float32(threshold))
        assert_array_equal(matcher.match(queries, k=None).to_csr().toarray(), expected)
        assert_array_equal(matcher.best(queries)[1], expected.max(axis=1))


@pytest.mark.parametrize(
    ("query", "name"),
    [("Unit 12 3", "Unit 1 23"), ("AB1284", "AB1234"), ("Invoice 10284", "Invoice 10234")],
)
def test_different_numbers_get_no_typo_score(query, name):
    matcher = Matcher(threshold=0).fit([name])
    rows = matcher.vectorizer_.transform_rows([query, name], unseen=True).to_csr()
    assert matcher.best([query])[1][0] == pytest.approx(reference.cosine_similarity(rows)[0, 1])
