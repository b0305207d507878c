"""The migration of each class from formats 1 and 2."""

from fuzzytext._base.state import FieldError, State
from fuzzytext.persistence.migrations import (
    classifiers,
    clustering,
    features,
    language,
    matcher,
    text_classifier,
)
from fuzzytext.persistence.migrations.common import strip_field_names

MIGRATIONS = frozendict(
    {
        name: migration
        for module in (classifiers, clustering, features, language, matcher, text_classifier)
        for name, migration in module.MIGRATIONS.items()
    }
)


def migrate_state(class_name: str, parameters: State, state: State, version: int) -> State:
    """Return `state` in the current format. `parameters` is updated in place."""
    state = strip_field_names(state)
    if "n_features_in" in state:
        state.setdefault("feature_names_in", None)
    if migration := MIGRATIONS.get(class_name):
        try:
            migration(parameters, state, version)
        except KeyError as error:
            raise FieldError(f"{class_name} of format {version} lacks the field {error}") from error
    return state
