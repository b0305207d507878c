"""The fixtures from `tools/write_test_models.py`, which every later release must load."""

import json
from pathlib import Path

import pytest
from support import estimators
from support.model_variants import VARIANTS, compute_fixture_outputs, load_fixture

import fuzzytext as ft
from fuzzytext._io.model_file import FORMAT_VERSION

PATHS = sorted((Path(__file__).parents[1] / "models").glob("*/*.model"))


@pytest.mark.quick
@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_fixture_gives_its_recorded_outputs(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert expected
    model = load_fixture(path)
    ft.save(model, tmp_path / path.name)
    for loaded in (model, load_fixture(tmp_path / path.name)):
        estimators.assert_close(compute_fixture_outputs(path.stem, loaded), expected)


def test_every_persistable_class_has_a_fixture():
    saveable = {name for name in ft.__all__ if hasattr(getattr(ft, name), "export_state")}
    current = [path for path in PATHS if path.parent.name == str(FORMAT_VERSION)]
    missing = saveable - {type(load_fixture(path)).__name__ for path in current}
    missing |= {*estimators.MODELS, *VARIANTS} - {path.stem for path in current}
    assert not missing, "add them to support/estimators.py and run tools/write_test_models.py"
