"""Migration of `Matcher` from formats 1 and 2."""

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import Migration


def migrate_matcher(parameters: State, state: State, version: int) -> None:
    state["cosine_state"] = state.pop("vectorizer"), state.pop("choices"), state.pop("spellings")
    # These formats hold no texts, so the matcher keeps their meaning of `threshold="auto"`.
    state["choices"] = None


MIGRATIONS: dict[str, Migration] = {"Matcher": migrate_matcher}
