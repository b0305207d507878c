"""Handling of the `vectorizer` parameter of `TextClassifier` and `TextClusterer`."""

from fuzzytext.features.vectorizer import Vectorizer


def check_vectorizer(vectorizer: object) -> None:
    if vectorizer is not None and not isinstance(vectorizer, Vectorizer):
        raise ValueError(f"vectorizer must be a fuzzytext.Vectorizer; got {vectorizer!r}")


def get_input_options(vectorizer: Vectorizer | None, missing: str) -> tuple[str, str]:
    """Return the `missing` policy and the `encoding` to read texts with."""
    if vectorizer is None:
        return missing, "utf-8"
    return "empty" if vectorizer.missing == "empty" else missing, vectorizer.encoding
