"""Run the kernels on a matrix of more than 2**31 stored entries, and check every result.

The matrix is one block of rows, memory-mapped repeatedly, followed by a different block that lies
beyond entry 2**31. Its 26 GB therefore take almost no memory, but the calls need up to 20 GB.
Linux only.
"""

import ctypes
import mmap
import tempfile

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fuzzytext as ft

from .support.markdown import print_header, print_row
from .support.timing import run_timed

BLOCK_ROW_COUNT, ROW_ENTRY_COUNT, COLUMN_COUNT, CLASS_COUNT = 4096, 512, 2**16, 4
REPEAT_COUNT = 2**31 // (BLOCK_ROW_COUNT * ROW_ENTRY_COUNT)
MAP_FIXED = 0x10


def generate_block(seed):
    rng, step = np.random.default_rng(seed), COLUMN_COUNT // ROW_ENTRY_COUNT
    columns = rng.integers(step, size=(BLOCK_ROW_COUNT, ROW_ENTRY_COUNT))
    columns += step * np.arange(ROW_ENTRY_COUNT)
    values = 1 + rng.random(columns.size, np.float32)
    return sparse.csr_array(
        (values, columns.ravel(), ROW_ENTRY_COUNT * np.arange(BLOCK_ROW_COUNT + 1)),
        shape=(BLOCK_ROW_COUNT, COLUMN_COUNT),
    )


def map_repeated_block(repeated_block, last_block):
    """Return an array of `REPEAT_COUNT` mappings of `repeated_block`, then `last_block`."""
    array = np.frombuffer(
        mmap.mmap(-1, repeated_block.nbytes * (REPEAT_COUNT + 1)), repeated_block.dtype
    )
    with tempfile.TemporaryFile() as file:
        repeated_block.tofile(file)
        file.flush()
        for i in range(REPEAT_COUNT):
            ctypes.CDLL(None).mmap(
                ctypes.c_void_p(array.ctypes.data + i * repeated_block.nbytes),
                ctypes.c_size_t(repeated_block.nbytes),
                mmap.PROT_READ,
                mmap.MAP_SHARED | MAP_FIXED,
                file.fileno(),
                ctypes.c_long(0),
            )
    array[-len(last_block) :] = last_block
    return array


def compute_expected_scores(repeated_block, last_block, block_labels):
    """Return the whole matrix's document frequencies and chi-square scores, from its blocks."""
    counts = [
        sum(
            repeat_count * np.bincount(block[block_labels == label].indices, minlength=COLUMN_COUNT)
            for repeat_count, block in ((REPEAT_COUNT, repeated_block), (1, last_block))
        )
        for label in range(CLASS_COUNT)
    ]
    frequencies, row_count = sum(counts), BLOCK_ROW_COUNT * (REPEAT_COUNT + 1)
    expected = frequencies / CLASS_COUNT
    chi_square = (
        np.mean(np.square(counts - expected), axis=0) * row_count / (row_count - frequencies)
    )
    chi_square *= CLASS_COUNT / (CLASS_COUNT - 1) / expected
    return frequencies, chi_square


def build_checks(X, repeated_block, last_block):
    """Return, by name, a call on `X` and a function that checks its result against the blocks."""
    row_count = X.shape[0]
    labels = np.arange(row_count) % CLASS_COUNT
    block_labels = labels[:BLOCK_ROW_COUNT]
    frequencies, chi_square = compute_expected_scores(repeated_block, last_block, block_labels)

    def compare_last_block(call):
        return lambda: call(X), lambda actual: assert_allclose(
            actual[-BLOCK_ROW_COUNT:], call(last_block), 1e-5
        )

    def assert_matches_last_rows(matches):
        assert_array_equal(matches.choice, row_count - 3 + np.arange(3))

    return {
        "`document_frequency`": (
            lambda: ft.document_frequency(X),
            lambda actual: assert_array_equal(actual, frequencies),
        ),
        "`chi_square`": (
            lambda: ft.chi_square(X, labels),
            lambda actual: assert_allclose(actual, chi_square, 1e-6),
        ),
        "`cosine_similarity`, as queries": compare_last_block(
            lambda A: ft.cosine_similarity(A, last_block[:8])
        ),
        "`top_k`, as queries": compare_last_block(
            lambda A: ft.top_k(A, last_block[:8], k=1, threshold=-1).score
        ),
        "`top_k`, as choices": (
            lambda: ft.top_k(last_block[-3:], X, k=1),
            assert_matches_last_rows,
        ),
        "`Rocchio.predict`": compare_last_block(
            ft.Rocchio().fit(repeated_block, block_labels).predict
        ),
        "`LinearSVM.predict`": compare_last_block(
            ft.LinearSVM().fit(repeated_block, block_labels).predict
        ),
        "`KMeans.predict`": compare_last_block(
            ft.KMeans(CLASS_COUNT, n_init=1).fit(repeated_block).predict
        ),
        "`LSI.transform`": compare_last_block(ft.LSI(8).fit(repeated_block).transform),
    }


def main():
    repeated_block, last_block = generate_block(0), generate_block(1)
    row_count = BLOCK_ROW_COUNT * (REPEAT_COUNT + 1)
    columns = map_repeated_block(repeated_block.indices.astype(np.int64), last_block.indices)
    csr_arrays = (
        map_repeated_block(repeated_block.data, last_block.data),
        columns,
        ROW_ENTRY_COUNT * np.arange(row_count + 1),
    )
    X = sparse.csr_array(csr_arrays, shape=(row_count, COLUMN_COUNT))
    print_header(f"On {X.nnz:,} entries", "Time")
    for name, (call, check) in build_checks(X, repeated_block, last_block).items():
        actual, seconds = run_timed(call)
        check(actual)
        print_row(name, f"{seconds:.1f} s")


if __name__ == "__main__":
    main()
