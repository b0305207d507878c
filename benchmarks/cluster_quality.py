"""Print the agreement of clusters with the classes of the topic corpora, with three peers'."""

from functools import partial

from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import fuzzytext

from .datasets import corpora
from .support import baselines
from .support.markdown import print_header, print_row
from .support.options import add_filter_argument, add_size_argument, create_parser, matches_filters
from .support.peers import UnavailableError, call_peer
from .support.timing import run_single_threaded


def cluster_with_sklearn(texts, k):
    X = baselines.make_tfidf_vectorizer(**baselines.CLUSTERING_OPTIONS).fit_transform(texts)
    return KMeans(k, n_init=1, random_state=0).fit_predict(X)


def cluster_with_sklearn_lsi(texts, k):
    X = baselines.make_tfidf_vectorizer(**baselines.CLUSTERING_OPTIONS).fit_transform(texts)
    factors = normalize(TruncatedSVD(100, random_state=0).fit_transform(X))
    return KMeans(k, n_init=10, random_state=0).fit_predict(factors)


def cluster_tfidf_rows(estimator_class, texts, k):
    vectorizer = fuzzytext.Vectorizer(weighting="lsc", min_df=3, max_df=0.5)
    return estimator_class(k).fit_predict(vectorizer.fit_transform(texts))


METHODS = {
    "scikit-learn: k-means": cluster_with_sklearn,
    "scikit-learn: k-means on 100 factors": cluster_with_sklearn_lsi,
    "sib-clustering": baselines.cluster_with_sib,
    "`KMeans(k)`": partial(cluster_tfidf_rows, fuzzytext.KMeans),
    "`FuzzyCMeans(k)`": partial(cluster_tfidf_rows, fuzzytext.FuzzyCMeans),
    "`TextClusterer(k)`": lambda texts, k: fuzzytext.TextClusterer(k).fit_predict(texts),
    "`TextClusterer()`": lambda texts, k: fuzzytext.TextClusterer().fit_predict(texts),
}


def evaluate_method(method, corpus, size):
    """Return a table cell with the NMI, the cluster count and the time of `method`."""
    texts, classes = (corpora.take_fraction(items, size) for items in corpora.load_topics(corpus))
    try:
        labels, seconds = call_peer(run_single_threaded, method, texts, len(set(classes)))
    except UnavailableError as error:
        return str(error)
    score = normalized_mutual_info_score(classes, labels)
    return f"{score:.3f} ({len(set(labels))}, {seconds:.1f} s)"


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser)
    add_size_argument(parser)
    arguments = parser.parse_args()
    print_header("NMI (clusters, time from raw text)", *corpora.TOPIC_CORPORA)
    for name, method in METHODS.items():
        if matches_filters(name, arguments.filters):
            cells = (evaluate_method(method, c, arguments.size) for c in corpora.TOPIC_CORPORA)
            print_row(name, *cells)


if __name__ == "__main__":
    main()
