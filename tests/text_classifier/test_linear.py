from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import make_topic_texts, make_zipf_rows, make_zipf_texts

from fuzzytext import TextClassifier, Vectorizer, reference
from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix, make_indicator_matrix
from fuzzytext._arrays.strings import unpack_strings
from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core
from fuzzytext._runtime import instruction_sets
from fuzzytext._runtime.context import make_context
from fuzzytext.classify.svm import SvmSolver, allocate_duals
from fuzzytext.reference import linear as linear_reference
from fuzzytext.text_classifier import linear_trainer
from fuzzytext.text_classifier.novelty_detection import Column
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import LINEAR


@pytest.mark.parametrize("n_topics", [3, 20, 60])
def test_instruction_sets_give_identical_results(n_topics, monkeypatch):
    texts, topics = make_topic_texts(400, n_topics)
    actual = []
    for isa in instruction_sets.SUPPORTED:
        monkeypatch.setattr(instruction_sets, "active", isa)
        actual.append(
            TextClassifier("linear", n_jobs=1 + isa).fit(texts, topics).predict_proba(texts)
        )
    assert_array_equal(actual[0], actual[-1])


def test_entropies_match_the_reference(n_jobs):
    counts, y, context = (
        make_zipf_rows(200, levels=3),
        np.random.default_rng(0).integers(5, size=200) ** 2 % 11,
        make_context(n_jobs),
    )
    class_rows = as_csr_matrix(np.unique(y)[:, None] == y, context)
    frequencies, entropies = _core.compute_term_distribution(
        as_csr_matrix(counts, context), class_rows, 0.01, context
    )
    assert_array_equal(frequencies, (counts > 0).sum(axis=0))
    assert_allclose(entropies, linear_reference.compute_class_entropies(counts, y, 0.01), atol=1e-5)


@pytest.mark.usefixtures("isa")
def test_scores_of_long_texts_match_the_reference(n_jobs):
    texts, test_texts = make_zipf_texts(60, 240, 150), make_zipf_texts(20, 240, 150)
    predictor = TextClassifier("linear").fit(texts, np.arange(60) % 5)._predictor
    factors = predictor.weights.factors

    def compute_features(documents):
        blocks = []
        for vectorizer_index, prefix_length, weight, columns, _ in predictor.blocks:
            counts = predictor.vectorizers[vectorizer_index].transform(
                [t[: prefix_length or None] for t in documents]
            )
            blocks.append(
                linear_reference.compute_block_features(
                    counts[:, columns >= 0], factors[columns[columns >= 0]], weight
                )
            )
        return np.hstack(blocks)

    expected = reference.LinearSVM().fit(compute_features(texts), np.arange(60) % 5)
    has_known_term = compute_features(test_texts).any(axis=1)
    scores = predictor.compute_class_scores(read_texts(test_texts), make_context(n_jobs))[
        has_known_term
    ]
    dequantized = (
        predictor.weights.weights[:-16].reshape(len(factors), 5) * predictor.weights.weight_scale
    )
    dequantized = np.vstack(
        [dequantized[block.features[block.features >= 0]] for block in predictor.blocks]
    )
    assert len(dequantized) > len(factors)
    assert_allclose(
        scores,
        (compute_features(test_texts) @ dequantized + predictor.weights.intercepts)[has_known_term],
        atol=1e-4,
    )
    assert_allclose(
        scores,
        (compute_features(test_texts) @ expected.coef_.T + expected.intercept_)[has_known_term],
        atol=0.15,
    )


MARKED_TEXTS = [
    "",
    " ",
    "a",
    "Why?👍",
    "don't_stop",
    "ＵＳＢ  Café!!",
    "猫が好き。 ok",
    "abab " * 99,
    "\0",
]


@pytest.mark.usefixtures("isa")
def test_marked_boundaries_match_the_reference(n_jobs):
    actual = unpack_strings(_core.mark_boundaries(read_texts(MARKED_TEXTS), make_context(n_jobs)))
    assert actual == list(map(linear_reference.mark_boundaries, MARKED_TEXTS))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("max_length", [1, 3, 5])
def test_longest_matches_match_the_reference(max_length):
    texts = [*make_zipf_texts(20, 6, 50, alphabet="abé猫👍?"), *MARKED_TEXTS]
    marked_texts = list(map(linear_reference.mark_boundaries, texts))
    vectorizer = Vectorizer("char", ngram_range=(1, max_length)).fit(marked_texts[::2])
    terms = vectorizer.get_feature_names_out()
    features = np.arange(len(terms), dtype=np.int32)
    features[::3] = -1
    for text, marked in zip(texts, marked_texts, strict=True):
        actual = _core.match_ngrams(
            vectorizer.native_vocabulary, features, max_length, read_texts([text]), make_context(1)
        )
        expected = linear_reference.match_ngrams(marked, set(terms[features >= 0]), max_length)
        assert [terms[feature] if feature >= 0 else None for feature in actual] == expected


@pytest.mark.usefixtures("isa")
def test_summed_suffixes_score_like_a_model_of_all_ngrams(n_jobs, monkeypatch):
    all_texts = [text[:60] for text in make_zipf_texts(50, 5, 40, alphabet="abcdé")]
    texts, y = all_texts[:30], np.arange(30) % 3
    trained, sum_suffixes = [], linear_trainer._sum_suffixes

    def record_parameters(parameters, *arguments):
        trained.append(parameters)
        return sum_suffixes(parameters, *arguments)

    monkeypatch.setattr(linear_trainer, "_sum_suffixes", record_parameters)
    predictor = TextClassifier("linear").fit(texts, y)._predictor
    (ngram_block, word_block), factors, weights, term_scales, _ = trained[-1]
    word_vectorizer, ngram_vectorizer = predictor.vectorizers
    ngram_features = ngram_block.features[ngram_block.features >= 0]
    ngrams = ngram_vectorizer.get_feature_names_out()[ngram_block.features >= 0]
    counters = [
        linear_reference.count_ngrams(linear_reference.mark_boundaries(text), 5)
        for text in all_texts
    ]
    ngram_rows = linear_reference.compute_additive_features(
        [[counter[ngram] for ngram in ngrams] for counter in counters], factors[ngram_features], 1
    )
    word_rows = linear_reference.compute_block_features(
        word_vectorizer.transform(all_texts), factors[word_block.features], word_block.weight
    )
    rows = np.hstack([ngram_block.weight * ngram_rows, word_rows])
    is_known = rows.any(axis=1)
    features = np.concatenate([ngram_features, word_block.features])
    expected = rows @ (weights.values[features] * term_scales[features, None]) + weights.values[-1]

    actual = predictor.compute_scores(read_texts(all_texts), make_context(n_jobs))
    assert_allclose(actual.scores[is_known], expected[is_known], atol=1e-3)
    svm = reference.LinearSVM(*LINEAR.ngram_solver_parameters).fit(rows[:30], y)
    assert_allclose(expected, rows @ svm.coef_.T + svm.intercept_, atol=0.15)
    # The training texts have no unknown n-gram, which would lower the cosine.
    cosines = ngram_rows[:30] @ linear_reference.compute_root_centroids(ngram_rows[:30], y).T
    assert_allclose(
        actual.novelty_features[:30, Column.similarity],
        cosines[np.arange(30), actual.scores[:30].argmax(axis=1)],
        atol=0.01,
    )


@pytest.mark.usefixtures("isa")
def test_row_weights_match_the_reference(n_jobs):
    rng, context = np.random.default_rng(0), make_context(n_jobs)
    X, y = rng.normal(size=(60, 8)) / 3, rng.integers(3, size=60, dtype=np.int32)
    row_weights, labels = rng.lognormal(size=60).astype(np.float32), make_indicator_matrix(y, 3)
    rows = as_csr_matrix(X, context, dtype=np.float32)
    weights, _ = SvmSolver(tol=1e-4, max_iter=5000).solve(
        rows, labels, np.arange(60), allocate_duals(labels), context, row_weights
    )
    expected = reference.LinearSVM().fit(X, y, row_weights)
    assert_allclose(weights.values[:-1].T, expected.coef_, atol=1e-2)


def test_similarity_does_not_depend_on_earlier_texts():
    model = TextClassifier("linear").fit(make_zipf_texts(100, 8, 150), np.arange(100) % 5)
    assert np.ptp(model.similarity([make_zipf_texts(1, 8, 150)[0] + " éqzé"] * 600)) == 0


def test_column_bands_of_long_rows_match_the_reference(n_jobs):
    dense = np.random.default_rng(0).poisson(1, (300, 1000)).repeat(2, axis=1)
    y, context = np.arange(300) % 3, make_context(n_jobs)
    counts, class_rows = (
        as_csr_matrix(dense, context),
        as_csr_matrix(np.arange(3)[:, None] == y, context),
    )
    frequencies, entropies = _core.compute_term_distribution(counts, class_rows, 0.01, context)
    assert_array_equal(frequencies, (dense > 0).sum(axis=0))
    assert_allclose(entropies, linear_reference.compute_class_entropies(dense, y, 0.01), atol=1e-5)
    groups = _core.merge_terms(counts, np.zeros(2000, np.int32), context)[0]
    assert_array_equal(groups, np.arange(2000) // 2)


def test_merged_terms_match_the_reference():
    counts = make_zipf_rows(12, width=300, levels=2)
    term_types, context = np.arange(300, dtype=np.int32) % 4 - 1, make_context(1)
    groups, first_terms, sizes, merged = _core.merge_terms(
        as_csr_matrix(counts, context), term_types, context
    )
    assert_array_equal(
        np.append(first_terms, np.int32(-1))[groups],
        linear_reference.merge_terms(counts, term_types),
    )
    assert_array_equal(sizes, np.bincount(groups[groups >= 0]))
    assert sizes.max() > 1
    assert_array_equal(
        CsrMatrix(*merged, len(first_terms)).to_csr().toarray(), counts[:, first_terms].toarray()
    )


def test_inconsistent_arrays_raise_an_error():
    model = TextClassifier("linear").fit(["a cat", "a dog"], [0, 1])
    weights = model._linear_model_.weights
    model._linear_model_ = model._linear_model_._replace(
        weights=weights._replace(factors=weights.factors[:1])
    )
    with pytest.raises(ValueError, match=r"arrays are inconsistent: commonness\.size"):
        model.set_params(missing="empty").predict(["a cat"])


def test_min_df_falls_back_to_1_if_no_term_repeats():
    texts = [" ".join(f"w{row}x{i}" for i in range(100)) for row in range(800)]
    y_true = np.arange(800) % 2
    assert TextClassifier().fit(texts, y_true).score(texts, y_true) == 1


def test_small_classes_in_a_large_corpus_keep_their_terms():
    texts = [f"{'common words ' * 60} own{i}" for i in range(800)]
    model = TextClassifier().fit(texts, np.minimum(np.arange(800), 40))
    assert model.predict([f"own{i}" for i in range(40)]).tolist() == list(range(40))


def test_prefix_features_are_a_subset_of_whole_text_features():
    texts = ["." * 117 + "catalogue one" * 5, "." * 117 + "catalogue two" * 5, "cat"]
    context = make_context(1)
    labels = make_indicator_matrix(np.int32([0, 1, 0]), 2)
    data = TrainingSet.from_examples(read_texts(texts), labels, False, None)
    trainer = linear_trainer.LinearTrainer(data, np.random.default_rng(0), context)
    _, whole, prefix = trainer.train(np.arange(2), context).blocks
    assert not (prefix.features[whole.features < 0] >= 0).any()


@pytest.mark.parametrize("max_features", [150, 400, 1000, 1500])
def test_blocks_stay_within_max_weight_count(max_features, monkeypatch):
    monkeypatch.setattr(
        linear_trainer,
        "LINEAR",
        replace(LINEAR, max_weight_count=20 * max_features, min_ngram_count=700),
    )
    texts = [f"topic{i % 20} word{i} other{i % 7}" for i in range(200)]
    y_true = np.arange(200) % 20
    model = TextClassifier("linear").fit(texts, y_true)
    assert len(model._predictor.weights.factors) <= max_features
    assert model.score(texts, y_true) == 1
    assert model.explain(texts[3])[0][0] == "topic3"


def test_prefixes_may_contain_no_word():
    texts = [f"{'.' * 400} topic{i % 2} word{i}" for i in range(60)]
    model = TextClassifier("linear").fit(texts, np.arange(60) % 2)
    assert model.decide(texts[:2]).label.tolist() == [0, 1]
