"""The `y` and `groups` arguments of `TextClusterer`."""

import pickle
import tracemalloc

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import make_pipeline
from support.clustering_texts import make_bilingual_corpus

from fuzzytext import TextClusterer

TEXTS, TOPICS, LANGUAGES = make_bilingual_corpus(20)


def test_y_is_ignored():
    expected = TextClusterer(2).fit_predict(TEXTS)
    pipeline = make_pipeline(TextClusterer(2))
    assert pipeline.fit(TEXTS, TOPICS)[-1].groups_ is None
    assert_array_equal(pipeline[-1].labels_, expected)
    assert_array_equal(pipeline.fit_predict(TEXTS, TOPICS), expected)


def test_pipeline_routes_groups():
    expected = TextClusterer(3).fit_predict(TEXTS, groups=LANGUAGES)
    pipeline = make_pipeline(TextClusterer(3))
    assert_array_equal(pipeline.fit_predict(TEXTS, textclusterer__groups=LANGUAGES), expected)
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline[-1].get_metadata_routing().fit.requests == {"groups": None}
        with pytest.raises(UnsetMetadataPassedError):
            pipeline.fit(TEXTS, groups=LANGUAGES)
        pipeline[-1].set_fit_request(groups=True)
        assert_array_equal(pipeline.fit(TEXTS, TOPICS, groups=LANGUAGES)[-1].labels_, expected)
        pipeline[-1].set_predict_request(groups=True)
        assert_array_equal(pipeline.fit_predict(TEXTS, groups=LANGUAGES), expected)
        assert pipeline.predict(TEXTS[:1], groups=["fr"]).tolist() == [-1]


@pytest.mark.unsanitized
def test_memory_is_not_rows_times_all_clusters():
    group_count, repeats = 40, 500
    texts = ["green tea", "oak table"] * (group_count * repeats // 2)
    groups = np.arange(group_count).repeat(repeats)
    model = TextClusterer(2, n_jobs=1).fit(texts, groups=groups)
    tracemalloc.start()
    try:
        labels = model.predict(texts, groups=groups)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.n_clusters_ == 2 * group_count
    assert max(peak_bytes, len(pickle.dumps(model))) < 4 * len(texts) * model.n_clusters_ / 3
    assert_array_equal(labels, model.labels_)


def test_top_memberships_agree_with_the_full_matrix():
    model = TextClusterer(3).fit([*TEXTS, ""], groups=[*LANGUAGES, "en"])
    for top in (model.find_top_memberships(), model.find_top_memberships([*TEXTS, ""])):
        assert_array_equal(top.labels[:, 0], model.labels_)
        assert_allclose(top.values[:-1], np.sort(model.memberships_)[:-1, :-3:-1])
        assert top.values[-1].tolist() == [0, 0]
    assert_allclose(model.memberships_[-1], 1 / 6)
