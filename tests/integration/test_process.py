"""Threads, signals, forks, memory and imports."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.samples import make_topic_texts, make_zipf_rows, run_python
from threadpoolctl import threadpool_limits

import fuzzytext
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._native import _core

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_import_is_lazy_and_every_name_resolves():
    assert (
        run_python("import sys, fuzzytext; print({'numpy', 'scipy', 'sklearn'} & set(sys.modules))")
        == "set()"
    )
    assert all(getattr(fuzzytext, name).__name__ == name for name in fuzzytext.__all__)


def test_default_threads_obey_limits(monkeypatch):
    default_count = fuzzytext.runtime_info()["threads"]
    with threadpool_limits(1):
        assert fuzzytext.runtime_info()["threads"] == 1
    assert fuzzytext.runtime_info()["threads"] == default_count
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert fuzzytext.runtime_info()["threads"] == 1


def test_instruction_set_can_be_chosen():
    code = "import fuzzytext; print(fuzzytext.runtime_info()['instruction_set'])"
    assert run_python(code, env=os.environ | {"FUZZYTEXT_ISA": "baseline"}) == "baseline"


def test_concurrent_callers_and_global_random_state():
    texts, labels = make_topic_texts(400)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    model = fuzzytext.TextClassifier("neighbors").fit(texts, labels)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(model.predict_proba, [texts] * 16))
    assert all(np.array_equal(result, results[0]) for result in results)
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@linux_only
def test_forked_child_can_use_threads():
    code = """
        import os, fuzzytext
        texts = [f"tea {i} " * 50 for i in range(2000)]
        count = lambda: fuzzytext.Vectorizer(n_jobs=4).fit_transform(texts).nnz
        before = count()
        if (child := os.fork()) == 0:
            os._exit(count() != before)
        print(os.waitpid(child, 0)[1])
    """
    assert run_python(code) == "0"


@linux_only
@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(
    "call",
    [
        "top_k(rows, n_jobs=n_jobs)",
        "Vectorizer('char', ngram_range=(1, 32), n_jobs=n_jobs).fit([text] * 3000)",
        "profiles.predict([text] * 100_000)",
    ],
)
def test_keyboard_interrupt_stops_a_long_call(call, n_jobs):
    code = f"""
        import signal, numpy
        from fuzzytext import ProfileClassifier, Vectorizer, top_k
        n_jobs, text = {n_jobs}, "tea pot " * 2_000_000
        rows = numpy.random.default_rng(0).random((1_000_000, 4), "float32")
        profiles = ProfileClassifier(n_jobs=n_jobs).fit(["tea", "pot"], [0, 1])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.4)
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code) == "interrupted"


def test_progress_is_reported_and_its_errors_stop_the_workers(capsys):
    def raise_progress(completed, total):
        raise LookupError(completed, total)

    rows = as_csr_matrix(make_zipf_rows(300_000), (1, 0, None))
    with pytest.raises(LookupError) as raised:
        _core.CosineIndex(rows, (3, 0, None)).search(
            rows,
            5,
            0,
            _core.EligibleChoices.ALL,
            False,
            _core.Strategy.AUTOMATIC,
            (3, 0, raise_progress),
        )
    completed, total = raised.value.args
    assert 0 <= completed < total

    fuzzytext.top_k(np.eye(3), progress=True)
    assert "Searching" in capsys.readouterr().err


def run_with_memory_limit(setup, megabytes, call):
    return run_python(f"""
        import resource, numpy, scipy.sparse
        from fuzzytext import Rocchio, Vectorizer, ngram_profile, top_k
        {setup}
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + ({megabytes} << 20),) * 2)
        try:
            print({call})
        except MemoryError:
            print("MemoryError", top_k(numpy.ones((2, 1)), n_jobs=1).choice)
    """)


@linux_only
@pytest.mark.unsanitized
def test_failed_allocation_in_a_worker_is_a_memory_error():
    disable_memory_check = (
        "import fuzzytext.similarity.engine as e; e.get_usable_memory = lambda: 1e99"
    )
    call = "top_k(numpy.ones((100_000, 1)), k=None, n_jobs=3)"
    assert run_with_memory_limit(disable_memory_check, 300, call) == "MemoryError [1 0]"


@linux_only
@pytest.mark.unsanitized
def test_memory_scales_with_distinct_ngram_count():
    call = "len(Vectorizer('char', ngram_range=(2, 4)).fit([s]).idf_), len(ngram_profile(s))"
    assert run_with_memory_limit("s = 'abcde' * 10_000_000", 150, call) == "15 40"


@linux_only
@pytest.mark.unsanitized
def test_rocchio_never_densifies():
    setup = "X, y = scipy.sparse.eye_array(20_000, 100_000), numpy.arange(20_000) % 2000"
    assert run_with_memory_limit(setup, 200, "Rocchio(n_jobs=1).fit(X, y).score(X, y)") == "1.0"
