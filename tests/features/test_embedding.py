import pickle
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support.embedders import WordEmbedder

import fuzzytext as ft
from fuzzytext.features import embedder_loading, embedding
from fuzzytext.features.embedding import Embedder, EmbeddingEstimator, center_embeddings
from fuzzytext.persistence import serialization

TEXTS = ["red apple", "green pear", "fast car"]


class ExampleModel(EmbeddingEstimator):
    def __init__(self, embedder=None):
        self.embedder = embedder

    def fit(self, texts):
        self._reset_state()
        self._fit_embedder(texts)
        return self

    def transform(self, texts):
        return self.get_embedder().embed_texts(texts)


@pytest.fixture
def model_path(tmp_path, monkeypatch):
    monkeypatch.setattr(serialization, "_get_model_type", {"ExampleModel": ExampleModel}.get)
    return tmp_path / "example.model"


@pytest.fixture
def hub(monkeypatch):
    """Replace sentence-transformers with a mock that records its calls and its downloads."""
    hub = SimpleNamespace(calls=[], downloaded=set(), seed=0)

    def load_model(name, **options):
        hub.calls.append(options)
        if name == "unknown" or (options["local_files_only"] and name not in hub.downloaded):
            raise OSError("not found")
        hub.downloaded.add(name)
        model = WordEmbedder(seed=hub.seed)
        return SimpleNamespace(encode=lambda texts, show_progress_bar: model.encode(texts))

    monkeypatch.setitem(vars(embedder_loading), "SentenceTransformer", load_model)
    monkeypatch.setattr(embedder_loading, "check_embeddings_extra", lambda: None)
    yield hub
    embedder_loading._load_model.cache_clear()


def test_distinct_nonblank_texts_are_embedded_once_in_batches(monkeypatch):
    monkeypatch.setattr(embedding, "BATCH_SIZE", 2)
    source = WordEmbedder()
    vectors = Embedder(source).embed_texts(["a", " ", "b", "a", "c \ud83d", ""])
    assert source.embedded_texts == ["a", "b", "c ?"]
    assert vectors.dtype == np.float32
    assert_allclose(np.linalg.norm(vectors, axis=1), [1, 0, 1, 1, 1, 0], atol=1e-6)
    assert_array_equal(vectors[0], vectors[3])
    centered = center_embeddings(vectors, vectors.mean(axis=0))
    assert_allclose(np.linalg.norm(centered, axis=1), [1, 0, 1, 1, 1, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (5, "embedder must be a callable"),
        (WordEmbedder, "embedder must be a callable"),
        ("", "empty string"),
        (lambda texts: np.ones(len(texts)), r"shape \(3,\) for 3 texts"),
        (lambda texts: np.ones((1, 4)), r"expected \(3, 4\)"),
        (lambda texts: np.ones((3, 0)), r"shape \(3, 0\)"),
        (lambda texts: texts, "not a dense numeric array"),
        (lambda texts: [[1], [np.nan], [1]], "NaN or infinity for the text 'green pear'"),
    ],
)
def test_invalid_embedder_raises(source, message):
    with pytest.raises(ValueError, match=message):
        Embedder(source).embed_texts(TEXTS)


def test_callable_must_be_passed_to_load_and_is_verified(model_path):
    model = ExampleModel(WordEmbedder().encode).fit(TEXTS)
    ft.save(model, model_path)
    with pytest.raises(ValueError, match=r"'WordEmbedder.encode'.*load\(path, embedder="):
        ft.load(model_path)
    for other in (WordEmbedder(seed=1), WordEmbedder(dimension=8)):
        with pytest.raises(ValueError, match="different vectors"):
            ft.load(model_path, embedder=other)
    loaded = ft.load(model_path, lambda texts: WordEmbedder().encode(texts).astype(np.float16))
    assert_allclose(loaded.transform(TEXTS), model.transform(TEXTS), atol=1e-3)
    assert loaded.transform([""]).shape == (1, 48)


def test_load_rejects_embedder_for_lexical_model(model_path):
    ft.save(ExampleModel().fit(TEXTS), model_path)
    with pytest.raises(ValueError, match="fitted without an embedder"):
        ft.load(model_path, WordEmbedder())


def test_table_of_precomputed_vectors_is_probed_with_training_texts(model_path):
    def make_table(texts, seed):
        table = dict(zip(texts, WordEmbedder(seed=seed).encode(texts), strict=True))
        return lambda batch: [table[text] for text in batch]

    ft.save(ExampleModel(make_table(TEXTS, 0)).fit(TEXTS), model_path)
    with pytest.raises(ValueError, match="different vectors"):
        ft.load(model_path, make_table(TEXTS, 1))
    assert ft.load(model_path, make_table(["new"], 0)).transform(["new"]).shape == (1, 48)


def test_saved_name_is_never_downloaded_and_runs_no_remote_code(model_path, hub):
    model = ExampleModel("owner/model").fit(TEXTS)
    ft.save(model, model_path)
    hub.downloaded.clear()
    loaded = pickle.loads(pickle.dumps(ft.load(model_path)))
    assert loaded.embedder == "owner/model"
    assert len(hub.calls) == 1
    for use_model in (loaded.transform, clone(loaded).fit):
        with pytest.raises(ValueError, match="cannot start a download"):
            use_model(TEXTS)
    embedder_loading._load_model.cache_clear()
    ft.load(model_path, embedder="owner/model")
    assert_array_equal(loaded.transform(TEXTS), model.transform(TEXTS))
    assert not any(options["trust_remote_code"] for options in hub.calls)


def test_replaced_directory_is_detected(model_path, hub, tmp_path):
    (directory := tmp_path / "encoder").mkdir()
    ft.save(ExampleModel(directory).fit(TEXTS), model_path)
    ft.load(model_path).transform(TEXTS)
    hub.seed = 1
    (directory / "weights").touch()
    with pytest.raises(ValueError, match="different vectors"):
        ft.load(model_path).transform(TEXTS)


def test_unknown_name_or_directory_raises(hub, tmp_path):
    with pytest.raises(ValueError, match="cannot load embedder 'unknown'"):
        Embedder("unknown")
    with pytest.raises(ValueError, match="is not a directory"):
        Embedder(tmp_path / "missing")


def test_name_without_extra_raises(monkeypatch):
    monkeypatch.setattr(embedder_loading.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match="'embeddings' extra"):
        Embedder("owner/model")


def test_clone_shares_embedder_and_set_params_verifies_it():
    source = WordEmbedder()
    source.lock = threading.Lock()  # cannot be copied
    model = ExampleModel(source).fit(TEXTS)
    assert clone(model).embedder is source
    assert not clone(model).has_state()
    for other, message in ((None, "embedder is None"), (WordEmbedder(seed=1), "different vectors")):
        with pytest.raises(ValueError, match=message):
            model.set_params(embedder=other).transform(TEXTS)
