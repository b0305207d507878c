"""Print the time of each public class and function on a tiny input, a larger one, and one row.

Both sides use default settings. The peer is scikit-learn's nearest equivalent, and its time divided
by fuzzytext's is in parentheses. Its results may differ; `benchmarks.ratios` compares equal work.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from sklearn import cluster, decomposition, feature_selection, metrics, neighbors, svm
from sklearn.base import clone
from sklearn.feature_extraction import text

import fuzzytext as ft

from .datasets import corpora
from .support import baselines
from .support.markdown import format_ratio, format_seconds, print_header, print_row
from .support.options import add_filter_argument, create_parser, matches_filters
from .support.timing import measure_best_time

TEXT_COUNTS = 100, 3000
SINGLE_CALL_COUNT, K = 20, 10
#: Fitting a transformer on these inputs does little work, so `fit_transform` is timed.
RAW_INPUTS = "texts", "counts"


class Inputs(NamedTuple):
    texts: list
    names: list
    labels: list
    counts: object
    rows: object
    factors: object

    @classmethod
    def from_corpus(cls, text_count):
        texts, labels = corpora.load_topics("20newsgroups")
        indices = np.random.default_rng(0).permutation(len(texts))[:text_count]
        texts = [texts[i] for i in indices]
        counts = ft.Vectorizer(weighting="nnn", min_df=2).fit_transform(texts)
        rows = ft.Weighting().fit_transform(counts)
        factors = ft.LSI(50).fit_transform(rows)
        return cls(
            texts,
            corpora.load_names()[:text_count],
            [labels[i] for i in indices],
            counts,
            rows,
            factors,
        )


def split_single_rows(X):
    return [X[i : i + 1] for i in range(SINGLE_CALL_COUNT)]


def make_batch_call(function):
    return lambda items: list(map(function, items))


# A comparison is a list of one function for fuzzytext and, optionally, one for the peer. Each takes
# `Inputs`, and returns a call on the whole input and a call on single rows (or None).


def compare_estimators(model, peer=None, input_name="rows", method_name="predict"):
    """Compare `fit` on the whole input, and `method_name` on single rows."""

    def prepare_calls(estimator, data):
        X = getattr(data, input_name)
        is_raw_transformer = method_name == "transform" and input_name in RAW_INPUTS
        fit = estimator.fit_transform if is_raw_transformer else estimator.fit
        if method_name is None:
            return partial(fit, X, data.labels), None
        method = getattr(clone(estimator).fit(X, data.labels), method_name)
        return partial(fit, X, data.labels), partial(make_batch_call(method), split_single_rows(X))

    return [partial(prepare_calls, side) for side in (model, peer) if side is not None]


def compare_functions(function, peer=None, input_names=("rows",)):
    def prepare_calls(call, data):
        return partial(call, *(getattr(data, name) for name in input_names)), None

    return [partial(prepare_calls, side) for side in (function, peer) if side is not None]


def compare_searches(input_name):
    def prepare_cosine_index(data):
        X = getattr(data, input_name)
        search_rows = partial(make_batch_call(ft.CosineIndex(X).top_k), split_single_rows(X))
        return lambda: ft.CosineIndex(X).top_k(X), search_rows

    def prepare_nearest_neighbors(data):
        X = getattr(data, input_name)
        index = neighbors.NearestNeighbors(n_neighbors=K, metric="cosine").fit(X)
        search_rows = partial(make_batch_call(index.kneighbors), split_single_rows(X))
        return lambda: index.fit(X).kneighbors(X), search_rows

    return [prepare_cosine_index, prepare_nearest_neighbors]


def prepare_matcher(data):
    query_method = ft.Matcher().fit(data.names).best
    single_rows = [[name[1:]] for name in data.names[:SINGLE_CALL_COUNT]]
    return lambda: ft.Matcher().fit(data.names).duplicates(), partial(
        make_batch_call(query_method), single_rows
    )


def prepare_profile_distances(data):
    profiles = list(map(ft.ngram_profile, data.texts))
    return partial(make_batch_call(partial(ft.out_of_place, profiles[0])), profiles), None


def prepare_round_trip(model, save, load, data):
    def save_and_load():
        with tempfile.TemporaryDirectory() as directory:
            save(fitted_model, Path(directory, "model"))
            load(Path(directory, "model"))

    fitted_model = clone(model).fit(data.texts, data.labels)
    return save_and_load, None


def find_pairs_by_product(X):
    return metrics.pairwise.cosine_similarity(X, dense_output=False) >= 0.8


LABELLED_INPUTS = "rows", "labels"
SVM = baselines.make_svm_pipeline([""])
COSINE_NEIGHBORS = neighbors.KNeighborsClassifier(metric="cosine")
LINKAGE = cluster.AgglomerativeClustering(K, linkage="complete", metric="cosine")
COMPARISONS = {
    "`detect_language`": compare_functions(
        make_batch_call(ft.detect_language), input_names=["texts"]
    ),
    "`LanguageIdentifier`": compare_estimators(
        ft.LanguageIdentifier(), input_name="texts", method_name="decide"
    ),
    "`TextClassifier`": compare_estimators(ft.TextClassifier(), SVM, "texts"),
    "`TextClusterer`": compare_estimators(ft.TextClusterer(K), input_name="texts"),
    "`Matcher`": [prepare_matcher],
    "`save`, `load`": [
        partial(prepare_round_trip, ft.TextClassifier(), ft.save, ft.load),
        partial(prepare_round_trip, SVM, joblib.dump, joblib.load),
    ],
    "`Vectorizer`": compare_estimators(
        ft.Vectorizer(), text.TfidfVectorizer(), "texts", "transform"
    ),
    **{
        f"`compat.{name}`": compare_estimators(
            getattr(ft.compat, name)(), getattr(text, name)(), "texts", "transform"
        )
        for name in ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")
    },
    "`Weighting`": compare_estimators(
        ft.Weighting(), text.TfidfTransformer(), "counts", "transform"
    ),
    "`ngram_profile`": compare_functions(make_batch_call(ft.ngram_profile), input_names=["texts"]),
    "`out_of_place`": [prepare_profile_distances],
    "`ProfileClassifier`": compare_estimators(ft.ProfileClassifier(), input_name="texts"),
    "`cosine_similarity`": compare_functions(
        ft.cosine_similarity, metrics.pairwise.cosine_similarity
    ),
    "`cosine_similarity`, dense": compare_functions(
        ft.cosine_similarity, metrics.pairwise.cosine_similarity, ["factors"]
    ),
    "`top_k`, `CosineIndex`": compare_searches("rows"),
    "`top_k`, `CosineIndex`, dense": compare_searches("factors"),
    "`similar_pairs`": compare_functions(ft.similar_pairs, find_pairs_by_product),
    "`similar_pairs`, dense": compare_functions(
        ft.similar_pairs, find_pairs_by_product, ["factors"]
    ),
    "`document_frequency`": compare_functions(ft.document_frequency),
    "`term_contribution`": compare_functions(ft.term_contribution),
    "`term_strength`": compare_functions(ft.term_strength),
    "`related_threshold`": compare_functions(ft.related_threshold),
    "`entropy_rank`": compare_functions(ft.entropy_rank),
    "`information_gain`": compare_functions(ft.information_gain, input_names=LABELLED_INPUTS),
    "`chi_square`": compare_functions(ft.chi_square, feature_selection.chi2, LABELLED_INPUTS),
    "`chi_square_by_class`": compare_functions(ft.chi_square_by_class, input_names=LABELLED_INPUTS),
    "`profile_rank`": compare_functions(ft.profile_rank, input_names=LABELLED_INPUTS),
    "`SelectTerms`": compare_estimators(
        ft.SelectTerms("chi_square"),
        feature_selection.SelectPercentile(feature_selection.chi2),
        method_name="transform",
    ),
    "`IterativeSelection`": compare_estimators(ft.IterativeSelection(K), method_name="transform"),
    "`Rocchio`": compare_estimators(ft.Rocchio(), neighbors.NearestCentroid()),
    "`KNeighbors`": compare_estimators(ft.KNeighbors(5), COSINE_NEIGHBORS),
    "`FuzzyKNeighbors`": compare_estimators(ft.FuzzyKNeighbors(5), COSINE_NEIGHBORS),
    "`LVQ`": compare_estimators(ft.LVQ()),
    "`LinearSVM`": compare_estimators(ft.LinearSVM(), svm.LinearSVC()),
    "`FuzzyARTMAP`": compare_estimators(ft.FuzzyARTMAP()),
    "`RBFNetwork`": compare_estimators(ft.RBFNetwork()),
    "`KMeans`, one start": compare_estimators(ft.KMeans(K, n_init=1), cluster.KMeans(K)),
    "`KMeans`, one start, dense": compare_estimators(
        ft.KMeans(K, n_init=1), cluster.KMeans(K), "factors"
    ),
    "`FuzzyCMeans`": compare_estimators(ft.FuzzyCMeans(K), method_name="transform"),
    "`FuzzyART`": compare_estimators(ft.FuzzyART()),
    "`Agglomerative`, dense": compare_estimators(ft.Agglomerative(K), LINKAGE, "factors", None),
    "`LSI`": compare_estimators(
        ft.LSI(50), decomposition.TruncatedSVD(50, algorithm="arpack"), method_name="transform"
    ),
    "`ConceptDecomposition`": compare_estimators(
        ft.ConceptDecomposition(K), method_name="transform"
    ),
    "`PoissonNMF`": compare_estimators(
        ft.PoissonNMF(K, max_iter=20),
        decomposition.NMF(K, beta_loss="kullback-leibler", solver="mu", max_iter=20),
        "counts",
        "transform",
    ),
    "`cluster_entropy`": compare_functions(
        ft.cluster_entropy, metrics.homogeneity_score, ["labels", "labels"]
    ),
    "`cluster_precision`": compare_functions(
        ft.cluster_precision, metrics.homogeneity_score, ["labels", "labels"]
    ),
    "`partition_coefficient`": compare_functions(ft.partition_coefficient, input_names=["factors"]),
}


def measure_cell(calls, call_count=1):
    """Return fuzzytext's time for each of `call_count` calls, and the peer's ratio to it."""
    if calls[0] is None:
        return ""
    seconds, *peer_seconds = (measure_best_time(call) / call_count for call in calls)
    ratios = (f" ({format_ratio(peer / seconds)})" for peer in peer_seconds)
    return format_seconds(seconds) + "".join(ratios)


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser)
    filters = parser.parse_args().filters
    warnings.simplefilter("ignore")
    inputs = list(map(Inputs.from_corpus, TEXT_COUNTS))
    print_header("Name", *(f"{count:,} texts" for count in TEXT_COUNTS), "Single text")
    for name, comparison in COMPARISONS.items():
        if not matches_filters(name, filters):
            continue
        cells = []
        for data in inputs:
            batch_calls, single_calls = zip(*(prepare(data) for prepare in comparison), strict=True)
            cells.append(measure_cell(batch_calls))
        print_row(name, *cells, measure_cell(single_calls, SINGLE_CALL_COUNT))


if __name__ == "__main__":
    main()
