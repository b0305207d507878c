"""Migrations of formats 1 and 2 for the matrix classifiers and ART.

`Rocchio`, the neighbour classifiers and the term selectors have kept their fields.
"""

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import Migration, make_record, make_temperature


def _migrate_art(parameters: State, state: State, version: int) -> None:
    state["network_offsets"] = state.pop("voter_bounds")


def _migrate_artmap(parameters: State, state: State, version: int) -> None:
    _migrate_art(parameters, state, version)
    state["l1_norm_sum"] = state.pop("sum_seen")
    state["temperature"] = make_temperature(state["temperature"])


def _migrate_lvq(parameters: State, state: State, version: int) -> None:
    state["prototype_classes"] = state.pop("owners")


def _migrate_rbf_network(parameters: State, state: State, version: int) -> None:
    state["scaler"] = make_record(
        "RbfScaler", "is_cosine centered_columns origin scale", state.pop("space")
    )
    state["bases"] = make_record("RbfBases", "centers radii discounts axes", state["bases"])
    # Only multilabel models, which have thresholds, saved an indicator format.
    state["indicator_format"] = None
    if state["thresholds"] is not None:
        state["indicator_format"] = make_record(
            "IndicatorFormat", "dtype is_sparse", state.pop("indicator")
        )


MIGRATIONS: dict[str, Migration] = {
    "FuzzyART": _migrate_art,
    "FuzzyARTMAP": _migrate_artmap,
    "LVQ": _migrate_lvq,
    "RBFNetwork": _migrate_rbf_network,
}
