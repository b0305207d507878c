"""Coarser and finer clusters from a fitted `TextClusterer`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import homogeneity_score
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.clustering_texts import make_bilingual_corpus

import fuzzytext as ft
from fuzzytext import TextClusterer
from fuzzytext.text_clusterer.hierarchy import ClusterTree

TEXTS, TOPICS, LANGUAGES = make_bilingual_corpus(30)


def test_cuts_are_nested_around_the_fitted_clusters():
    model = TextClusterer(6).fit([*TEXTS, ""])
    assert_array_equal(model.cut(6), model.labels_)
    cuts = [model.cut(count) for count in range(1, 21)]
    for count, labels in enumerate(cuts, 1):
        assert labels[-1] == -1
        assert len(sizes := np.bincount(labels[:-1])) == count
        assert sizes.min() > 0
        assert (np.diff(sizes) <= 0).all()
        assert homogeneity_score(cuts[max(count - 2, 0)], labels) == pytest.approx(1)
    assert nmi(LANGUAGES, cuts[1][:-1]) == pytest.approx(1)


def test_finer_cut_recovers_subtopics_with_their_names():
    model = TextClusterer(2).fit(TEXTS)
    labels, names = model.cut(6), model.name_clusters(TEXTS, 6)
    assert nmi(TOPICS, labels) > 0.95
    for label, name in enumerate(names):
        assert name.split(", ")[0] in TOPICS[labels.tolist().index(label)]


def test_cut_applies_to_each_group():
    model = TextClusterer(1).fit(TEXTS, groups=LANGUAGES)
    assert nmi(TOPICS, model.cut(3)) > 0.95
    assert len(model.name_clusters(TEXTS, 3)) == 6


def test_cut_skips_empty_leaves():
    tree = ClusterTree(np.array([0, 2, 2, 3, -1]), np.array([[1, 0], [3, 2], [2, 0]]))
    assert [tree.cut(count).tolist() for count in (3, 2, 1)] == [
        [1, 0, 0, 2, -1],
        [1, 0, 0, 0, -1],
        [0, 0, 0, 0, -1],
    ]


def test_invalid_arguments_raise():
    model = TextClusterer(2).fit(TEXTS)
    with pytest.raises(ValueError, match=r"n_clusters=170 is more than .*TextClusterer\(170\)"):
        model.cut(170)
    with pytest.raises(ValueError, match="n_clusters"):
        model.cut(0)
    with pytest.raises(ValueError, match="pass the texts that it was fitted on"):
        model.name_clusters(TEXTS[1:], 2)


def test_model_of_format_2_has_coarser_cuts():
    model = ft.load(Path(__file__).parents[1] / "models/2/TextClusterer-vectorizer.model")
    assert nmi(model.cut(3), model.labels_) == pytest.approx(1)
    assert set(model.cut(2)) == {0, 1}
