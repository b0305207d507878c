import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support.samples import make_zipf_texts

from fuzzytext import LanguageIdentifier, detect_language, load, reference, save
from fuzzytext._arrays.texts import read_texts
from fuzzytext._runtime.context import make_context
from fuzzytext.language import training
from fuzzytext.language.model import LoadedModel, read_bundled_data, write_model_data


@pytest.fixture(scope="module")
def dialects():
    corpora = [
        make_zipf_texts(700, words=5, seed=seed, alphabet=letters)
        for seed, letters in enumerate(["aeiklmnst", "aeiklmnrt", "aouklmnst"])
    ]
    pairs = [
        (text, f"dialect {i}")
        for row in zip(*corpora, strict=True)
        for i, text in enumerate(row)
        if text
    ]
    return tuple(map(list, zip(*pairs, strict=True)))


def test_fit_learns_calibrated_dialects(dialects):
    texts, labels = dialects
    identifier = LanguageIdentifier().fit(texts[:1200], labels[:1200])
    decisions = identifier.decide(texts[1200:])
    accuracy = identifier.score(texts[1200:], labels[1200:])
    assert list(identifier.classes_) == ["dialect 0", "dialect 1", "dialect 2"]
    assert accuracy > 0.9
    assert decisions.confidence.mean() == pytest.approx(accuracy, abs=0.05)
    assert list(identifier.predict(["xqzv wbpj fghc", "猫"])) == ["und", "und"]
    assert detect_language("Der Zug kam heute eine ganze Stunde zu spät am Bahnhof an.") == "de"


@pytest.mark.usefixtures("isa")
def test_training_is_deterministic(dialects, n_jobs, tmp_path):
    save(LanguageIdentifier(n_jobs=1).fit(*dialects), tmp_path / "first")
    save(LanguageIdentifier(n_jobs=n_jobs).fit(*dialects), tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.fixture(scope="module")
def dialect_word_counts(dialects):
    texts, labels = map(np.array, dialects)
    return [
        training.count_words(texts[labels == label], make_context(1)) for label in np.unique(labels)
    ]


def train_biased_model(word_counts, tuning_sample_count, n_jobs=1):
    """Train with no word table, and with letter models that are biased against dialect 0."""
    lexicons = {
        i: training.Lexicon(
            training.compute_word_frequencies(counts),
            unseen_word_rate=0.3 if i else 1e-4,
            tuning_sample_count=tuning_sample_count,
        )
        for i, counts in enumerate(word_counts)
    }
    return training.train_model(lexicons, make_context(n_jobs), max_words=0)


@pytest.fixture(scope="module")
def tuned_model(dialect_word_counts):
    return train_biased_model(dialect_word_counts, 2000)


def test_tuning_corrects_biased_letter_models(dialect_word_counts, tuned_model):
    words = read_texts(list(dialect_word_counts[0]))

    def compute_recall(data):
        totals, _ = LoadedModel(data).make_native_model().compute_totals(words, make_context(1))
        return np.mean(totals.argmax(axis=1) == 0)

    untuned_model = train_biased_model(dialect_word_counts, 0)
    assert compute_recall(tuned_model) > compute_recall(untuned_model) + 0.1


@pytest.mark.usefixtures("isa")
def test_tuning_is_deterministic(dialect_word_counts, tuned_model):
    retrained = train_biased_model(dialect_word_counts, 2000, n_jobs=3)
    for actual, expected in zip(retrained.ngrams, tuned_model.ngrams, strict=True):
        assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("array_name", "corrupted_bytes"),
    [
        ("buckets", slice(40, 44)),
        ("buckets", slice(44, 45)),
        ("buckets", slice(63, 64)),
        ("postings", slice(None)),
    ],
)
def test_table_with_out_of_bounds_offsets_is_rejected(array_name, corrupted_bytes):
    data = read_bundled_data()
    getattr(data.words, array_name)[corrupted_bytes] = 255
    with pytest.raises(ValueError, match="language table"):
        LoadedModel(data)


def test_written_model_data_is_read_back(tuned_model, tmp_path, monkeypatch):
    monkeypatch.setattr("fuzzytext.language.model.BUNDLED_PATH", tmp_path / "model")
    write_model_data(tuned_model, tmp_path / "model")
    np.testing.assert_equal(read_bundled_data(), tuned_model)


def test_letter_models_match_the_reference():
    vocabularies = [
        set(" ".join(make_zipf_texts(60, seed=seed, alphabet="aeklmé")).split()) for seed in (0, 1)
    ]
    lexicons = {
        i: training.Lexicon(dict.fromkeys(sorted(vocabulary), 1e-4))
        for i, vocabulary in enumerate(vocabularies)
    }
    reference_models = [
        reference.LetterModel(dict.fromkeys(vocabulary, 1), training.LETTER_DISCOUNT)
        for vocabulary in vocabularies
    ]
    unseen_words = sorted(
        set(" ".join(make_zipf_texts(9, seed=2, alphabet="aeklmé")).split()).difference(
            *vocabularies
        )
    )
    model = LoadedModel(training.train_model(lexicons, make_context(2))).make_native_model()
    totals = model.compute_totals(read_texts(unseen_words), make_context(1))[0][:, :2]
    expected = np.array(
        [
            reference_models[0].compute_log_probability(word)
            - reference_models[1].compute_log_probability(word)
            for word in unseen_words
        ]
    )
    uncapped = totals.all(axis=1)
    assert np.ptp(expected[uncapped]) > 4
    assert np.median(np.abs((totals[:, 0] - totals[:, 1]) / 8 - expected)[uncapped]) < 0.25


@pytest.mark.parametrize("is_fitted", [False, True])
def test_save_pickle_and_clone(dialects, is_fitted, tmp_path):
    texts = dialects[0][:50]
    identifier = (
        LanguageIdentifier().fit(*dialects) if is_fitted else LanguageIdentifier(["fi", "et"])
    )
    expected = identifier.predict_proba(texts)
    save(identifier, tmp_path / "model")
    for restored in (load(tmp_path / "model"), pickle.loads(pickle.dumps(identifier))):
        assert_array_equal(restored.predict_proba(texts), expected)
    assert clone(identifier).get_params() == identifier.get_params()


def test_works_in_scikit_learn_pipeline(dialects):
    assert cross_val_score(make_pipeline(LanguageIdentifier()), *dialects, cv=2).min() > 0.85


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["tea", "123"], ["a", "b"], "'b' have no letters"),
        (["tea"], ["und"], "'und'"),
        (["tea"] * 255, range(255), "limit of 254"),
    ],
)
def test_fit_errors(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        LanguageIdentifier().fit(texts, labels)


@pytest.mark.parametrize("labels", [[7, 3], np.array([7, 3], np.int16), [True, False]])
def test_numeric_labels_keep_their_dtype(labels, tmp_path):
    fitted = LanguageIdentifier().fit(["green tea leaves", "zwölf große Boxkämpfer"], labels)
    save(fitted, tmp_path / "model")
    expected = np.asarray(labels)[[0, 1, 1]]
    for identifier in (fitted, load(tmp_path / "model")):
        assert_array_equal(identifier.predict(["tea", "große", "123"]), expected, strict=True)
        assert identifier.classes_.dtype == expected.dtype
        assert identifier.decide(["123"]).status[0] == "none"


def test_language_left_out_of_training_gets_low_confidence(dialects):
    texts, labels = map(np.array, dialects)
    is_known = labels != "dialect 1"
    identifier = LanguageIdentifier().fit(texts[is_known][:900], labels[is_known][:900])

    def compute_confident_fraction(label):
        lines = texts[labels == label][-200:]
        documents = [" ".join(lines[start : start + 5]) for start in range(0, 200, 5)]
        return np.mean(identifier.decide(documents).confidence >= 0.5)

    assert compute_confident_fraction("dialect 0") > 0.9
    assert compute_confident_fraction("dialect 1") < 0.1
