"""Migrations of `Vectorizer` and `ProfileClassifier` from formats 1 and 2."""

import numpy as np

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import Migration, SavedRecord, make_temperature


def migrate_vectorizer(parameters: State, state: State, version: int) -> None:
    """Convert the `learned` dictionary, which holds only `frequencies` under feature hashing."""
    state["folds_before_reordering"] = True
    learned = state.pop("learned")
    is_hashed = learned.keys() == {"frequencies"}
    state["term_statistics"] = SavedRecord(
        "TermStatistics",
        {
            "terms": None if is_hashed else learned["terms"],
            "document_frequencies": learned["frequencies"],
            "occurrence_counts": np.zeros(0, np.int64) if is_hashed else learned["occurrences"],
            "is_pruned": False if is_hashed else learned["pruned"],
        },
    )


def migrate_profile_classifier(parameters: State, state: State, version: int) -> None:
    state["profile_offsets"] = state.pop("bounds")
    state["median_similarities"] = state.pop("usual_similarity")
    state["temperature"] = make_temperature(state["temperature"])


MIGRATIONS: dict[str, Migration] = {
    "ProfileClassifier": migrate_profile_classifier,
    "Vectorizer": migrate_vectorizer,
}
