"""Tests on a loopback cluster of three worker processes, which generate their own partitions."""

import gc
import os
from contextlib import contextmanager

import dask
import dask.bag as db
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support.partitions import add_typos, assert_identical, generate_names, split_partitions
from support.worker_probes import (
    PARTITION_SIZE,
    TaskRecorder,
    WorkerKiller,
    count_documents,
    get_recorded_counts,
    read_partition,
)

import fuzzytext as ft
from fuzzytext import dask as fd

PARTITION_COUNT = 9
TEXTS = [text for index in range(PARTITION_COUNT) for text in read_partition(index)]
VECTORIZER = ft.Vectorizer(min_df=2).fit(TEXTS)
X = VECTORIZER.transform(TEXTS)


@contextmanager
def connect_cluster(directory):
    with (
        dask.config.set({"temporary-directory": str(directory)}),
        LocalCluster(
            n_workers=3,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with connect_cluster(tmp_path_factory.mktemp("dask")) as client:
        yield client


def make_partitions():
    return [dask.delayed(read_partition)(index) for index in range(PARTITION_COUNT)]


def check_vectorizer():
    vectorizer = fd.fit(ft.Vectorizer(min_df=2), make_partitions())
    assert vectorizer.vocabulary_ == VECTORIZER.vocabulary_
    assert_identical(vectorizer.idf_, VECTORIZER.idf_)


def check_clusterer(model):
    distributed_model = fd.fit(
        clone(model), fd.transform(VECTORIZER, make_partitions()), sample_size=300
    )
    assert distributed_model.n_iter_ == model.fit(X).n_iter_ > 2
    assert_array_equal(distributed_model.labels_, model.labels_)
    assert_allclose(distributed_model.cluster_centers_, model.cluster_centers_, atol=1e-5)


def check_kmeans():
    check_clusterer(ft.KMeans(4, init="random", refine=False, n_init=1, max_iter=4, tol=0))


def check_fuzzy_cmeans():
    check_clusterer(ft.FuzzyCMeans(4, m=1.1, n_init=1, max_iter=4))


def check_classifier():
    model = ft.TextClassifier("rocchio").fit(TEXTS[:200], [len(set(t)) % 2 for t in TEXTS[:200]])
    assert_identical(fd.gather(fd.decide(model, make_partitions())), model.decide(TEXTS))


def check_identifier():
    assert_identical(
        fd.gather(fd.identify(make_partitions())), ft.LanguageIdentifier().predict(TEXTS)
    )


def check_matcher():
    # A shortlist grows with the queries, so a few keep it smaller than a partition.
    queries = add_typos(TEXTS[::450])
    actual = fd.gather(fd.match(ft.Matcher(), split_partitions(queries, 2), make_partitions(), k=2))
    assert_identical(actual, ft.Matcher().fit(TEXTS).match(queries, 2))


def check_search():
    actual = fd.top_k(split_partitions(X[:40], 2), fd.transform(VECTORIZER, make_partitions()), k=3)
    assert_identical(fd.gather(actual), ft.top_k(X[:40], X, k=3))


@pytest.mark.parametrize(
    "check",
    [
        check_vectorizer,
        check_classifier,
        check_identifier,
        check_matcher,
        check_search,
        check_kmeans,
        check_fuzzy_cmeans,
    ],
)
def test_results_equal_local_results_and_no_process_holds_the_corpus(check, client, monkeypatch):
    client.register_plugin(TaskRecorder())
    received_counts, gather = [0], client.gather

    def gather_and_count(*arguments, **options):
        results = gather(*arguments, **options)
        received_counts.append(count_documents(results))
        return results

    monkeypatch.setattr(client, "gather", gather_and_count)
    check()
    read_count, max_document_count = zip(*client.run(get_recorded_counts).values(), strict=True)
    assert max(read_count) < sum(read_count) == PARTITION_COUNT
    # A matcher's shard holds each choice as a text and as a row.
    assert (
        PARTITION_SIZE
        <= max(max_document_count)
        < (3 if check is check_matcher else 2) * PARTITION_SIZE
    )
    assert len(received_counts) > 1
    # k-means++ fetches the 3,000 rows that it would sample on one machine.
    assert max(received_counts) <= {check_fuzzy_cmeans: 3000, check_kmeans: 300}.get(check, 0)


def test_recorder_detects_a_gathered_corpus(client):
    client.register_plugin(TaskRecorder())
    dask.delayed(len)(make_partitions()).compute(optimize_graph=False)
    assert max(
        max_document_count for _, max_document_count in client.run(get_recorded_counts).values()
    ) == len(TEXTS)


def test_bags_columns_and_futures_are_accepted(client):
    choices = generate_names(300)
    queries, matcher = add_typos(choices), ft.Matcher().fit(choices)
    bag = db.from_sequence(queries, npartitions=3)
    column = bag.map(lambda text: [text]).to_dataframe({"name": str})["name"]
    for data in (bag, column, client.scatter([queries[:100], queries[100:]])):
        assert_identical(fd.gather(fd.match(matcher, data)), matcher.match(queries))
    assert fd.identify(column).compute().tolist() == list(ft.LanguageIdentifier().predict(queries))


def test_match_keeps_choices_persisted_until_computed(client):
    gc.collect()
    previous_futures = set(client.futures)
    actual = fd.match(ft.Matcher(), split_partitions(TEXTS[:3], 2), make_partitions())
    gc.collect()
    assert fd.gather(actual).choice.tolist() == [0, 1, 2]
    assert (
        sum(key.startswith("_read") for key in set(client.futures) - previous_futures)
        == PARTITION_COUNT
    )


def test_worker_error_names_the_partition(client):
    with pytest.raises(TypeError, match=r"^partition 9: row 1 is of type int"):
        fd.fit(ft.Vectorizer(), [*make_partitions(), dask.delayed(["one", 2])])


@pytest.mark.parametrize(
    ("check", "key_prefix", "task_number"),
    [
        (check_vectorizer, "_count", 2),
        (check_matcher, "_make_shortlist", 3),
        (check_kmeans, "_assign", 7),
        (check_fuzzy_cmeans, "_step", 7),
    ],
)
@pytest.mark.unsanitized
def test_results_survive_a_killed_worker(check, key_prefix, task_number, tmp_path):
    """Uses a separate cluster, because Dask does not always replace the killed worker."""
    with connect_cluster(tmp_path) as client:
        workers = set(client.run(os.getpid).values())
        client.register_plugin(WorkerKiller(key_prefix, task_number, tmp_path / "killed"))
        check()
    assert int((tmp_path / "killed").read_text()) in workers
