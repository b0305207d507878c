"""A model file with a missing or unknown field is rejected with an error that names the field."""

import pytest

import fuzzytext as ft
from fuzzytext._base.calibration import Temperature
from fuzzytext._base.state import Persistable
from fuzzytext._io import model_file
from fuzzytext.persistence import serialization
from fuzzytext.persistence.migrations import table


class ExampleModel(Persistable):
    state_fields = ("weight_", "_temperature_")
    optional_state_fields = ("feature_names_in_",)

    def get_params(self, deep):
        return {}


@pytest.fixture
def description(monkeypatch):
    """Export `ExampleModel` from the root package, and return the description of a fitted one."""
    monkeypatch.setattr(ft, "ExampleModel", ExampleModel, raising=False)
    monkeypatch.setattr(ft, "__all__", [*ft.__all__, "ExampleModel"])
    state = {"weight": 2, "temperature": Temperature(1.0, 0.5), "feature_names_in": None}
    return serialization.encode_model(ExampleModel.from_state({}, state))[0]


def load_description(description, directory):
    model_file.write_model(directory / "model", description, {})
    return ft.load(directory / "model")


def test_complete_state_is_restored(description, tmp_path):
    model = load_description(description, tmp_path)
    assert vars(model) == {"weight_": 2, "_temperature_": Temperature(1.0, 0.5)}
    assert type(model._temperature_) is Temperature


@pytest.mark.parametrize("field", ["weight", "temperature", "feature_names_in"])
def test_missing_state_field_is_named(field, description, tmp_path):
    del description["state"][field]
    with pytest.raises(ValueError, match=rf"damaged: ExampleModel lacks the fields \['{field}'\]"):
        load_description(description, tmp_path)


def test_missing_record_field_is_named_despite_its_default(description, tmp_path):
    del description["state"]["temperature"]["fields"]["smoothing"]
    with pytest.raises(ValueError, match=r"Temperature lacks the fields \['smoothing'\]"):
        load_description(description, tmp_path)


def test_unknown_field_is_named(description, tmp_path):
    description["state"]["bias"] = 1
    with pytest.raises(ValueError, match=r"unknown fields \['bias'\]"):
        load_description(description, tmp_path)


def test_field_that_a_migration_needs_is_named(description, tmp_path, monkeypatch):
    def migrate_example(parameters, state, version):
        state["weight"] = state.pop("old_weight")

    monkeypatch.setattr(table, "MIGRATIONS", {"ExampleModel": migrate_example})
    monkeypatch.setattr(model_file, "FORMAT_VERSION", 2)
    with pytest.raises(ValueError, match="ExampleModel of format 2 lacks the field 'old_weight'"):
        load_description(description, tmp_path)
