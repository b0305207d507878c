"""Vocabularies, subclassing, pickling and scikit-learn's own test suite."""

import copy
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.feature_extraction import text as sklearn_text
from support.samples import run_python
from support.sklearn_parity import CLASS_NAMES, TEXTS, assert_matches_sklearn, describe_matrix

import fuzzytext
from fuzzytext import compat


@pytest.mark.parametrize(
    "vocabulary",
    [
        ["two", "tea", "Pot", ""],
        {"tea": 1, "café": 0},
        {"tea", "猫"},
        np.array(["tea"]),
        ["a", "a"],
        [],
    ],
)
@pytest.mark.parametrize("class_name", ["CountVectorizer", "TfidfVectorizer"])
def test_fixed_vocabulary_matches_sklearn(class_name, vocabulary):
    assert_matches_sklearn(class_name, {"vocabulary": vocabulary}, TEXTS, ["tea"])


@pytest.mark.parametrize("queries", [["pot tea"], TEXTS * 9])
def test_transform_uses_a_modified_vocabulary(queries):
    def run_scenario(module):
        vectorizer = module.CountVectorizer().fit(TEXTS)
        yield vectorizer.transform(queries)
        vectorizer.vocabulary_["pot"] = vectorizer.vocabulary_["tea"]
        vectorizer.vocabulary_[5] = 0
        yield vectorizer.transform(queries)
        del vectorizer.vocabulary_
        yield hasattr(vectorizer, "vocabulary_")

    assert list(map(describe_matrix, run_scenario(compat))) == list(
        map(describe_matrix, run_scenario(sklearn_text))
    )


def test_column_outside_the_vocabulary_raises():
    vectorizer = compat.CountVectorizer().fit(TEXTS)
    vectorizer.vocabulary_["tea"] = -1
    with pytest.raises(ValueError, match="outside the vocabulary"):
        vectorizer.transform(TEXTS)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize(
    "methods",
    [
        {"build_tokenizer": lambda self: list},
        {"decode": lambda self, doc: doc[::-1]},
        {"get_stop_words": lambda self: {"tea"}},
        {"_limit_features": lambda self, X, vocabulary, *limits: X * len(vocabulary.keys())},
    ],
    ids=lambda methods: next(iter(methods)),
)
def test_overridden_methods_are_called(class_name, methods):
    actual, expected = (
        type("Subclass", (getattr(module, class_name),), methods)()
        for module in (compat, sklearn_text)
    )
    assert describe_matrix(actual.fit_transform(TEXTS)) == describe_matrix(
        expected.fit_transform(TEXTS)
    )


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="one sparse class only")
@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_sparse_interface_selects_sparse_arrays(class_name):
    with sklearn.config_context(sparse_interface="sparray"):
        assert_matches_sklearn(class_name, {}, TEXTS, expect_error=False)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_pickle_copy_and_clone_work_but_save_raises(class_name, tmp_path):
    fitted = getattr(compat, class_name)(ngram_range=(1, 2)).fit(TEXTS)
    expected = describe_matrix(fitted.transform(TEXTS))
    for duplicate in (
        pickle.loads(pickle.dumps(fitted)),
        copy.deepcopy(fitted),
        clone(fitted).fit(TEXTS),
    ):
        assert describe_matrix(duplicate.transform(TEXTS)) == expected
    assert fitted.get_params() == getattr(sklearn_text, class_name)(ngram_range=(1, 2)).get_params()
    for model in (fitted, clone(fitted)):
        with pytest.raises(
            TypeError, match=f"cannot save compat.{class_name}.*use pickle.*Vectorizer"
        ):
            fuzzytext.save(model, tmp_path / "model")


def test_the_module_loads_on_first_use():
    code = "import fuzzytext; print(fuzzytext.compat.TfidfVectorizer().fit(['tea']).vocabulary_)"
    assert run_python(code) == "{'tea': 0}"


def test_sklearn_test_suite_passes(tmp_path):
    suite = Path(sklearn_text.__file__).parent / "tests" / "test_text.py"
    (tmp_path / "pytest.ini").touch()
    code = f"""
        import importlib
        from unittest.mock import patch

        import pytest
        from sklearn.feature_extraction.tests import test_text
        from fuzzytext import compat

        class ResultCounter:
            passed = 0

            def pytest_collection_modifyitems(self, items):
                self.total = len(items)
                assert all(item.module is test_text for item in items)

            def pytest_runtest_logreport(self, report):
                self.passed += report.when == "call" and report.passed

        # Reload, so that the tests' parameter lists also use the compat classes.
        replacements = {{name: getattr(compat, name) for name in compat.__all__}}
        patch.multiple("sklearn.feature_extraction.text", **replacements).start()
        importlib.reload(test_text)
        assert test_text.TfidfVectorizer is compat.TfidfVectorizer
        counter = ResultCounter()
        arguments = ["-q", "-c", "pytest.ini", "-p", "no:cacheprovider", {str(suite)!r}]
        pytest.main(arguments, [counter])
        print(counter.passed, counter.total)
    """
    output = run_python(code, cwd=tmp_path)
    passed, total = map(int, output.splitlines()[-1].split())
    assert total > 100
    assert passed == total, output


def test_signal_interrupts_one_long_text():
    code = """
        import signal
        from fuzzytext import compat

        vectorizer = compat.HashingVectorizer(analyzer="char_wb", ngram_range=(1, 32))
        vectorizer.transform(["tea"])
        texts = ["éa" * 30_000_000]
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            vectorizer.transform(texts)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code) == "interrupted"


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_classes_can_be_assigned_into_the_sklearn_module(class_name, monkeypatch):
    class UpperCaseVectorizer(getattr(compat, class_name)):
        def build_preprocessor(self):
            return str.upper

    texts = ["green tea", "green green oak", "oak table"]
    vectorizers = [getattr(compat, class_name)().fit(texts), UpperCaseVectorizer().fit(texts)]

    def transform_texts():
        batches = product(vectorizers, [texts, texts[1:2]])
        return [describe_matrix(vectorizer.transform(batch)) for vectorizer, batch in batches]

    expected = transform_texts()
    for name in CLASS_NAMES:
        monkeypatch.setattr(sklearn_text, name, getattr(compat, name))
    assert transform_texts() == expected
