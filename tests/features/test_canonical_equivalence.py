"""Canonically equivalent texts give the same terms, and older models keep their folding."""

import copy
import unicodedata
from itertools import product
from pathlib import Path

import pytest
from sklearn.base import clone

import fuzzytext as ft
from fuzzytext import reference

MODEL_DIRECTORY = Path(__file__).parents[1] / "models"
BASES = "αΑᾳᾼᾴͺιiIİịį= 猫"
# The iota subscript, the dot above, marks of lower and higher classes, and an invisible starter.
MARKS = ["", *"\u0345\u0307\u0301\u0323\u0316\u0315\u0338\u20d0\u034f"]
SEQUENCES = ["".join(parts) for parts in product(BASES, MARKS, MARKS, MARKS)]
# A text, a spelling of its terms under formats 1 and 2, and a spelling of its current terms.
CHANGED_TEXTS = [("τ\u1fb3\u0301", "ταί", "τάι"), ("mİ\u0323t", "mịt", "mị\u0307t")]


def compute_differences(vectorizer, texts, other_texts):
    return (vectorizer.transform(texts) != vectorizer.transform(other_texts)).sum(axis=1)


@pytest.mark.parametrize("analyzer", ["word", "char", "name"])
@pytest.mark.parametrize("options", [{}, {"lowercase": False}, {"strip_accents": True}])
def test_normal_forms_give_the_same_terms(analyzer, options):
    vectorizer = ft.Vectorizer(
        analyzer, ngram_range=(1, 3), n_features=2**20, weighting="nnn", **options
    )
    texts = [f"x{sequence}y {sequence}" for sequence in SEQUENCES]
    for form in ("NFC", "NFD"):
        normalized = [unicodedata.normalize(form, text) for text in texts]
        assert not compute_differences(vectorizer, texts, normalized).any()


@pytest.mark.quick
@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("strip_accents", [False, True])
def test_mark_sequences_match_the_reference(strip_accents):
    text = " ".join(SEQUENCES[::7])
    options = {"min_word_length": 1, "strip_accents": strip_accents}
    terms = ft.Vectorizer(**options).fit([text]).vocabulary_
    assert {term.encode() for term in terms} == set(reference.extract_terms(text, **options))


def test_title_case_iota_subscript_folds_like_lower_case():
    assert list(ft.Vectorizer().fit(["\u1fbc\u0342", "\u1fb7"]).vocabulary_) == ["ᾶι"]


def test_profiles_and_language_scores_are_equal_for_equivalent_texts():
    texts = ["τ\u1fb4 λόγ\u1ff4", "τ\u1fb3\u0301 λόγω\u0345\u0301"]
    assert ft.ngram_profile(texts[0]) == ft.ngram_profile(texts[1])
    probabilities = ft.LanguageIdentifier().predict_proba(texts)
    assert probabilities[0].tolist() == probabilities[1].tolist()


@pytest.mark.parametrize("version", ["1", "2"])
def test_older_model_keeps_its_folding_until_it_is_refitted(version, tmp_path):
    texts, old_spellings, new_spellings = zip(*CHANGED_TEXTS, strict=True)
    loaded = ft.load(MODEL_DIRECTORY / version / "Vectorizer-hashed.model")
    ft.save(loaded, tmp_path / "model")
    updated = copy.deepcopy(loaded).partial_fit(texts)
    for model in (loaded, ft.load(tmp_path / "model"), updated):
        model.set_params(weighting="nnn")
        assert not compute_differences(model, texts, old_spellings).any()
        assert compute_differences(model, texts, new_spellings).all()
    for model in (clone(loaded).fit(texts), loaded.fit(texts)):
        assert not compute_differences(model, texts, new_spellings).any()
