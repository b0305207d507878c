"""Matching and grouping names and documents."""

import random
from functools import lru_cache, partial

import numpy as np

from ..datasets import corpora, synthetic
from ..support import baselines
from ..support.workload import Workload, make_memory_workload, prepare_single_calls
from .similarity import prepare_top_k

DATASETS = ("short-names",)
THRESHOLD = 0.8
TRIGRAM_OPTIONS = {"analyzer": "char", "ngram_range": (3, 3)}
SPARSE_PRODUCTS = {
    "sp_matmul_rs": baselines.prepare_sp_matmul_rs,
    "sparse_dot_topn": baselines.prepare_sparse_dot_topn,
}


def load_names(dataset, size):
    return corpora.take_fraction(corpora.load_names(), size)


@lru_cache(maxsize=1)
def load_matrices(dataset, size):
    choices = baselines.build_tfidf_matrix(load_names(dataset, size), **TRIGRAM_OPTIONS)
    return choices[: round(10_000 * size)], choices


def load_queries(dataset, size):
    """Return disjoint queries and choices, because RapidFuzz stops at an exact match."""
    names = load_names(dataset, size)
    return names[:200], names[200:]


@lru_cache(maxsize=1)
def generate_million_names(dataset, size):
    """Return distinct names, each joining the first half of one name to the rest of another."""
    rng, names = random.Random(0), {}
    words = [name.split() for name in corpora.load_names()]
    while len(names) < 1_000_000 * size:
        first_words, second_words = rng.choices(words, k=2)
        names[
            " ".join(
                first_words[: (len(first_words) + 1) // 2] + second_words[len(second_words) // 2 :]
            )
        ] = None
    return list(names)


def prepare_similar_pairs(matrices, n_jobs):
    from fuzzytext import similar_pairs

    return partial(similar_pairs, *matrices, threshold=THRESHOLD, n_jobs=n_jobs)


def prepare_peer_pairs(prepare_product, matrices, n_jobs):
    """Prepare a peer that requires a limit `k`, using the smallest that drops no pair."""
    k = 256
    while (
        max_match_count := np.diff(prepare_product(matrices, n_jobs, k, THRESHOLD)().indptr).max()
    ) == k:
        k *= 4
    return prepare_product(matrices, n_jobs, int(max_match_count), THRESHOLD)


def make_matcher(n_jobs):
    from fuzzytext import Matcher

    return Matcher(threshold=THRESHOLD, n_jobs=n_jobs)


def prepare_duplicates(names, n_jobs):
    model = make_matcher(n_jobs)
    return lambda: model.fit(names).duplicates()


def prepare_string_grouper(names, n_jobs):
    from pandas import Series
    from string_grouper import group_similar_strings

    return partial(
        group_similar_strings,
        Series(names),
        min_similarity=THRESHOLD,
        number_of_processes=n_jobs,
        tfidf_matrix_dtype=np.float32,
        chunk_cols=baselines.CHUNK_COLUMNS,
    )


def prepare_single_queries(data):
    queries, choices = data
    return prepare_single_calls(make_matcher(n_jobs=1).fit(choices).best, queries)


def prepare_rapidfuzz(data):
    """Prepare `fuzz.ratio` with a cutoff, which is much faster than the default scorer."""
    from rapidfuzz import fuzz, process, utils

    queries, choices = (list(map(utils.default_process, names)) for names in data)
    find_best = partial(process.extractOne, scorer=fuzz.ratio, score_cutoff=100 * THRESHOLD)
    return lambda: [find_best(query, choices) for query in queries]


def prepare_self_join(names, n_jobs):
    from fuzzytext import Vectorizer, similar_pairs

    vectorize = Vectorizer(weighting="lsc", n_jobs=n_jobs, **TRIGRAM_OPTIONS).fit_transform
    return lambda: similar_pairs(vectorize(names), threshold=THRESHOLD, n_jobs=n_jobs)


def load_copies(dataset, size):
    return ["Northwynd Timber Limited"] * round(40_000 * size)


def load_log_lines(dataset, size):
    """Return names, and log lines that differ only in an order number."""
    template = "Payment gateway timeout while processing order {} for the web shop, will retry"
    lines = [template.format(1_000_000 + 37 * i) for i in range(round(20_000 * size))]
    return load_names(dataset, size) + lines


def load_form_letters(dataset, size):
    template = (
        "Thank you for contacting our support team. Your request has been logged as ticket {}, and "
        "one of our agents will reply within two business days. Please keep this number in the "
        "subject line of further messages, and do not send passwords or card details by email."
    )
    return [template.format(1_000_000 + 37 * i) for i in range(round(20_000 * size))]


@lru_cache(maxsize=1)
def generate_documents(dataset, size):
    """Return documents of 1 KB. Every tenth is the previous one with 5% of its words replaced."""
    rng, documents = np.random.default_rng(0), []
    words = np.array(" ".join(synthetic.generate_topics(5000)[0]).split(), object)
    for i in range(round(200_000 * size)):
        sample = words[rng.integers(len(words), size=180)]
        if i % 10 == 9:
            sample = np.where(rng.random(180) < 0.05, sample, documents[-1].split())
        documents.append(" ".join(sample))
    return documents


def prepare_default_duplicates(texts, n_jobs):
    from fuzzytext import Matcher

    return lambda: Matcher(n_jobs=n_jobs).fit(texts).duplicates()


def prepare_best(texts, n_jobs):
    from fuzzytext import Matcher

    return lambda: Matcher(n_jobs=n_jobs).fit(texts).best(texts)


def prepare_rensa(documents):
    """Prepare MinHash LSH over word 3-grams, and verify candidates by estimated Jaccard."""
    from rensa import RMinHash, RMinHashLSH

    def extract_shingles(document):
        words = document.lower().split()
        return list(map(" ".join, zip(words, words[1:], words[2:], strict=False)))

    def group_documents():
        sketches = RMinHash.from_token_sets(map(extract_shingles, documents), 128, 0)
        index = RMinHashLSH(0.5, 128, 32)
        index.insert_many(sketches)
        groups = np.arange(len(documents))
        for i, candidates in enumerate(index.query_all(sketches)):
            for j in candidates:
                if j < i and sketches[i].jaccard(sketches[j]) >= 0.5:
                    groups[i] = groups[j]
        return np.unique(groups, return_inverse=True)[1]

    return group_documents


DOCUMENT_GROUPS = Workload(
    "200,000 documents to groups",
    ("synthetic",),
    generate_documents,
    prepare_default_duplicates,
    {"rensa": prepare_rensa},
)
LOG_LINE_GROUPS = Workload(
    "names and 20,000 log lines to groups", DATASETS, load_log_lines, prepare_default_duplicates
)
SELF_JOIN = Workload(
    "a million raw names, pairs at 0.8", DATASETS, generate_million_names, prepare_self_join
)

WORKLOADS = [
    Workload("top-10 for 10,000 names", DATASETS, load_matrices, prepare_top_k, SPARSE_PRODUCTS),
    Workload(
        "pairs at 0.8 for 10,000 names",
        DATASETS,
        load_matrices,
        prepare_similar_pairs,
        {
            name: partial(prepare_peer_pairs, prepare_product)
            for name, prepare_product in SPARSE_PRODUCTS.items()
        },
    ),
    Workload(
        "raw names to groups",
        DATASETS,
        load_names,
        prepare_duplicates,
        {"string_grouper": prepare_string_grouper},
    ),
    Workload(
        "200 queries, one at a time",
        DATASETS,
        load_queries,
        prepare_single_queries,
        {"rapidfuzz": prepare_rapidfuzz},
    ),
    Workload(
        "raw names to groups, automatic threshold",
        DATASETS,
        load_names,
        prepare_default_duplicates,
        {"string_grouper": prepare_string_grouper},
    ),
    Workload("best of 40,000 copies", ("synthetic",), load_copies, prepare_best),
    Workload(
        "20,000 form letters to groups",
        ("synthetic",),
        load_form_letters,
        prepare_default_duplicates,
    ),
    LOG_LINE_GROUPS,
    make_memory_workload(LOG_LINE_GROUPS),
    DOCUMENT_GROUPS,
    make_memory_workload(DOCUMENT_GROUPS),
    SELF_JOIN,
    make_memory_workload(SELF_JOIN),
]
