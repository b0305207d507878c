"""The `compat` vectorizers, compared with scikit-learn's classes of the same names."""

from dataclasses import replace
from functools import partial

from ..support.workload import Workload
from .features import (
    NEWSGROUPS,
    PEER,
    load_texts,
    load_texts_and_queries,
    prepare_single_transforms,
    prepare_transform,
)


def prepare_fit_transform(vectorizer, texts):
    return partial(vectorizer.fit_transform, texts)


def prepare_fit_with_vocabulary(vectorizer, texts):
    return lambda: (vectorizer.fit_transform(texts), vectorizer.vocabulary_)


def make_workload(
    name,
    class_name="TfidfVectorizer",
    prepare_call=prepare_fit_transform,
    datasets=NEWSGROUPS,
    load_inputs=load_texts,
    **options,
):
    def prepare_compat(inputs, n_jobs):
        from threadpoolctl import ThreadpoolController

        from fuzzytext import compat

        call = prepare_call(getattr(compat, class_name)(**options), inputs)
        return ThreadpoolController().wrap(limits=n_jobs)(call)

    def prepare_sklearn(inputs):
        from sklearn.feature_extraction import text

        return prepare_call(getattr(text, class_name)(**options), inputs)

    return Workload(name, datasets, load_inputs, prepare_compat, {PEER: prepare_sklearn})


load_sample = partial(load_texts, max_bytes=5.1e6)
WORD_BIGRAMS = make_workload("tf-idf, words and bigrams", ngram_range=(1, 2))

WORKLOADS = [
    make_workload("counts", "CountVectorizer"),
    make_workload("tf-idf"),
    make_workload("tf-idf and vocabulary_", prepare_call=prepare_fit_with_vocabulary),
    WORD_BIGRAMS,
    make_workload("tf-idf, pruned", stop_words="english", min_df=2, max_features=20_000),
    make_workload("tf-idf, Cyrillic", datasets=("Cyrillic",), strip_accents="unicode"),
    make_workload(
        "char_wb 1-5, 5.1 MB", load_inputs=load_sample, analyzer="char_wb", ngram_range=(1, 5)
    ),
    make_workload("char 3, 5.1 MB", load_inputs=load_sample, analyzer="char", ngram_range=(3, 3)),
    make_workload("hashing", "HashingVectorizer"),
    make_workload("transform", prepare_call=prepare_transform),
    make_workload(
        "transform 1,000, one at a time",
        prepare_call=prepare_single_transforms,
        load_inputs=load_texts_and_queries,
    ),
    replace(WORD_BIGRAMS, name="peak memory, words and bigrams", measures_memory=True),
]
