"""The names of `TextClassifier`'s methods, which the CLI needs without importing the class."""

METHODS = (
    "auto",
    "linear",
    "rocchio",
    "neighbors",
    "fuzzy-neighbors",
    "lvq",
    "artmap",
    "rbf",
    "profiles",
)
