"""Clustering of raw text, compared with sib-clustering."""

from functools import partial
from importlib import import_module

from ..datasets import corpora
from ..support import baselines
from ..support.workload import Workload, suppress_warnings


def load_texts(dataset, size):
    """Return the texts and their number of classes."""
    texts, labels = (corpora.take_fraction(items, size) for items in corpora.load_topics(dataset))
    return texts, len(set(labels))


def prepare_text_clusterer(data, n_jobs):
    from fuzzytext import TextClusterer

    texts, cluster_count = data
    return partial(TextClusterer(cluster_count, n_jobs=n_jobs).fit, texts)


def prepare_sib(data):
    import_module("sib")  # Keeps the import out of the measured call.
    return suppress_warnings(partial(baselines.cluster_with_sib, *data))


WORKLOADS = [
    Workload(
        "fit, k given",
        ("20newsgroups",),
        load_texts,
        prepare_text_clusterer,
        {"sib-clustering": prepare_sib},
    ),
]
