"""Print each kernel's single-threaded throughput as a fraction of a hardware ceiling.

A ceiling is the rate of a library routine that performs only the kernel's essential operation.
"""

from functools import partial

import numpy as np

import fuzzytext as ft

from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.timing import measure_best_time

PROBE_COUNT = 1 << 22
RNG = np.random.default_rng(0)


def measure_rate(operation_count, call):
    return operation_count / measure_best_time(call)


def measure_sgemm_rate():
    square = RNG.random((1024, 1024), np.float32)
    return "BLAS `sgemm`", measure_rate(1024**3, partial(np.matmul, square, square))


def measure_random_read_rate(byte_count):
    table = np.ones(byte_count // 8, np.int64)
    indices, out = RNG.integers(len(table), size=PROBE_COUNT), np.empty(PROBE_COUNT, np.int64)
    probe = partial(table.take, indices, out=out, mode="wrap")
    return f"random reads in {byte_count / 1e6:.0f} MB", measure_rate(PROBE_COUNT, probe)


def measure_sequential_read_rate(byte_count):
    source = np.ones(byte_count // 4, np.float32)
    return f"reading {byte_count / 1e6:g} MB in order", measure_rate(byte_count, source.max)


def count_multiply_adds(queries, choices):
    return int(ft.document_frequency(queries) @ ft.document_frequency(choices))


def measure_kernels():
    """Yield (kernel, unit operation, operations per second, (ceiling's name, ceiling's rate))."""
    texts, sgemm_ceiling = corpora.load_topics("20newsgroups")[0], measure_sgemm_rate()
    count_vectorizer = ft.Vectorizer(weighting="nnn").fit(texts)
    word_count, X = (
        int(count_vectorizer.transform(texts).sum()),
        ft.Vectorizer().fit_transform(texts),
    )
    yield (
        "Scanner: counting known words",
        "word",
        measure_rate(word_count, partial(count_vectorizer.transform, texts)),
        measure_random_read_rate(32 * X.shape[1]),
    )
    sentences = corpora.load_language_texts()[0]
    yield (
        "Language scoring: sentences",
        "word",
        measure_rate(
            sum(len(sentence.split()) for sentence in sentences),
            partial(ft.LanguageIdentifier().predict, sentences),
        ),
        measure_random_read_rate(24_000_000),
    )
    names = ft.Vectorizer("name", ngram_range=(3, 3)).fit_transform(corpora.load_names())
    for title, rows in {"documents": X, "names": names}.items():
        search = partial(ft.CosineIndex(rows).top_k, rows[:4000])
        operation_count = count_multiply_adds(rows[:4000], rows)
        yield (
            f"Sparse by sparse: top-10, {title}",
            "multiply-add",
            measure_rate(operation_count, search),
            sgemm_ceiling,
        )
    lsi = ft.LSI(96).fit(X)
    yield (
        "Sparse by panel: `LSI.transform`",
        "panel byte",
        measure_rate(4 * X.nnz * 96, partial(lsi.transform, X)),
        measure_sequential_read_rate(4_000_000),
    )
    factors = lsi.transform(X)
    kmeans = ft.KMeans(256, n_init=1, max_iter=3).fit(factors)
    for title, call, target_count in (
        ("Dense by panel: `KMeans.predict`", partial(kmeans.predict, factors), 256),
        ("Dense search: top-10", partial(ft.top_k, factors, factors[:4000]), 4000),
    ):
        yield title, "multiply-add", measure_rate(factors.size * target_count, call), sgemm_ceiling
    yield (
        "Sums by column: `term_contribution`",
        "byte",
        measure_rate(8 * X.nnz, partial(ft.term_contribution, X)),
        measure_sequential_read_rate(250_000_000),
    )


def main():
    print_header(
        "Kernel", "Operation", "Millions per second", "Ceiling", "Ceiling's rate", "Fraction"
    )
    for title, operation, kernel_rate, (ceiling, ceiling_rate) in measure_kernels():
        print_row(
            title,
            operation,
            f"{kernel_rate / 1e6:,.0f}",
            ceiling,
            f"{ceiling_rate / 1e6:,.0f}",
            f"{kernel_rate / ceiling_rate:.0%}",
        )


if __name__ == "__main__":
    main()
