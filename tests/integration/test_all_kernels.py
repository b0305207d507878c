"""Short scenarios that call every kernel with multithreaded input sizes. Sanitizers run these."""

import inspect
from contextlib import ExitStack
from functools import partial
from unittest import mock

import pytest
from support import estimators
from support.records import concatenate_tables, corrupt_table, make_people
from support.samples import EDGE_CASE_CHARACTERS, make_topic_texts, make_zipf_rows

import fuzzytext as ft
from fuzzytext._native import _core
from fuzzytext._runtime import instruction_sets
from fuzzytext._runtime.context import make_context
from fuzzytext.compat import scanning

TEXTS, LABELS = make_topic_texts(600, purity=0.5)
TEXTS[::50] = [EDGE_CASE_CHARACTERS[i:] * 40 for i in range(12)]
ROWS = make_zipf_rows(600)


def fit_and_predict(model_name, n_jobs, is_dense=False):
    if model_name in estimators.TEXT_MODELS:
        X, queries = (estimators.as_input(model_name, texts) for texts in (TEXTS, TEXTS[:300]))
    else:
        X = ROWS[:, :40].toarray() if is_dense else ROWS
        queries = X[:300]
    return estimators.compute_outputs(estimators.fit_model(model_name, X, LABELS, n_jobs), queries)


def score_terms(n_jobs):
    unsupervised = ft.document_frequency, ft.term_contribution, ft.term_strength, ft.entropy_rank
    supervised = ft.information_gain, ft.chi_square, ft.chi_square_by_class, ft.profile_rank
    supervised += (partial(ft.chi_square, combine="max"),)
    return (
        *(score(ROWS, n_jobs=n_jobs) for score in (*unsupervised, ft.cosine_similarity)),
        *(score(ROWS, LABELS, n_jobs=n_jobs) for score in supervised),
    )


def run_compat_vectorizers(_):
    vectorizers = (
        ft.compat.TfidfVectorizer(min_df=2, strip_accents="unicode"),
        ft.compat.CountVectorizer(analyzer="char_wb", ngram_range=(1, 2)),
        ft.compat.HashingVectorizer(n_features=64),
    )
    texts = [text.replace("\ud83d", "") for text in TEXTS]
    counts = [vectorizer.fit(texts).transform(texts)[:50] for vectorizer in vectorizers]
    fixed_vocabulary = ft.compat.CountVectorizer(vocabulary=vectorizers[0].vocabulary_)
    return *counts, fixed_vocabulary.transform(texts)[:50]


def identify_languages(n_jobs):
    identifier = ft.LanguageIdentifier(n_jobs=n_jobs)
    spans = identifier.spans("Das Paket ist heute angekommen. Mon colis est en retard.")
    return identifier.predict(TEXTS), identifier.decide(TEXTS), spans


def vectorize_stream(n_jobs):
    vectorizer = ft.Vectorizer(n_jobs=n_jobs).partial_fit(TEXTS[:300]).partial_fit(TEXTS[300:])
    return vectorizer.transform(TEXTS[:50]), ft.ngram_profile(TEXTS[0])


def decompose_narrow_matrix(n_jobs):
    return ft.LSI(5, n_jobs=n_jobs).fit_transform(ROWS[:, :40])


def link_records(n_jobs):
    choices = make_people(1500)
    queries = corrupt_table(choices)
    linker = ft.RecordLinker(n_jobs=n_jobs).fit(choices, queries)
    copies = ft.RecordLinker(n_jobs=n_jobs).fit(concatenate_tables(choices, queries))
    names = ft.RecordLinker(["address"], n_jobs=n_jobs).fit(choices, queries)
    return linker.match(queries, 2), copies.duplicates(), names.match(queries)


def explain_short_text(n_jobs):
    model = ft.TextClassifier(n_jobs=n_jobs).fit([text[:30] for text in TEXTS], LABELS)
    return [weight for _, weight in model.explain(TEXTS[1])]


def match_names(n_jobs):
    names = [text[:9] + " Ltd" for text in TEXTS]
    matcher = ft.Matcher(legal_suffixes=True, n_jobs=n_jobs).fit(names)
    queries = [name[:3] + name[4:] for name in names]
    results = [matcher.match(queries), matcher.duplicates()]
    context = make_context(n_jobs)
    index = matcher._get_index(context)
    results.append(index._get_matcher(context).score_choices(index.names, context))
    results.append(_core.count_search_terms(index.names, index.copies.first_members, 1024, context))
    # Without its texts, a matcher scores as one from format 2 does.
    matcher.set_params(threshold=0.5).fit(names).set_params(threshold="auto")._choices_ = None
    return *results, matcher.match(queries), matcher.duplicates()


DENSE_MODELS = ["KMeans", "FuzzyCMeans", "Agglomerative", "LSI", "RBFNetwork"]
SCENARIOS = {
    **{
        model_name: partial(fit_and_predict, model_name)
        for model_name in estimators.MODELS
        if not model_name.startswith("RecordLinker")
    },
    **{
        f"{model_name}-dense": partial(fit_and_predict, model_name, is_dense=True)
        for model_name in DENSE_MODELS
    },
    **{
        scenario.__name__: lambda n_jobs, scenario=scenario: estimators.to_json_value(
            scenario(n_jobs)
        )
        for scenario in (
            score_terms,
            run_compat_vectorizers,
            identify_languages,
            vectorize_stream,
            explain_short_text,
            match_names,
            link_records,
            decompose_narrow_matrix,
        )
    },
}


@pytest.mark.quick
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_instruction_sets_and_threads_agree(scenario, monkeypatch):
    results = []
    for isa in instruction_sets.SUPPORTED:
        monkeypatch.setattr(instruction_sets, "active", isa)
        results.append(SCENARIOS[scenario](3 + isa))
    assert results == [SCENARIOS[scenario](1)] * len(results)


def test_scenarios_call_every_kernel():
    kernels = {
        (owner, name)
        for owner in (_core, *filter(inspect.isclass, vars(_core).values()))
        for name in vars(owner)
        if not name.startswith("_") and inspect.isroutine(getattr(owner, name))
    }
    # Only Dask calls `fill_empty_clusters` by itself; k-means runs it within its loop.
    uncalled_kernels = kernels - {(_core, "is_supported"), (_core, "fill_empty_clusters")}
    scanning.get_analyzer.cache_clear()

    def make_recorder(kernel):
        native_function = getattr(*kernel)

        def record_call(*arguments, **keywords):
            uncalled_kernels.discard(kernel)
            return native_function(*arguments, **keywords)

        return record_call

    with ExitStack() as patches:
        for kernel in kernels:
            patches.enter_context(mock.patch.object(*kernel, make_recorder(kernel)))
        for scenario in SCENARIOS.values():
            scenario(1)
    assert sorted(name for _, name in uncalled_kernels) == []
