"""Migration of `TextClassifier` from formats 1 and 2. `LinearSVM` needs none."""

from typing import Any

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import (
    Migration,
    SavedRecord,
    make_record,
    make_temperature,
)

# `requires_content_word` and `weights`, which the earliest novelty models lack.
NOVELTY_DEFAULTS = (False, (1, 1, 1.5, 1.1, 0.5))


def migrate_text_classifier(parameters: State, state: State, version: int) -> None:
    state["temperature"] = make_temperature(state["temperature"])
    state.setdefault("prototypes", None)
    state |= dict.fromkeys(("held_out_macro_f1", "embedder_record", "embedding_model"))
    state["has_out_of_scope_class"] = False
    state["stop_word_columns"] = state.pop("function_words", None)
    linear, novelty, multilabel = (
        state.pop(name, None) for name in ("linear", "typicality", "label_sets")
    )
    state["linear_model"] = linear and _make_linear_model(*linear)
    state["novelty_model"] = novelty and make_record(
        "LegacyNoveltyModel",
        "log_length_range mean_coefficients spread_coefficients requires_content_word weights",
        (*novelty, *NOVELTY_DEFAULTS[len(novelty) - 3 :]),
    )
    state["multilabel_model"] = multilabel and make_record(
        "MultilabelModel", "coefficients rarities thresholds requires_label", multilabel
    )


def _make_linear_model(
    extra_vectorizers: list[Any], blocks: list[tuple[Any, ...]], weights: tuple[Any, ...]
) -> SavedRecord:
    block_fields = "vectorizer_index prefix_length weight features is_additive"
    weight_fields = "factors commonness weights weight_scale intercepts centroids unseen_factor"
    return SavedRecord(
        "LinearModel",
        {
            "extra_vectorizers": extra_vectorizers,
            "blocks": [
                make_record("FeatureBlock", block_fields, (*block, False)) for block in blocks
            ],
            "weights": make_record("LinearWeights", weight_fields, weights),
        },
    )


MIGRATIONS: dict[str, Migration] = {"TextClassifier": migrate_text_classifier}
