"""Plain Python reference implementations of the kernels, in the notation of the papers.

They share no logic with the rest of the package, and are slow. They use the interpreter's Unicode
database, so they do not support characters added in later Unicode versions.
"""

from fuzzytext.reference.art import FuzzyART, FuzzyARTMAP
from fuzzytext.reference.classify import KNeighbors, ProfileClassifier, Rocchio
from fuzzytext.reference.cluster import (
    Agglomerative,
    FuzzyCMeans,
    KMeans,
    cluster_entropy,
    cluster_precision,
    partition_coefficient,
    select_farthest_first_seeds,
    select_maximin_scan_seeds,
)
from fuzzytext.reference.concepts import LSI, ConceptDecomposition, PoissonNMF
from fuzzytext.reference.features import Vectorizer, Weighting, hash_term
from fuzzytext.reference.language import LanguageIdentifier, LetterModel, detect_language
from fuzzytext.reference.linear import LinearSVM
from fuzzytext.reference.names import compute_typo_score, has_conflict
from fuzzytext.reference.nearest import LVQ, FuzzyKNeighbors
from fuzzytext.reference.profiles import ngram_profile, out_of_place
from fuzzytext.reference.rbf import RBFNetwork
from fuzzytext.reference.selection import (
    chi_square,
    chi_square_by_class,
    document_frequency,
    entropy_rank,
    information_gain,
    iterative_selection,
    profile_rank,
    related_threshold,
    term_contribution,
    term_strength,
)
from fuzzytext.reference.similarity import cosine_similarity, link_groups, similar_pairs, top_k
from fuzzytext.reference.text import extract_terms, normalize

__all__ = [
    "LSI",
    "LVQ",
    "Agglomerative",
    "ConceptDecomposition",
    "FuzzyART",
    "FuzzyARTMAP",
    "FuzzyCMeans",
    "FuzzyKNeighbors",
    "KMeans",
    "KNeighbors",
    "LanguageIdentifier",
    "LetterModel",
    "LinearSVM",
    "PoissonNMF",
    "ProfileClassifier",
    "RBFNetwork",
    "Rocchio",
    "Vectorizer",
    "Weighting",
    "chi_square",
    "chi_square_by_class",
    "cluster_entropy",
    "cluster_precision",
    "compute_typo_score",
    "cosine_similarity",
    "detect_language",
    "document_frequency",
    "entropy_rank",
    "extract_terms",
    "has_conflict",
    "hash_term",
    "information_gain",
    "iterative_selection",
    "link_groups",
    "ngram_profile",
    "normalize",
    "out_of_place",
    "partition_coefficient",
    "profile_rank",
    "related_threshold",
    "select_farthest_first_seeds",
    "select_maximin_scan_seeds",
    "similar_pairs",
    "term_contribution",
    "term_strength",
    "top_k",
]
