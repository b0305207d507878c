import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import save_file
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support.samples import make_topic_texts

import fuzzytext as ft
from fuzzytext._io import model_file

TEXTS, LABELS = make_topic_texts(120)
TEXTS[0] += " nul\0 \ud83d 猫"
MODELS = [
    ft.Vectorizer(ngram_range=(1, 2), min_df=2, stop_words={"the", "a"}),
    ft.Vectorizer("char", n_features=128, weighting="Lpb", dtype=np.float64),
    ft.ProfileClassifier(unit="byte"),
    ft.TextClassifier(),
    ft.TextClassifier("profiles"),
    ft.TextClassifier(ft.KNeighbors(3), vectorizer=ft.Vectorizer("char_wb", ngram_range=(2, 3))),
    make_pipeline(ft.Vectorizer(weighting="nnn"), ft.Weighting("ltu"), ft.Rocchio()),
]


def compute_outputs(model):
    method = next(
        name for name in ("predict_proba", "decision_function", "transform") if hasattr(model, name)
    )
    result = getattr(model, method)(TEXTS)
    return result.toarray() if sparse.issparse(result) else result


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_round_trip(model, tmp_path):
    first_path, second_path = tmp_path / "first", tmp_path / "second"
    fitted = clone(model).fit(TEXTS, LABELS)
    expected = compute_outputs(fitted)
    ft.save(fitted, first_path)
    assert_array_equal(compute_outputs(ft.load(first_path)), expected)
    assert_array_equal(compute_outputs(pickle.loads(pickle.dumps(fitted))), expected)

    thread_parameters = {name: 1 for name in model.get_params() if name.endswith("n_jobs")}
    for equivalent_model in (
        ft.load(first_path),
        clone(model).set_params(**thread_parameters).fit(TEXTS, LABELS),
    ):
        ft.save(equivalent_model, second_path)
        assert first_path.read_bytes() == second_path.read_bytes()


@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
def test_pruned_terms_are_not_saved(fit, tmp_path):
    ft.save(getattr(ft.Vectorizer(min_df=2), fit)(["common secret", "common"]), tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert b"common" in content
    assert b"secret" not in content


def test_corrupt_file_is_rejected(tmp_path):
    path = tmp_path / "model"
    ft.save(ft.Vectorizer().fit(TEXTS), path)
    content = path.read_bytes()
    for damaged in (
        b"",
        content[:40],
        content[:-1],
        content[:-1] + b"?",
        content.replace(b"ltc", b"ntc"),
        pickle.dumps({}),
    ):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="truncated or damaged"):
            ft.load(path)
    with pytest.raises(FileNotFoundError):
        ft.load(tmp_path / "absent")


def test_newer_format_error_suggests_an_upgrade(tmp_path):
    save_file({}, tmp_path / "model", {"fuzzytext": json.dumps({"format": 99})})
    with pytest.raises(ValueError, match="upgrade fuzzytext"):
        ft.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["save", "import_module", "_runtime", "os.system"])
def test_loading_builds_only_models(name, tmp_path):
    model_file.write_model(
        tmp_path / "model", {"estimator": name, "parameters": {}, "state": {}}, {}
    )
    with pytest.raises(ValueError, match="not a fuzzytext model"):
        ft.load(tmp_path / "model")


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_load_succeeds_during_a_concurrent_save(is_saved_first, tmp_path, monkeypatch):
    path, safe_open = tmp_path / "model", model_file.safe_open
    ft.save(ft.Vectorizer().fit(["red oak"]), tmp_path / "new")
    ft.save(ft.Vectorizer().fit(TEXTS), path)

    def open_during_save(*arguments):
        monkeypatch.undo()
        old_file = None if is_saved_first else safe_open(*arguments)
        (tmp_path / "new").replace(path)
        return old_file or safe_open(*arguments)

    monkeypatch.setattr(model_file, "safe_open", open_during_save)
    assert list(ft.load(path).get_feature_names_out()) == ["oak", "red"]


def test_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(TypeError, match=r"LinearSVC.*pickle"):
        ft.save(ft.TextClassifier(LinearSVC()).fit(TEXTS, LABELS), path)
    with pytest.raises(NotFittedError):
        ft.save(ft.Vectorizer(), path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model", b"old")]


@pytest.mark.parametrize("dtype", [">i2", ">i4", ">u8", ">f8", "f2", "i1", "?"])
def test_labels_of_any_byte_order_round_trip(dtype, tmp_path):
    rows, labels = np.eye(4), np.array([0, 1, 1, 0], dtype)
    ft.save(ft.Rocchio().fit(rows, labels), tmp_path / "model")
    expected = labels.astype(labels.dtype.newbyteorder("="))
    assert_array_equal(ft.load(tmp_path / "model").predict(rows), expected, strict=True)


@pytest.mark.parametrize("dtype", ["c16", "M8[s]", "S2"])
def test_dtype_that_safetensors_lacks_is_rejected_on_save(dtype, tmp_path):
    with pytest.raises(TypeError, match=r"cannot save an array of dtype .* use pickle"):
        model_file.write_model(tmp_path / "model", None, {"0": np.zeros(2, dtype)})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("library", ["pandas", "polars", "default"])
def test_set_output_is_saved(library, tmp_path):
    pipeline = make_pipeline(ft.Vectorizer(), ft.LSI(3), ft.KMeans(2))
    expected = pipeline.set_output(transform=library).fit(TEXTS).transform(TEXTS)
    ft.save(pipeline, tmp_path / "model")
    with config_context(transform_output="pandas" if library == "default" else "default"):
        actual = ft.load(tmp_path / "model").transform(TEXTS)
    assert type(actual) is type(expected)
    assert_array_equal(actual, expected)
