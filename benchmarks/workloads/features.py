"""Vectorization of texts into tf-idf rows, compared with scikit-learn."""

from functools import partial

import numpy as np

from ..datasets import corpora
from ..support import baselines
from ..support.workload import Workload, make_memory_workload, prepare_single_calls

PEER = "scikit-learn"
NEWSGROUPS = ("20newsgroups",)
HASH_FEATURE_COUNT = 2**20


def load_texts(dataset, size, text_count=None, max_bytes=None):
    is_cyrillic = dataset == "Cyrillic"
    texts = corpora.load_cyrillic_texts() if is_cyrillic else corpora.load_topics(dataset)[0]
    texts = corpora.take_bytes(texts, max_bytes) if max_bytes else texts[:text_count]
    return corpora.take_fraction(texts, size)


def load_texts_and_queries(dataset, size):
    texts = load_texts(dataset, 1)
    return texts[1000:], corpora.take_fraction(texts[:1000], size)


def make_vectorizer(weighting="lsc", **options):
    from fuzzytext import Vectorizer

    return Vectorizer(weighting=weighting, **options)


def prepare_transform(vectorizer, texts):
    return partial(vectorizer.fit(texts).transform, texts)


def prepare_single_transforms(vectorizer, data):
    texts, queries = data
    return prepare_single_calls(vectorizer.fit(texts).transform, queries)


def prepare_vectorizer(texts, n_jobs, **options):
    return partial(make_vectorizer(n_jobs=n_jobs, **options).fit_transform, texts)


def prepare_vectorizer_on_arrow(texts, n_jobs):
    import pyarrow

    return prepare_vectorizer(pyarrow.array(texts), n_jobs)


def prepare_sklearn(texts, **options):
    return partial(baselines.make_tfidf_vectorizer(**options).fit_transform, texts)


def prepare_sklearn_on_tokens(texts):
    token_lists = list(map(baselines.tokenize_text, texts))
    return prepare_sklearn(token_lists, analyzer=lambda tokens: tokens)


def prepare_sklearn_hashing(texts):
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        n_features=HASH_FEATURE_COUNT, alternate_sign=False, dtype=np.float32
    )
    return partial(hasher.transform, texts)


def make_workload(name, datasets=NEWSGROUPS, load_inputs=load_texts, **options):
    """Return a workload for `fit_transform`, with `options` passed to both vectorizers."""
    peers = {PEER: partial(prepare_sklearn, **options)}
    return Workload(name, datasets, load_inputs, partial(prepare_vectorizer, **options), peers)


WORDS = make_workload("words")
WORD_BIGRAMS = make_workload("words and bigrams", ngram_range=(1, 2))
CHARACTER_NGRAMS = make_workload(
    "char_wb 1-5, 5.1 MB",
    load_inputs=partial(load_texts, max_bytes=5.1e6),
    analyzer="char_wb",
    ngram_range=(1, 5),
)

WORKLOADS = [
    WORDS,
    WORD_BIGRAMS,
    CHARACTER_NGRAMS,
    Workload(
        "Chinese", ("zh-news",), load_texts, prepare_vectorizer, {PEER: prepare_sklearn_on_tokens}
    ),
    make_workload("Cyrillic words", datasets=("Cyrillic",)),
    make_workload("100 documents", load_inputs=partial(load_texts, text_count=100)),
    Workload(
        "Arrow column", NEWSGROUPS, load_texts, prepare_vectorizer_on_arrow, {PEER: prepare_sklearn}
    ),
    Workload(
        "hashing",
        NEWSGROUPS,
        load_texts,
        partial(prepare_vectorizer, weighting="nnc", n_features=HASH_FEATURE_COUNT),
        {PEER: prepare_sklearn_hashing},
    ),
    Workload(
        "transform",
        NEWSGROUPS,
        load_texts,
        lambda texts, n_jobs: prepare_transform(make_vectorizer(n_jobs=n_jobs), texts),
        {PEER: lambda texts: prepare_transform(baselines.make_tfidf_vectorizer(), texts)},
    ),
    Workload(
        "transform 1,000, one at a time",
        NEWSGROUPS,
        load_texts_and_queries,
        lambda data: prepare_single_transforms(make_vectorizer(n_jobs=1), data),
        {PEER: lambda data: prepare_single_transforms(baselines.make_tfidf_vectorizer(), data)},
    ),
    *map(make_memory_workload, (WORDS, WORD_BIGRAMS, CHARACTER_NGRAMS)),
]
