"""Matching and grouping under `threshold="auto"`."""

import pickle

import numpy as np
import pytest
from support.samples import make_zipf_texts

from fuzzytext import Matcher, load, save
from fuzzytext._arrays.strings import unpack_strings
from fuzzytext._arrays.texts import read_texts
from fuzzytext._runtime.context import make_context
from fuzzytext.matcher.normalization import normalize_names
from fuzzytext.reference.names import compute_document_score

OTHER_NAMES = [name for name in make_zipf_texts(300, words=3) if name]
VARIANTS = [
    ("Björn Schröder", "Bjoern Schroeder"),
    ("R. Okafor", "Ruth Okafor"),
    ("T. J. Whitlock", "Thomas James Whitlock"),
    ("Olga Smirnova", "Olga Pavlovna Smirnova"),
    ("Quorvia", "Quorvia Systems Inc"),
    ("Tarn LLC", "Tarn Limited Liability Company"),
    ("H&R Roofing", "H and R Roofing"),
    ("12 S 3rd Ave", "12 South Third Avenue"),
    ("Ft Weller Natl Bank", "Fort Weller National Bank"),
    ("Cr&egrave;me &amp; Th&#233;", "Crème & Thé"),
    ("De la Torre", "Delatorre"),
    ("Juice 250ml", "250 ml Juice"),
    ("廣東發展銀行", "广东发展银行"),
    ("すずき はなこ", "スズキ ハナコ"),
    ("Wexlrod", "Wexlord"),
    ("Torvin", "Tovrin"),
]
CONFLICTS = [
    ("27 Vine Street, Yarm", "72 Vine Street, Yarm"),
    ("Unit 3, 7 Vine Street", "Unit 7, 3 Vine Street"),
    ("Torvest Target 2035 Fund", "Torvest Target 2045 Fund"),
    ("Torvest Partners IV", "Torvest Partners VI"),
    ("Torvest Partners", "Torvest Partners II"),
    ("上海市第二医院", "上海市第六医院"),
    ("F# Tutor", "F Tutor"),
    ("Lumo 12", "Lumo 12 Pro"),
    ("Rain Jacket XL", "Rain Jacket XXL"),
    ("شارع النيل ١٢٣٤", "شارع النيل ١٢٣٥"),
    ("Orryn Vista HF200 HD Digital Camcorder, Black", "Orryn Vista HF20 Camcorder with Zoom Lens"),
    ("$20 voucher", "£20 voucher"),
    ("Hepatitis B Vaccine", "Hepatitis C Vaccine"),
    ("Northern Wexlord Water Trust", "Southern Wexlord Water Trust"),
    ("Vurst Biotherapeutics", "Orryn Biotherapeutics"),
    ("杭州市青山贸易有限公司", "杭州市红叶贸易有限公司"),
]


def list_canonical_forms(texts, n_jobs=1):
    return unpack_strings(normalize_names(read_texts(texts), make_context(n_jobs)))


def test_canonical_forms(isa, n_jobs):
    expected = {
        "A&amp;amp;W &nosuch; &#x110000;": "a and w and nosuch and x110000",
        "C++ C# #1 +44 x+ray": "c plus plus c sharp 1 44 x ray",
        "DVP-FX820/P": "dvp fx820 p",
        "Smith, J. R.": "smith jr",
        "Goethe blue GÖTHE MusÃ©e": "gothe blue gothe musee",
        "広沢 廣澤 やま": "广泽 广泽 ヤマ",
        "∀∃": "∀ ∃",
        "?! &": "",
    }
    assert list_canonical_forms(list(expected) * 2000, n_jobs) == list(expected.values()) * 2000


@pytest.mark.parametrize("others", [[], OTHER_NAMES], ids=len)
@pytest.mark.parametrize(("a", "b"), VARIANTS + CONFLICTS)
def test_best_and_duplicates_agree_on_a_pair(a, b, others):
    is_match = (a, b) in VARIANTS
    for query, choice in ((a, b), (b, a)):
        best = Matcher().fit([choice, *others]).best([query])[0]
        assert best.tolist() == [0 if is_match else None]
    groups = Matcher().fit([a, b, *others]).duplicates()
    assert (groups[0] == groups[1]) == is_match


@pytest.mark.parametrize("threshold", ["auto", 0.5])
@pytest.mark.parametrize("k", [1, 2, None])
def test_identical_choice_comes_first(threshold, k):
    choices = ["go", "Go!", "GO", "Go+", "Go"]
    query, choice, _ = Matcher(threshold).fit(choices).match(choices, k)
    assert choice[query.searchsorted(range(5))].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("strip_accents", [True, False])
def test_kept_accent_is_no_typo(strip_accents):
    groups = Matcher(strip_accents=strip_accents).fit(["Hôtel Pérez", "Hôtel Perez"]).duplicates()
    assert (groups[0] == groups[1]) == strip_accents


def test_runner_up_raises_the_threshold():
    choices = ["Quorvia Marine Systems", "Quorvia Timber Exports"]
    assert Matcher().fit(choices[:1]).best(["Quorvia"])[0].tolist() == [0]
    assert Matcher().fit(choices).best(["Quorvia"])[0].tolist() == [None]


def test_weak_match_needs_a_word_that_few_choices_have():
    choices = ["Adaptive sampling of quorvian sensor streams", *OTHER_NAMES]
    query = ["Adaptive sampling for quorvian weather stations and coastal buoys"]
    assert Matcher().fit(choices).best(query)[0].tolist() == [0]
    related = [
        f"{word} {name}"
        for word in ("adaptive", "sampling", "quorvian")
        for name in OTHER_NAMES[:8]
    ]
    assert Matcher().fit(choices + related).best(query)[0].tolist() == [None]


@pytest.mark.parametrize(("phone", "is_match"), [("5550142871", True), ("5550198420", False)])
def test_records_with_a_shared_identifier_may_differ_in_a_number(phone, is_match):
    choices = ["Ruth Okafor 27 Vine Street Yarm 4815 5550142871", *OTHER_NAMES]
    query = f"Ruth Okafor 27 Vine Street Yarm 4851 {phone}"
    assert Matcher().fit(choices).best([query])[0].tolist() == [0 if is_match else None]
    groups = Matcher().fit([query, *choices]).duplicates()
    assert (groups[0] == groups[1]) == is_match


def test_short_word_may_have_two_typos_among_many_choices():
    choices = ["Kumho Timber Exports", *make_zipf_texts(1500, words=5)]
    assert Matcher().fit(choices).best(["Khmo Timber Exports"])[0].tolist() == [0]


def test_average_linkage_does_not_chain_conflicts():
    matcher = Matcher().fit(["Torvest Fund 2035", "Torvest Fund", "Torvest Fund 2045"])
    assert matcher.duplicates().tolist() == [0, 0, 1]
    assert matcher.duplicates("single").tolist() == [0, 0, 0]


def test_average_linkage_with_a_numeric_threshold():
    matcher = Matcher(0.5).fit(["red oak farm", "red oak farms", "shop cafe bar", "red oak farm"])
    assert matcher.duplicates("average").tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("threshold", ["auto", 0.8])
def test_copies_are_searched_once(threshold):
    names = ["Wexlord Ltd"] * 100_000
    assert not Matcher(threshold).fit(names).best(names)[0].any()


@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
@pytest.mark.parametrize("count", [200, 1500])
def test_form_letters_are_one_group(count, linkage):
    body = " ".join(OTHER_NAMES[:30])
    letters = [f"Ticket {7919 * i} received. {body}" for i in range(count)]
    assert not Matcher().fit(letters).duplicates(linkage).any()


def test_log_lines_with_different_numbers_stay_apart():
    lines = [f"payment failed for order {7919 * i}" for i in range(1, 5001)]
    assert Matcher().fit(lines).duplicates().tolist() == list(range(5000))


def test_document_scores_and_groups_match_the_reference(isa, n_jobs):
    texts = [text for text in make_zipf_texts(60, words=120, vocabulary=150) if len(text) > 600]
    edited = [" ".join(["zz", *text.split()[3:]]) for text in texts]
    choices, queries = list_canonical_forms(texts), list_canonical_forms(edited)
    choice, score = Matcher(n_jobs=n_jobs).fit(texts).best(edited)
    expected = [
        compute_document_score(*pair, choices) for pair in zip(queries, choices, strict=True)
    ]
    assert choice.tolist() == list(range(len(texts)))
    assert score == pytest.approx(expected, abs=2e-3)
    groups = Matcher(n_jobs=n_jobs).fit(texts + edited).duplicates()
    assert groups.tolist() == list(range(len(texts))) * 2


def test_index_finds_the_best_choice_of_the_exhaustive_search():
    names = sorted(set(list_canonical_forms(OTHER_NAMES)))
    queries = [name[:-2] + name[-1] for name in names if len(name) > 12]
    matcher, context = Matcher().fit(names), make_context(1)
    native_matcher = matcher._get_index(context)._get_matcher(context)
    scores = native_matcher.score_choices(normalize_names(read_texts(queries), context), context)
    choice, score = matcher.best(queries)
    best_scores = scores.reshape(len(queries), -1).max(axis=1)
    assert choice.count() > 100
    assert np.array_equal(score[best_scores > 0.82], best_scores[best_scores > 0.82])


def test_restored_matcher_supports_both_thresholds(tmp_path):
    names, queries = zip(*VARIANTS, strict=True)
    matcher = Matcher().fit(names)
    save(matcher, tmp_path / "model")
    for restored in load(tmp_path / "model"), pickle.loads(pickle.dumps(matcher)):
        for threshold in "auto", 0.4:
            actual = restored.set_params(threshold=threshold).best(queries)[1]
            assert np.array_equal(actual, Matcher(threshold).fit(names).best(queries)[1])
