"""`TextClusterer` with an embedder."""

import importlib.util
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering_texts import make_random_words
from support.embedders import MINILM, WordEmbedder

import fuzzytext as ft
import fuzzytext.dask
from fuzzytext import TextClusterer
from fuzzytext.report import cluster_report

# Each topic has 100 synonyms, and no two texts share one.
SYNONYMS = np.reshape(make_random_words(300, np.random.default_rng(0)), (3, 100))
TEXTS = [f"about {a} and {b}" for words in SYNONYMS for a, b in words[:80].reshape(-1, 2)]
TOPICS = np.arange(3).repeat(40)
NEW_TEXTS = [f"{words[-1]} {words[-2]}" for words in SYNONYMS]


def make_embedder(seed=0):
    return WordEmbedder(map(" ".join, SYNONYMS), seed=seed)


@pytest.fixture(scope="module")
def model():
    return TextClusterer(3, embedder=make_embedder()).fit(TEXTS)


@pytest.mark.parametrize("k", [3, "auto"])
def test_embedder_links_texts_without_shared_words(k):
    embedder = make_embedder()
    model = TextClusterer(k, embedder=embedder).fit([*TEXTS, ""])
    assert nmi(TOPICS, model.labels_[:-1]) == pytest.approx(1)
    assert model.labels_[-1] == -1
    assert len(embedder.embedded_texts) == len(set(embedder.embedded_texts))
    assert_array_equal(model.predict(NEW_TEXTS), model.labels_[[0, 40, 80]])
    assert_array_equal(model.predict_proba([*TEXTS, ""]), model.memberships_)
    assert model.predict([]).shape == (0,)
    assert nmi(TOPICS, TextClusterer(3).fit_predict(TEXTS)) < 0.2


def test_words_are_used_when_embeddings_are_uninformative():
    texts = ["green tea", "black tea", "tea pot", "oak table", "oak chair", "old oak"]
    for value in (0, 1):
        model = TextClusterer(2, embedder=lambda batch, v=value: np.full((len(batch), 4), v))
        assert sorted(model.fit(texts).names_) == ["oak", "tea"]


def test_texts_without_words_are_clustered_by_their_embeddings():
    def embed_emoji(texts):
        return [[text.count("👍"), text.count("😡"), 1] for text in texts]

    model = TextClusterer(2, embedder=embed_emoji).fit(["👍", "👍👍", "👍👍👍", "😡", "😡😡"])
    assert model.labels_.tolist() == [0, 0, 0, 1, 1]
    assert all(model.names_)


def test_groups_share_one_embedder():
    groups = np.arange(len(TEXTS)) % 2
    model = TextClusterer(3, embedder=make_embedder()).fit(TEXTS, groups=groups)
    assert nmi(2 * TOPICS + groups, model.labels_) == pytest.approx(1)
    assert_array_equal(model.predict(TEXTS, groups=groups), model.labels_)


def test_save_pickle_clone_and_thread_count_preserve_results(model, tmp_path):
    ft.save(model, path := tmp_path / "model")
    with pytest.raises(ValueError, match="different vectors"):
        ft.load(path, embedder=make_embedder(seed=1))
    for restored in (
        ft.load(path, embedder=make_embedder()),
        pickle.loads(pickle.dumps(model)),
        clone(model).set_params(n_jobs=3).fit(TEXTS),
    ):
        assert_array_equal(restored.predict_proba(NEW_TEXTS), model.predict_proba(NEW_TEXTS))


def test_dask_predicts_each_partition(model):
    dask = pytest.importorskip("dask")
    partitions = [dask.delayed(texts) for texts in (TEXTS[:50], [], TEXTS[50:])]
    labels = dask.compute(*ft.dask.predict(model, partitions), scheduler="threads")
    assert_array_equal(np.concatenate(labels), model.labels_)


def test_report_needs_no_further_embeddings(model):
    count = len(model.embedder.embedded_texts)
    html = cluster_report(model, TEXTS).to_html()
    assert all(name in html for name in model.names_)
    assert len(model.embedder.embedded_texts) == count


@pytest.mark.hub_model
@pytest.mark.unsanitized
@pytest.mark.skipif(
    importlib.util.find_spec("sentence_transformers") is None, reason="needs the embeddings extra"
)
@pytest.mark.filterwarnings("default")  # PyTorch and transformers emit deprecation warnings.
def test_minilm_by_name(tmp_path):
    texts = [
        *("puppy barking", "dogs chase sticks", "a loyal hound", "terrier on its leash"),
        *("mortgage rates", "borrow money", "bank loan approved", "repaying debt"),
    ]
    model = TextClusterer(2, embedder=MINILM).fit(texts)
    assert nmi([0] * 4 + [1] * 4, model.labels_) == pytest.approx(1)
    ft.save(model, tmp_path / "model")
    loaded = ft.load(tmp_path / "model")
    assert_allclose(loaded.predict_proba(texts), model.memberships_, atol=1e-3)
    assert_array_equal(loaded.predict(["poodle", "credit"]), model.labels_[[0, 4]])
