"""Validation of estimator and function parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def check_integer(name: str, value: Any, minimum: int, maximum: int | None = None) -> int:
    is_integer = isinstance(value, int | Integral) and not isinstance(value, bool)
    if not is_integer or value < minimum or (maximum is not None and value > maximum):
        bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
        raise ValueError(f"{name} must be an integer {bounds}; got {value!r}")
    return int(value)


def check_real(name: str, value: Any, minimum: float = 0, maximum: float = 1) -> float:
    is_real = isinstance(value, float | Real) and not isinstance(value, bool)
    if not is_real or not minimum <= value <= maximum:
        raise ValueError(f"{name} must be a number from {minimum:g} to {maximum:g}; got {value!r}")
    return float(value)


def check_real_or_auto(name: str, value: Any) -> float | None:
    """Return a fraction from 0 to 1, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    return check_real(f"{name}, unless 'auto',", value)


def make_random_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_integer("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def check_ngram_range(value: Any, max_length: int) -> tuple[int, int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ValueError(f"ngram_range must be a pair such as (1, 2); got {value!r}")
    minimum = check_integer("ngram_range's first number", value[0], 1, max_length)
    return minimum, check_integer("ngram_range's second number", value[1], minimum, max_length)
