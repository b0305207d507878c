"""Every model under forks, signals and threads, and without enough memory, disk space or AVX2."""

import errno
import json
import os
import pickle
import platform
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
from support import estimators

import fuzzytext as ft

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads /proc")


def run_scenario(*arguments, emulator=(), **environment):
    """Run a scenario of `support/stress.py`, sending SIGINT whenever it logs "waiting"."""
    command = [
        *emulator,
        sys.executable,
        Path(__file__).parents[1] / "support" / "stress.py",
        *arguments,
    ]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment
    outcomes = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
        for case, outcome in map(json.loads, child.stdout):
            outcomes[case] = outcome
            if outcome == "waiting":
                time.sleep(0.02)
                child.send_signal(signal.SIGINT)
    assert child.returncode == 0, f"after {list(outcomes)[-1:]}"
    return outcomes


@pytest.mark.quick
@pytest.mark.parametrize("model_name", estimators.MODELS)
def test_concurrent_calls_match_serial_outputs(model_name):
    """The shared model is newly fitted, so the first calls race to fill its cache."""
    X = estimators.as_input(model_name, estimators.QUERIES * 10)
    random_state = np.random.get_state()  # noqa: NPY002
    expected = estimators.compute_outputs(estimators.fit_model(model_name), X)
    shared_model, barrier = estimators.fit_model(model_name), Barrier(4)

    def predict_concurrently(_):
        barrier.wait()
        return estimators.compute_outputs(shared_model, X)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(predict_concurrently, range(4))) == [expected] * 4
    np.testing.assert_equal(np.random.get_state(), random_state)  # noqa: NPY002


@pytest.mark.quick
@pytest.mark.parametrize("model_name", estimators.MODELS)
def test_misaligned_arrays_are_accepted(model_name):
    """Dask delivers such arrays. UndefinedBehaviorSanitizer reports any misaligned read."""

    def misalign_arrays(value):
        buffers = []
        data = pickle.dumps(value, 5, buffer_callback=buffers.append)
        misaligned = (memoryview(bytearray(b"?" + buffer.raw()))[1:] for buffer in buffers)
        return pickle.loads(data, buffers=misaligned)

    model, X = estimators.fit_model(model_name), estimators.as_input(model_name, estimators.QUERIES)
    misaligned, expected = misalign_arrays(model), estimators.compute_outputs(model, X)
    for _ in range(2):
        estimators.assert_close(
            estimators.compute_outputs(misaligned, misalign_arrays(X)), expected
        )
    refitted = estimators.fit_model(
        model_name, misalign_arrays(estimators.as_input(model_name, estimators.TEXTS))
    )
    estimators.assert_close(estimators.compute_outputs(refitted, X), expected)


@linux_only
def test_forked_child_reproduces_a_threaded_fit():
    assert run_scenario("forks") == dict.fromkeys(estimators.MODELS, 0)


@linux_only
@pytest.mark.unsanitized
def test_ctrl_c_stops_every_long_kernel_within_a_second():
    """The latency is the calling thread's CPU time, so machine load does not affect it."""
    latencies = run_scenario("interruptions")
    assert latencies
    assert {
        case: latency for case, latency in latencies.items() if latency is None or latency > 1
    } == {}


@linux_only
@pytest.mark.unsanitized
def test_failed_allocation_raises_memory_error_without_corrupting_state():
    outcomes = run_scenario("allocations", MALLOC_MMAP_THRESHOLD_="16384", MALLOC_ARENA_MAX="1")
    assert {model_name: is_same for model_name, (_, is_same) in outcomes.items()} == dict.fromkeys(
        estimators.MODELS, True
    )
    assert sum(n_failures > 0 for n_failures, _ in outcomes.values()) > len(outcomes) / 2


@linux_only
@pytest.mark.unsanitized
def test_full_disk_or_a_kill_during_save_leaves_the_old_file(tmp_path):
    paths = [
        tmp_path / model_name / name / "model"
        for model_name in estimators.MODELS
        for name in ("full", "killed")
    ]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(b"old")
    assert run_scenario("saves", tmp_path) == {
        model_name: [errno.EFBIG, -signal.SIGKILL] for model_name in estimators.MODELS
    }
    assert {path.read_bytes() for path in paths} == {b"old"}
    assert {path.name for path in tmp_path.glob("*/*/*")} == {"model"}
    ft.save(estimators.fit_model("LSI"), paths[-1])
    assert isinstance(ft.load(paths[-1]), ft.LSI)


@pytest.mark.unsanitized
@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_cpu_without_avx2_gives_the_same_outputs():
    outcomes = run_scenario(
        "outputs", emulator=["qemu-x86_64", "-cpu", "Nehalem"], FUZZYTEXT_ISA=""
    )
    assert outcomes["instruction set"] == "baseline"
    assert outcomes["language"] == "de"
    for model_name in estimators.MODELS:
        expected = estimators.compute_outputs(
            estimators.fit_model(model_name), estimators.as_input(model_name, estimators.QUERIES)
        )
        estimators.assert_close(outcomes[model_name], expected, model_name)
