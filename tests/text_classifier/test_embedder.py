import importlib.util
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support.embedders import MINILM, WordEmbedder
from support.samples import make_topic_texts

import fuzzytext
import fuzzytext.dask
from fuzzytext import TextClassifier
from fuzzytext._arrays.matrices import make_indicator_matrix
from fuzzytext._arrays.texts import read_texts
from fuzzytext._runtime.context import make_context
from fuzzytext.evaluation.cross_validation import assign_folds, cross_validate
from fuzzytext.text_classifier.embedding_classifier import EmbeddingClassifier, EmbeddingWeights
from fuzzytext.text_classifier.training_set import TrainingSet

TEXTS, LABELS = make_topic_texts(400, purity=0.35)
TEST_TEXTS, TEST_LABELS = make_topic_texts(300, purity=0.35, seed=1)
# The translation shares no character with the training texts.
TRANSLATION = str.maketrans("abcdefghijklmnop", "абвгдежзиклмнопр")
TRANSLATED_TEXTS = [text.translate(TRANSLATION) for text in TEST_TEXTS]


class BilingualEmbedder(WordEmbedder):
    """Gives a word and its translation one vector, and caches the vectors."""

    def __init__(self, **options):
        words = set(" ".join(TEXTS + TEST_TEXTS).split())
        synonyms = [f"{word} {word.translate(TRANSLATION)}" for word in words]
        super().__init__(synonyms, dimension=256, **options)
        self.vector_by_concept = {}

    def _make_vector(self, concept):
        if concept not in self.vector_by_concept:
            self.vector_by_concept[concept] = super()._make_vector(concept)
        return self.vector_by_concept[concept]


EMBEDDER = BilingualEmbedder()


@pytest.fixture(scope="module")
def model():
    return TextClassifier(embedder=EMBEDDER).fit(TEXTS, LABELS)


@pytest.mark.parametrize("method", ["auto", "rocchio", "profiles"])
def test_texts_with_no_known_term_are_classified_by_their_embeddings(method):
    model = TextClassifier(method, embedder=EMBEDDER).fit(TEXTS, LABELS)
    assert model.score(TRANSLATED_TEXTS, TEST_LABELS) > 0.7
    probabilities = model.predict_proba(TEST_TEXTS)
    assert_allclose(probabilities.sum(axis=1), 1)
    accuracy = model.score(TEST_TEXTS, TEST_LABELS)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
    assert np.mean(model.decide(TEST_TEXTS).status == "none") < 0.08
    assert model.decide(["", "zebra quartz vortex"]).status.tolist() == ["none", "none"]
    assert len(model.decide([]).label) == 0


def test_only_uncertain_texts_are_embedded_and_accuracy_does_not_fall(model):
    EMBEDDER.embedded_texts.clear()
    accuracy = model.score(TEST_TEXTS, TEST_LABELS)
    assert 0 < len(EMBEDDER.embedded_texts) < len(TEST_TEXTS) / 3

    without_cascade = pickle.loads(pickle.dumps(model))
    state = without_cascade._embedding_model_
    without_cascade._embedding_model_ = state._replace(cascade=state.cascade._replace(min_gap=None))
    assert accuracy >= without_cascade.score(TEST_TEXTS, TEST_LABELS) - 0.005


def test_results_do_not_depend_on_threads_or_batches(model, n_jobs):
    queries = [*TEST_TEXTS[:40], *TRANSLATED_TEXTS[:40]]
    other = TextClassifier(embedder=EMBEDDER, n_jobs=n_jobs).fit(TEXTS, LABELS)
    for method in (other.predict_proba, other.similarity):
        expected = getattr(model, method.__name__)(queries)
        assert_array_equal(np.concatenate([method([query]) for query in queries]), expected)


def test_a_saved_model_needs_the_same_embedder(model, tmp_path):
    fuzzytext.save(model, path := tmp_path / "model")
    loaded = fuzzytext.load(path, embedder=EMBEDDER)
    assert_array_equal(
        loaded.predict_proba(TRANSLATED_TEXTS), model.predict_proba(TRANSLATED_TEXTS)
    )
    assert_array_equal(loaded.similarity(TEST_TEXTS), model.similarity(TEST_TEXTS))
    with pytest.raises(ValueError, match="different vectors"):
        fuzzytext.load(path, embedder=BilingualEmbedder(seed=1))


def test_lists_of_labels():
    texts = [f"{first} {second}" for first, second in zip(TEXTS[::2], TEXTS[1::2], strict=True)]
    label_sets = [sorted(set(pair)) for pair in LABELS.reshape(-1, 2).tolist()]
    model = TextClassifier(embedder=EMBEDDER).fit(texts, label_sets)
    assert model.score(TEST_TEXTS, [[label] for label in TEST_LABELS]) > 0.8
    best_classes = model.classes_[model.predict_proba(TRANSLATED_TEXTS).argmax(axis=1)]
    assert np.mean(best_classes == TEST_LABELS) > 0.6


def test_one_example_per_class_with_weights_and_out_of_scope_examples():
    embedder = WordEmbedder(["invoice bill", "password login", "weather rain"])
    model = TextClassifier(embedder=embedder).fit(
        ["invoice", "password"], [0, 1], [1, 2], ["weather"]
    )
    assert model.decide(["bill", "login", "rain"]).label.tolist() == [0, 1, None]


def test_a_table_of_vectors_need_not_hold_the_class_names():
    texts, labels = ["invoice", "refund", "password", "login"], ["billing"] * 2 + ["account"] * 2
    table = dict(zip([*texts, "zzz"], np.eye(2)[[0, 0, 1, 1, 1]], strict=True))
    model = TextClassifier(embedder=lambda batch: [table[text] for text in batch]).fit(
        texts, labels
    )
    assert model.predict(["zzz"]).tolist() == ["account"]


def test_a_constant_embedder_raises_an_error():
    with pytest.raises(ValueError, match="embedder returned the same vector"):
        TextClassifier(embedder=lambda texts: np.zeros((len(texts), 3))).fit(TEXTS, LABELS)


def test_dask_and_cross_validation_use_the_embedder(model):
    dask = pytest.importorskip("dask")
    partitions = [dask.delayed(TRANSLATED_TEXTS[start : start + 150]) for start in (0, 150)]
    blocks = dask.compute(*fuzzytext.dask.predict(model, partitions), scheduler="threads")
    assert_array_equal(np.concatenate(blocks), model.predict(TRANSLATED_TEXTS))

    texts, labels = TEXTS[:150] + TRANSLATED_TEXTS[:1], [*LABELS[:150], TEST_LABELS[0]]
    scores = cross_validate(model, read_texts(texts), labels, assign_folds(texts, labels, 2))
    assert scores.accuracy > 0.7
    assert TRANSLATED_TEXTS[0] in EMBEDDER.embedded_texts


@pytest.mark.hub_model
@pytest.mark.unsanitized
@pytest.mark.skipif(
    importlib.util.find_spec("sentence_transformers") is None, reason="needs the embeddings extra"
)
@pytest.mark.filterwarnings("default")  # PyTorch and transformers emit deprecation warnings.
def test_minilm_classifies_paraphrases():
    texts = ["my dog is ill", "the cat will not eat", "my car broke down", "the engine is smoking"]
    model = TextClassifier(embedder=MINILM).fit(texts, [0, 0, 1, 1])
    assert model.decide(["a puppy has fever", "truck brakes failed"]).label.tolist() == [0, 1]


@pytest.mark.usefixtures("isa")
def test_embedding_scores_match_scikit_learn_and_numpy(n_jobs):
    rng, context = np.random.default_rng(0), make_context(n_jobs)
    y = np.arange(6000, dtype=np.int32) % 3
    vectors = ((rng.normal(size=(6000, 4)) + np.eye(4)[y]) / 2).astype(np.float32)
    data = TrainingSet.from_examples(
        read_texts([""] * 6000), make_indicator_matrix(y, 3), False, None
    )
    weights = EmbeddingWeights.fit(vectors, data, np.arange(6000), context)
    actual = EmbeddingClassifier(weights).compute_scores(vectors[:20], context)

    expected = LinearDiscriminantAnalysis().fit(vectors, y).decision_function(vectors[:20])
    assert_allclose(actual.discriminants, expected - expected.mean(axis=1)[:, None], atol=0.02)
    nearest = np.sort((vectors[:20] @ vectors.T).reshape(20, -1, 3), axis=1)[:, -3:]
    assert_allclose(actual.neighbor_cosines, nearest.mean(axis=1), atol=0.01)
