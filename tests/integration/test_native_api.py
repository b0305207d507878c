import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fuzzytext

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXTS = [
    "Das Paket ist heute angekommen, das Paket",
    "MON COLIS EST EN RETARD, déjà",
    "這個問題我們明天開會討論",
    "no problem",
    "ab\0cd",
    "12345",
    "",
    " ".join(f"word{number % 300}" for number in range(1000)),
]


def run_command(*command, **options):
    # The tests may run from an environment that is not activated.
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    result = subprocess.run(
        list(map(str, command)),
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def sorter_class(tmp_path_factory):
    directory = shutil.copytree(EXAMPLES / "cython", tmp_path_factory.mktemp("example") / "cython")
    run_command(sys.executable, "setup.py", "build_ext", "--inplace", cwd=directory)
    library = directory / f"sorter{sysconfig.get_config_var('EXT_SUFFIX')}"
    specification = importlib.util.spec_from_file_location("sorter", library)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.Sorter


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("options", [{}, {"languages": ["de", "en"]}, {"min_confidence": 0.99}])
def test_identifier_matches_decide(sorter_class, options):
    identifier = fuzzytext.LanguageIdentifier(**options)
    expected = list(zip(*identifier.decide(TEXTS)[:2], strict=True))
    embedded = sorter_class(identifier)
    identifier.languages = ["fi"]
    assert [embedded.identify_language(text.encode()) for text in TEXTS] == expected


def test_malformed_bytes_are_skipped(sorter_class):
    assert sorter_class().identify_language(b"Das Paket ist \xff heute angekommen \xe4")[0] == "de"
    assert sorter_class().vectorize_text(b"tea \xff pot \xe4") == sorter_class().vectorize_text(
        b"tea pot"
    )


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "lnc"},
        {"weighting": "nnn", "ngram_range": (1, 2), "lowercase": False, "min_word_length": 3},
        {"weighting": "anc", "analyzer": "char_wb", "ngram_range": (2, 4), "strip_accents": True},
    ],
)
def test_hasher_matches_vectorizer(sorter_class, options):
    expected = fuzzytext.Vectorizer(n_features=5000, **options).transform(TEXTS)
    embedded = sorter_class(n_features=5000, **options)
    columns, values = zip(*(embedded.vectorize_text(text.encode()) for text in TEXTS), strict=True)
    assert list(map(len, columns)) == np.diff(expected.indptr).tolist()
    np.testing.assert_array_equal(np.concatenate(columns), expected.indices)
    np.testing.assert_array_equal(np.concatenate(values), expected.data)


def test_objects_are_thread_safe(sorter_class):
    embedded = sorter_class()

    def process_text(text):
        return embedded.identify_language(text.encode()), embedded.vectorize_text(text.encode())

    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(process_text, TEXTS * 200)) == list(map(process_text, TEXTS)) * 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"identifier": "de"}, "LanguageIdentifier"),
        ({"n_features": 0}, "n_features"),
        ({"weighting": "ltc"}, "needs a corpus"),
        ({"ngram_range": (1, 99)}, "ngram_range"),
        ({"analyzer": "line"}, "analyzer"),
    ],
)
def test_invalid_parameters_are_rejected(sorter_class, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sorter_class(**options)


@pytest.mark.unsanitized
def test_standalone_core_builds_and_matches_python(tmp_path):
    cmake = [sys.executable, "-m", "cmake"]
    settings = [f"-DPython_EXECUTABLE={sys.executable}", "-DCMAKE_DISABLE_FIND_PACKAGE_pybind11=ON"]
    run_command(*cmake, "-S", EXAMPLES / "cmake", "-B", tmp_path, "-G", "Ninja", *settings)
    run_command(*cmake, "--build", tmp_path, "--parallel", os.cpu_count())
    texts = ["Волга сталь", "Northwynd Timber", "ООО Волга-Сталь", "Волна"]
    choice, score = run_command(tmp_path / "nearest", *texts).split("\t")

    trigrams = fuzzytext.Vectorizer(
        "char_wb", ngram_range=(3, 3), weighting="nnn", n_features=2**16
    )
    cosines = fuzzytext.cosine_similarity(trigrams.transform(texts))
    assert (choice, float(score)) == (texts[2], pytest.approx(cosines[0, 2], abs=1e-5))
