"""Check that `fuzzytext.compat` gives scikit-learn's matrices, warnings and errors."""

import warnings

from sklearn.feature_extraction import text as sklearn_text

from fuzzytext import compat

CLASS_NAMES = compat.__all__
TEXTS = ["The tea, the TEA pot", "", "Café ΟΔΟΣ İzmir 猫 a_b  c\nd", "tea for two and two for tea"]


def describe_matrix(value):
    """Return a comparable form of a matrix: its type, shape and raw arrays."""
    if not hasattr(value, "indptr"):
        return value
    arrays = [(a.dtype, a.tobytes()) for a in (value.indptr, value.indices, value.data)]
    return type(value), value.shape, arrays


def capture_outcome(run_scenario, module):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = [describe_matrix(value) for value in run_scenario(module)]
        except Exception as error:
            result = type(error), str(error)
    return result, [(warning.category, str(warning.message)) for warning in caught]


def assert_matches_sklearn(class_name, options, train, test=TEXTS, *, expect_error=None):
    """Compare both implementations. `train` and `test` are documents, or factories of them."""

    def run_scenario(module):
        vectorizer = getattr(module, class_name)(**options)
        yield vectorizer.fit_transform(train() if callable(train) else train)
        yield vectorizer.transform(test() if callable(test) else test)
        if isinstance(test, list):
            yield from (vectorizer.transform([text]) for text in test[:4])
        if class_name != "HashingVectorizer":
            yield vectorizer.get_feature_names_out().tolist()
            yield list(vectorizer.vocabulary_.items())
            yield vectorizer.transform(test() if callable(test) else test)

    expected = capture_outcome(run_scenario, sklearn_text)
    assert expect_error is None or isinstance(expected[0], tuple) == expect_error, expected
    assert capture_outcome(run_scenario, compat) == expected
