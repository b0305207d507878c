"""Scenarios that `test_stress.py` runs in a subprocess. Each prints one JSON line per case."""

import faulthandler
import json
import os
import resource
import signal
import sys
import time
import warnings
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from scipy import sparse

import fuzzytext as ft
from fuzzytext._arrays.strings import pack_strings
from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.language.training import count_words
from support import estimators

TIMEOUT_SECONDS = 15


def log_case(case, outcome):
    print(json.dumps([case, outcome]), flush=True)
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)


def run_in_fork(function, *arguments):
    """Return the child's exit code: the result of `function`, or a negated signal number."""
    if (child_pid := os.fork()) == 0:
        exit_code = 99
        try:
            signal.alarm(TIMEOUT_SECONDS)
            exit_code = function(*arguments)
        finally:
            os._exit(exit_code)
    return os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])


@contextmanager
def limit_resource(resource_id, soft_limit):
    original_limits = resource.getrlimit(resource_id)
    resource.setrlimit(resource_id, (soft_limit, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource_id, original_limits)


def compute_query_outputs(model_name, model):
    return estimators.compute_outputs(model, estimators.as_input(model_name, estimators.TEXTS))


def run_forks():
    texts, labels = estimators.make_labeled_texts(1200)
    for model_name in estimators.MODELS:
        X = estimators.as_input(model_name, texts)

        def refit_model(model_name=model_name, X=X):
            return compute_query_outputs(model_name, estimators.fit_model(model_name, X, labels))

        expected = refit_model()
        log_case(
            model_name,
            run_in_fork(
                lambda refit_model=refit_model, expected=expected: refit_model() != expected
            ),
        )


@contextmanager
def limit_free_memory(n_bytes):
    """Allow only `n_bytes` of new allocations.

    `filler_blocks` first consumes the allocator's free memory, which RLIMIT_AS would not count.
    Small gaps remain, because NumPy crashes if it cannot allocate a ufunc's buffers.
    """
    small_blocks = [bytes(8000) for _ in range(400)]
    del small_blocks[::2]
    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    filler_blocks = []
    with limit_resource(resource.RLIMIT_AS, used_bytes), suppress(MemoryError):
        while True:
            filler_blocks.append(bytes(1 << 14))
    with limit_resource(resource.RLIMIT_AS, used_bytes + n_bytes):
        yield


def fit_under_memory_limit(model_name, X, labels, expected):
    """Double the limit until the fit succeeds, so that allocation fails at many call sites."""
    for n_failures in range(40):
        try:
            with limit_free_memory(20_000 << n_failures):
                model = estimators.fit_model(model_name, X, labels)
                for call in estimators.make_method_calls(model, X).values():
                    call()
        except MemoryError:
            continue
        return n_failures, compute_query_outputs(model_name, model) == expected


def run_allocations():
    np.setbufsize(256)
    texts, labels = estimators.make_labeled_texts(1200)
    for model_name in estimators.MODELS:
        X = estimators.as_input(model_name, texts)
        # This also lets OpenBLAS allocate its buffers; it exits the process if that fails.
        expected = compute_query_outputs(model_name, estimators.fit_model(model_name, X, labels))
        log_case(model_name, fit_under_memory_limit(model_name, X, labels, expected))


def save_to_full_disk(model, path, is_killed):
    if is_killed:
        signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    try:
        with limit_resource(resource.RLIMIT_FSIZE, 64):
            ft.save(model, path)
    except OSError as error:
        return error.errno
    return 0


def run_saves(directory):
    for model_name in estimators.MODELS:
        model = estimators.fit_model(model_name)
        paths = [Path(directory, model_name, name, "model") for name in ("full", "killed")]
        log_case(model_name, [run_in_fork(save_to_full_disk, model, paths[i], i) for i in range(2)])


def run_outputs():
    log_case("instruction set", ft.runtime_info()["instruction_set"])
    log_case("language", ft.detect_language("Das Paket ist heute angekommen"))
    for model_name in estimators.MODELS:
        log_case(
            model_name,
            estimators.compute_outputs(
                estimators.fit_model(model_name),
                estimators.as_input(model_name, estimators.QUERIES),
            ),
        )


def make_long_calls(n_jobs):
    """Return, by kernel name, a call that would run in that kernel for many seconds."""
    rng = np.random.default_rng(0)
    dense = rng.random((100_000, 8), "float32")
    rows, labels = sparse.csr_array(dense), rng.integers(2, size=len(dense))
    text = "tea pot " * 500_000
    texts, jobs = [text] * 100_000, {"n_jobs": n_jobs}
    no_convergence = {"tol": 0, "max_iter": 10**6, **jobs}

    def fit_model(model_name):
        return estimators.fit_model(model_name, n_jobs=n_jobs)

    def fit_matcher():
        """Return a matcher of near-copies, each of which is compared with many others."""
        return ft.Matcher(**jobs).fit([f"{i} {text[:20_000]}" for i in range(1000)])

    def count_search_terms():
        rows = np.zeros(100_000, np.int64)
        _core.count_search_terms(pack_strings(read_texts([text])), rows, 64, make_context(n_jobs))

    def predict_with_many_hyperboxes():
        ft.FuzzyART(vigilance=1.0, **jobs).fit(dense[:3000]).predict(np.tile(dense, (5, 1)))

    return {
        "TermCounter.add_texts": lambda: ft.Vectorizer(**jobs).fit(texts),
        "count_terms": lambda: ft.Vectorizer(n_features=8, **jobs).fit_transform(texts),
        "count_hashed_terms": lambda: ft.compat.HashingVectorizer().transform(texts),
        "TermColumnMap.count_terms": lambda: ft.compat.CountVectorizer(
            vocabulary=["tea"]
        ).transform(texts),
        "normalize_names": lambda: fit_model("Matcher").match(["!" * len(text)] * 100_000),
        "canonicalize_texts": lambda: ft.Matcher(**jobs).fit(["tea"]).match(["!" * 400_000] * 4000),
        "hash_texts": lambda: _core.hash_texts(read_texts(texts), make_context(n_jobs)),
        "count_search_terms": count_search_terms,
        "TextMatcher.match_texts": lambda: fit_matcher().best([text[:20_000]] * 2000),
        "TextMatcher.group_choices": lambda: fit_matcher().duplicates("complete"),
        "LinearTextModel.compute_scores": lambda: fit_model("TextClassifier").predict(texts),
        "mark_boundaries": lambda: _core.mark_boundaries(read_texts(texts), make_context(n_jobs)),
        "make_profiles": lambda: ft.ProfileClassifier(**jobs).fit([text * 4] * 8, range(8)),
        "ProfileTable.compute_distances": lambda: fit_model("ProfileClassifier").predict(texts),
        "count_words": lambda: count_words(texts, make_context(n_jobs)),
        "LanguageModel.predict_languages": lambda: fit_model("LanguageIdentifier").predict(
            texts * 5
        ),
        "LanguageModel.predict_with_confidence": lambda: fit_model("LanguageIdentifier").decide(
            texts * 5
        ),
        "LanguageModel.compute_probabilities": lambda: fit_model(
            "LanguageIdentifier"
        ).predict_proba(texts * 5),
        "LanguageModel.find_boundaries": lambda: ft.LanguageIdentifier(**jobs).spans(text * 20),
        "CosineIndex.search": lambda: ft.top_k(rows, **jobs),
        "compute_term_strength": lambda: ft.term_strength(rows, threshold=0.5, **jobs),
        "find_top_pairs_cutoff": lambda: ft.related_threshold(rows, **jobs),
        "compute_entropy_rank": lambda: ft.entropy_rank(rows, **jobs),
        "run_kmeans": lambda: ft.KMeans(5000, init="random", **no_convergence).fit(dense),
        "run_fuzzy_step": lambda: ft.FuzzyCMeans(50, m=1.1, n_init=1, **no_convergence).fit(dense),
        "compute_linkage": lambda: ft.Agglomerative(**jobs).fit(dense[:8000]),
        "update_poisson": lambda: ft.PoissonNMF(8, init="random", **no_convergence).fit(rows),
        "train_svm": lambda: ft.LinearSVM(C=1e6, **no_convergence | {"tol": 1e-12}).fit(
            rows, labels
        ),
        "train_lvq": lambda: ft.LVQ(n_epochs=1000, **jobs).fit(rows, labels),
        "train_art_networks": lambda: ft.FuzzyARTMAP(vigilance=0.999, **jobs).fit(rows, labels),
        "ArtNetwork.predict_rows": predict_with_many_hyperboxes,
    }


def measure_interrupt_latency(case, kernel, call):
    """Request SIGINT once `call` enters `kernel`, and return the CPU seconds until it stops."""
    *owners, name = kernel.split(".")
    owner = reduce(getattr, owners, _core)
    native, entry_times = getattr(owner, name), []

    def announce_and_call(*arguments, **keywords):
        if not entry_times:
            entry_times.append(time.thread_time())
            log_case(case, "waiting")
        return native(*arguments, **keywords)

    try:
        with mock.patch.object(owner, name, announce_and_call):
            call()
        if entry_times:
            time.sleep(TIMEOUT_SECONDS)
    except KeyboardInterrupt:
        return time.thread_time() - entry_times[0]


def run_interruptions():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for n_jobs in (1, 3):
        for kernel, call in make_long_calls(n_jobs).items():
            case = f"{kernel} on {n_jobs}"
            log_case(case, measure_interrupt_latency(case, kernel, call))


SCENARIOS = {
    "forks": run_forks,
    "allocations": run_allocations,
    "saves": run_saves,
    "outputs": run_outputs,
    "interruptions": run_interruptions,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    SCENARIOS[sys.argv[1]](*sys.argv[2:])
