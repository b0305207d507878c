"""scikit-learn's text vectorizers, with the same results, counted by fuzzytext's scanner.

The classes inherit from scikit-learn's, which still validate parameters, emit warnings, and apply
weights and norms. Settings that the scanner does not support fall back to scikit-learn's counting.

Bind scikit-learn's classes at import, never through its module: users assign these classes into
that module to speed up other libraries.
"""

from fuzzytext.compat.counting import CountVectorizer, TfidfVectorizer
from fuzzytext.compat.hashing import HashingVectorizer

__all__ = ["CountVectorizer", "HashingVectorizer", "TfidfVectorizer"]
