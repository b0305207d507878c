"""Identify, classify, cluster and match text in any script, with a confidence for each result.

The imports are lazy, so importing the package loads neither NumPy, SciPy nor scikit-learn.
"""

import sys as _sys

try:
    # Eager, because it registers the thread limit with threadpoolctl.
    from fuzzytext._runtime.context import runtime_info as runtime_info
except KeyboardInterrupt:
    # The executable imports this package before `__main__` can install its signal handlers.
    if any(argument.endswith(("fuzzytext", "fuzzytext.exe")) for argument in _sys.orig_argv[1:3]):
        raise SystemExit("Aborted!") from None
    raise
lazy import fuzzytext.compat as compat
lazy import fuzzytext.dask as dask
lazy import fuzzytext.reference as reference
lazy import fuzzytext.report as report
lazy from fuzzytext._base.results import Decisions as Decisions
lazy from fuzzytext._base.results import Matches as Matches
lazy from fuzzytext._base.results import Span as Span
lazy from fuzzytext._native._core import version as __version__
lazy from fuzzytext._native._detector import detect_language as detect_language
lazy from fuzzytext._runtime.include import get_include as get_include
lazy from fuzzytext.art.artmap import FuzzyARTMAP as FuzzyARTMAP
lazy from fuzzytext.art.fuzzy_art import FuzzyART as FuzzyART
lazy from fuzzytext.classify.fuzzy_neighbors import FuzzyKNeighbors as FuzzyKNeighbors
lazy from fuzzytext.classify.lvq import LVQ as LVQ
lazy from fuzzytext.classify.neighbors import KNeighbors as KNeighbors
lazy from fuzzytext.classify.rbf.network import RBFNetwork as RBFNetwork
lazy from fuzzytext.classify.rocchio import Rocchio as Rocchio
lazy from fuzzytext.classify.svm import LinearSVM as LinearSVM
lazy from fuzzytext.cluster.agglomerative import Agglomerative as Agglomerative
lazy from fuzzytext.cluster.fuzzy import FuzzyCMeans as FuzzyCMeans
lazy from fuzzytext.cluster.kmeans import KMeans as KMeans
lazy from fuzzytext.decomposition.concepts import ConceptDecomposition as ConceptDecomposition
lazy from fuzzytext.decomposition.lsi import LSI as LSI
lazy from fuzzytext.decomposition.poisson import PoissonNMF as PoissonNMF
lazy from fuzzytext.features.vectorizer import Vectorizer as Vectorizer
lazy from fuzzytext.features.weighting import Weighting as Weighting
lazy from fuzzytext.language.identifier import LanguageIdentifier as LanguageIdentifier
lazy from fuzzytext.linkage.estimator import RecordLinker as RecordLinker
lazy from fuzzytext.matcher.estimator import Matcher as Matcher
lazy from fuzzytext.metrics import cluster_entropy as cluster_entropy
lazy from fuzzytext.metrics import cluster_precision as cluster_precision
lazy from fuzzytext.metrics import partition_coefficient as partition_coefficient
lazy from fuzzytext.persistence.serialization import load as load
lazy from fuzzytext.persistence.serialization import save as save
lazy from fuzzytext.profiles.classifier import ProfileClassifier as ProfileClassifier
lazy from fuzzytext.profiles.ranking import ngram_profile as ngram_profile
lazy from fuzzytext.profiles.ranking import out_of_place as out_of_place
lazy from fuzzytext.selection.iterative import IterativeSelection as IterativeSelection
lazy from fuzzytext.selection.selectors import SelectTerms as SelectTerms
lazy from fuzzytext.selection.supervised import chi_square as chi_square
lazy from fuzzytext.selection.supervised import chi_square_by_class as chi_square_by_class
lazy from fuzzytext.selection.supervised import information_gain as information_gain
lazy from fuzzytext.selection.supervised import profile_rank as profile_rank
lazy from fuzzytext.selection.unsupervised import document_frequency as document_frequency
lazy from fuzzytext.selection.unsupervised import entropy_rank as entropy_rank
lazy from fuzzytext.selection.unsupervised import related_threshold as related_threshold
lazy from fuzzytext.selection.unsupervised import term_contribution as term_contribution
lazy from fuzzytext.selection.unsupervised import term_strength as term_strength
lazy from fuzzytext.similarity.cosine import cosine_similarity as cosine_similarity
lazy from fuzzytext.similarity.search import CosineIndex as CosineIndex
lazy from fuzzytext.similarity.search import similar_pairs as similar_pairs
lazy from fuzzytext.similarity.search import top_k as top_k
lazy from fuzzytext.text_classifier.estimator import TextClassifier as TextClassifier
lazy from fuzzytext.text_clusterer.estimator import TextClusterer as TextClusterer

__all__ = [
    name
    for name in dir()
    if not name.startswith("_") and name not in ("compat", "dask", "reference", "report")
]
