import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import edge_case_text, make_zipf_texts

from fuzzytext import ProfileClassifier, ngram_profile, out_of_place, reference


def test_ngrams_match_the_papers_example():
    assert ngram_profile("TEXT", ngram_range=(3, 3)) == ["_te", "ext", "t__", "tex", "xt_"]
    assert ngram_profile("TEXT 42!", ngram_range=(1, 1)) == ["t", "_", "e", "x"]
    assert ngram_profile("é", unit="byte", ngram_range=(2, 2)) == [b"_\xc3", b"\xa9_", b"\xc3\xa9"]
    assert ngram_profile("12 !") == []


def test_out_of_place_matches_a_worked_example():
    document, category = (
        ["th", "ing", "on", "er", "and", "ed"],
        ["th", "er", "on", "le", "ing", "and"],
    )
    for function in (out_of_place, reference.out_of_place):
        assert function(document, category, penalty=100) == 0 + 3 + 0 + 2 + 1 + 100
        assert function(document, category) == 12
    with pytest.raises(TypeError, match="ngram_profile"):
        out_of_place("text", "text")


@pytest.mark.usefixtures("isa")
@given(
    text=st.lists(edge_case_text, max_size=8).map(" ".join),
    size=st.sampled_from([1, 30, 400, 10_000]),
    unit=st.sampled_from(["char", "byte"]),
    ngram_range=st.sampled_from([(1, 1), (1, 5), (2, 3), (4, 8)]),
    skip_top=st.sampled_from([0, 7]),
)
def test_profiles_match_the_reference(text, **options):
    assert ngram_profile(text, **options) == reference.ngram_profile(text, **options)


@pytest.mark.parametrize(
    "alphabet", ["abcdef", "абвгдеж", "".join(map(chr, range(0x4E00, 0x7000)))], ids=len
)
def test_profiles_of_long_texts_match_the_reference(alphabet):
    text = (
        " ".join(
            make_zipf_texts(60, vocabulary=1000 if len(alphabet) < 9 else 150, alphabet=alphabet)
        )
        + " "
    )
    expected = reference.ngram_profile(text, 3000, ngram_range=(1, 7))
    assert ngram_profile(text, 3000, ngram_range=(1, 7)) == expected
    assert ngram_profile(text * (2_500_000 // len(text)), 3000, ngram_range=(1, 7)) == expected


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(("n_classes", "size"), [(3, 400), (140, 60), (420, 25), (2, 20_000)])
def test_distances_match_the_reference(n_classes, size, n_jobs):
    texts, new_texts = (
        make_zipf_texts(n_classes, words=12, vocabulary=400),
        make_zipf_texts(8, words=12, vocabulary=500),
    )
    labels = list(range(n_classes))
    model = ProfileClassifier(profile_size=size, n_jobs=n_jobs).fit(texts, labels)
    reference_model = reference.ProfileClassifier(size).fit(texts, labels)
    assert model.profiles_ == reference_model.profiles_
    assert_array_equal(
        model.distances(new_texts * 100), np.tile(reference_model.distances(new_texts), (100, 1))
    )
    assert_array_equal(model.predict(new_texts), reference_model.predict(new_texts))


@pytest.fixture(scope="module")
def languages():
    corpora = {
        name: make_zipf_texts(260, words=10, seed=seed, alphabet=letters)
        for seed, (name, letters) in enumerate(
            {"x": "aeklmnst", "y": "aiklprst", "z": "ouvwbdgz"}.items()
        )
    }
    model = ProfileClassifier().fit([" ".join(corpora[name][:200]) for name in "xy"], ["x", "y"])
    return model, {
        name: [text for text in texts[200:] if len(text) > 40] for name, texts in corpora.items()
    }


def test_decide_returns_none_for_out_of_scope_texts(languages):
    model, new_texts = languages
    assert np.mean(model.decide(new_texts["x"]).label == "x") > 0.9
    decisions = model.decide([*new_texts["z"], "", "123", "猫"])
    assert set(decisions.status) == {"none"}
    assert set(decisions.label) == {None}
    assert not decisions.confidence.any()


def test_decide_returns_between_for_identical_classes():
    text = " ".join(make_zipf_texts(50))
    decisions = ProfileClassifier().fit([text, text], ["a", "b"]).decide([text[:500]])
    assert (decisions.status[0], decisions.confidence[0]) == ("between", 0.5)


def test_normalised_distances_and_probabilities_are_consistent(languages):
    model, new_texts = languages
    sizes = np.array([len(ngram_profile(text)) for text in new_texts["y"]])
    assert_allclose(
        model.distances(new_texts["y"], normalize=True),
        model.distances(new_texts["y"]) / (400 * sizes[:, None]),
        rtol=1e-5,
    )
    assert model.distances([""], normalize=True).tolist() == [[1, 1]]
    assert_allclose(model.predict_proba(new_texts["y"]).sum(axis=1), 1)
    assert_array_equal(
        model.classes_[model.predict_proba(new_texts["y"]).argmax(axis=1)],
        model.predict(new_texts["y"]),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"profile_size": 10**6},
        {"unit": "word"},
        {"ngram_range": (1, 9)},
        {"skip_top": -1},
        {"min_similarity": 2},
    ],
)
def test_invalid_parameters_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ProfileClassifier(**options).fit(["tea"], ["en"])
