"""Inputs that once crashed the interpreter, and the first cases of each fuzzing target."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from support.fuzzing import TARGETS

import fuzzytext as ft
from fuzzytext._io import model_file
from fuzzytext.features.smart import Scheme

pytestmark = pytest.mark.quick


@pytest.mark.skipif(sys.platform != "linux", reason="forks, under an address space limit")
def test_first_fuzz_cases_pass():
    fuzz_script = Path(__file__).parents[2] / "tools" / "fuzz.py"
    options = os.environ.get("ASAN_OPTIONS", "") + ":max_allocation_size_mb=256"
    environment = os.environ | {"ASAN_OPTIONS": options, "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, fuzz_script, *TARGETS, "--cases=25"], env=environment, check=True
    )


@pytest.mark.parametrize(
    ("arrow_type", "offset_buffer"),
    [
        (pa.string(), np.int32([0, 2**31 - 1, 20])),
        (pa.string(), np.int32([0, -1, 20])),
        (pa.large_string(), np.int64([0, 2**40, 20])),
        # A view is a length, a prefix, a buffer's number and an offset.
        (pa.string_view(), np.int32([-1, 0, 0, 0] * 2)),
        (pa.string_view(), np.int32([21, 0, 0, 0] * 2)),
        (pa.string_view(), np.int32([20, 0, 1, 0] * 2)),
        (pa.string_view(), np.int32([20, 0, 0, -1] * 2)),
    ],
)
def test_arrow_string_outside_its_buffer_is_rejected(arrow_type, offset_buffer):
    column = pa.Array.from_buffers(
        arrow_type, 2, [None, pa.py_buffer(offset_buffer), pa.py_buffer(b"a" * 20)]
    )
    with pytest.raises(ValueError, match="row 0 lies outside"):
        ft.Vectorizer().fit(column)


def test_diagonals_without_their_offsets_are_rejected():
    X = sparse.dia_array(np.ones((3, 3)))
    X.data = np.ones((1000, 3))
    with pytest.raises(ValueError, match="diagonals"):
        ft.top_k(X)


def test_decreasing_bsr_indptr_ending_at_zero_is_rejected():
    X = sparse.bsr_array(np.ones((3, 3)), blocksize=(1, 1))
    X.indptr[-1] = 0
    with pytest.raises(ValueError, match="indptr decreases"):
        ft.top_k(X)


@pytest.mark.parametrize("offsets", [[0, 0, 1e30], [0, 1000, 0]])
def test_invalid_offsets_in_a_model_file_are_rejected(offsets, tmp_path):
    model_file.write_model(tmp_path / "model", {"csr": [[1], [0], offsets], "shape": [2, 1]}, {})
    with pytest.raises(ValueError, match="damaged"):
        ft.load(tmp_path / "model")


def test_count_that_would_overflow_is_rejected():
    vectorizer = ft.Vectorizer().fit(["tea"])
    vectorizer.document_frequency_[:] = 2**63 - 1
    with pytest.raises(ValueError, match="count is out of range"):
        vectorizer.partial_fit(["tea"])


def test_idf_memory_is_independent_of_document_frequency():
    idf = Scheme("l", "t", "c").compute_idf(np.array([2**50, 0, 1]), 2**51, np.float64)
    assert idf == pytest.approx(np.log(2) * np.array([1, 0, 51]))
