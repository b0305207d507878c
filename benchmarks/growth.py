"""Print each job's time and peak memory at two sizes, a factor of ten apart, on every core."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import fuzzytext as ft

from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.options import add_filter_argument, add_size_argument, create_parser, matches_filters
from .support.timing import run_timed

EXCERPT_LENGTH = 125


def generate_documents(count):
    """Return texts of about 40 words and their labels. Each joins excerpts of two related posts."""
    posts, labels = corpora.load_topics("20newsgroups")
    order = np.argsort(labels, kind="stable")
    rng = np.random.default_rng(0)
    first_ranks = rng.integers(len(order), size=count)
    second_ranks = (first_ranks + rng.integers(20, size=count)) % len(order)

    def generate_excerpts(ranks):
        for index, position in zip(order[ranks].tolist(), rng.random(count).tolist(), strict=True):
            start = int(position * max(len(posts[index]) - EXCERPT_LENGTH, 0))
            yield posts[index][start : start + EXCERPT_LENGTH]

    pairs = zip(generate_excerpts(first_ranks), generate_excerpts(second_ranks), strict=True)
    return list(map(" ".join, pairs)), np.array(labels)[order[first_ranks]]


def bind_texts(call):
    return lambda texts, labels: partial(call, texts, labels)


def bind_rows(call, weighting="ltc"):
    return lambda texts, labels: partial(
        call, ft.Vectorizer(weighting=weighting, min_df=2).fit_transform(texts), labels
    )


def prepare_decide(texts, labels):
    return partial(ft.TextClassifier().fit(texts[:10_000], labels[:10_000]).decide, texts)


#: Each job's larger text count, and a function from texts and labels to the call to measure.
JOBS = {
    "`LanguageIdentifier.predict`": (
        10**6,
        bind_texts(lambda X, y: ft.LanguageIdentifier().predict(X)),
    ),
    "`Vectorizer.fit_transform`": (
        10**6,
        bind_texts(lambda X, y: ft.Vectorizer().fit_transform(X)),
    ),
    "`TextClassifier.fit`": (10**6, bind_texts(lambda X, y: ft.TextClassifier().fit(X, y))),
    "`TextClassifier.decide`": (10**6, prepare_decide),
    "`TextClusterer(20)`": (10**6, bind_texts(lambda X, y: ft.TextClusterer(20).fit(X))),
    "`chi_square`": (10**6, bind_rows(lambda X, y: ft.chi_square(X, y))),
    "`KMeans(20, n_init=2)`": (10**6, bind_rows(lambda X, y: ft.KMeans(20, n_init=2).fit(X))),
    "`LSI(100)`": (10**6, bind_rows(lambda X, y: ft.LSI(100).fit(X))),
    "`PoissonNMF(20, max_iter=20)`": (
        10**6,
        bind_rows(lambda X, y: ft.PoissonNMF(20, max_iter=20).fit(X), "nnn"),
    ),
    "`FuzzyCMeans(20)`": (10**5, bind_rows(lambda X, y: ft.FuzzyCMeans(20).fit(X))),
    "`RBFNetwork`": (10**5, bind_rows(lambda X, y: ft.RBFNetwork().fit(X, y))),
    "`LVQ`": (10**5, bind_rows(lambda X, y: ft.LVQ().fit(X, y))),
    "`FuzzyARTMAP`": (5 * 10**4, bind_rows(lambda X, y: ft.FuzzyARTMAP().fit(X, y))),
    "`top_k`": (10**5, bind_rows(lambda X, y: ft.top_k(X))),
    "`Agglomerative`": (2 * 10**4, bind_rows(lambda X, y: ft.Agglomerative(20).fit(X))),
}


def measure_job(name, text_count, warms_up):
    """Return the seconds of one call, and the peak megabytes of the process with its inputs."""
    _, prepare_call = JOBS[name]
    call = prepare_call(*generate_documents(text_count))
    if warms_up:
        call()
    _, seconds = run_timed(call)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def print_job(name, text_count):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        # Without a warm-up, imports would dominate the smaller size.
        small_seconds, _ = pool.submit(measure_job, name, text_count // 10, warms_up=True).result()
        seconds, megabytes = pool.submit(measure_job, name, text_count, warms_up=False).result()
    print_row(
        name,
        f"{text_count:,}",
        f"{small_seconds:.3g} s",
        f"{seconds:.3g} s",
        f"{seconds / small_seconds:.1f}×",
        f"{megabytes:,.0f} MB",
    )


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser)
    add_size_argument(parser)
    options = parser.parse_args()
    print_header("Job", "Texts", "Time on 10%", "Time on all", "Growth", "Peak memory")
    for name, (text_count, _) in JOBS.items():
        if matches_filters(name, options.filters):
            print_job(name, round(text_count * options.size))


if __name__ == "__main__":
    main()
