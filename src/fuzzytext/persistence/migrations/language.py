"""Migration of `LanguageIdentifier` from formats 1 and 2."""

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import Migration, SavedRecord, make_record

# The n-gram weights that formats 1 and 2 imply when a file has no "trust" key.
IMPLICIT_NGRAM_WEIGHTS = (16, 12, 6)


def migrate_identifier(parameters: State, state: State, version: int) -> None:
    saved = state.pop("knowledge")
    tables = {
        name: make_record("LanguageScoreTable", "buckets postings rows", saved[name])
        for name in ("words", "ngrams")
    }
    state["model_data"] = SavedRecord(
        "LanguageModelData",
        {
            "languages": saved["languages"],
            "priors": saved["priors"],
            "temperature_scale": saved["heat"],
            "temperature_exponent": saved["growth"],
            "ngram_weights": list(saved.get("trust", IMPLICIT_NGRAM_WEIGHTS)),
            "license_notice": saved.get("notice"),
            "label_dtype": None,
            "reading_rules": None,
            "expected_scores": None,
            "alias_penalties": None,
            **tables,
        },
    )


MIGRATIONS: dict[str, Migration] = {"LanguageIdentifier": migrate_identifier}
