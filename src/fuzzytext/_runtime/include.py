"""The location of the Cython declarations."""

from pathlib import Path


def get_include() -> str:
    """Return the directory to add to Cython's `include_path` for `cimport fuzzytext`."""
    return str(Path(__file__).parents[2])
