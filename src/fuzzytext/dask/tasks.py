"""Building Dask graphs: partitions, map tasks, tree reductions and error locations."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import dask
from sklearn import get_config

from fuzzytext._runtime.context import ExecutionContext, make_context

# A Dask bag, column or array, or a list of delayed objects or futures.
type Partitioned = Any
type Delayed = Any

delayed: Any = dask.delayed  # type: ignore[attr-defined]
compute: Any = dask.compute  # type: ignore[attr-defined]
persist: Any = dask.persist  # type: ignore[attr-defined]

# The maximum number of partial results that one merge task holds in memory.
MERGE_FAN_IN = 4


def make_worker_context() -> ExecutionContext:
    """Return a one-thread context. Call this inside the task, to detect the worker's CPU."""
    return make_context(1)


def is_instance_by_name(data: object, module: str, name: str) -> bool:
    """Return whether `data` is an instance of `module.name`, without importing `module`."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def is_partitioned(data: object) -> bool:
    if isinstance(data, list | tuple):
        return len(data) > 0 and all(
            is_instance_by_name(partition, "dask.delayed", "Delayed")
            or is_instance_by_name(partition, "distributed", "Future")
            for partition in data
        )
    return hasattr(data, "to_delayed")


def get_partitions(data: Partitioned, name: str) -> list[Delayed]:
    """Return the delayed partitions of `data`. `name` is the argument's name, for errors."""
    if not is_partitioned(data):
        raise TypeError(
            f"{name} must be a Dask bag, column or array, or a list of one or more delayed "
            f"partitions, not {type(data).__name__}; use dask.bag.from_sequence to partition a list"
        )
    if isinstance(data, list | tuple):
        return [delayed(partition) for partition in data]
    if is_instance_by_name(data, "dask.array", "Array"):
        return list(data.rechunk(dict.fromkeys(range(1, data.ndim), -1)).to_delayed().ravel())
    return list(data.to_delayed())


def make_constant(value: object) -> Delayed:
    """Wrap `value` as one graph node, which each worker fetches once for all its tasks."""
    return delayed(value, traverse=False, pure=False)


def broadcast_model(model: object) -> Delayed:
    """Return a graph node with a copy of `model`, its estimators single-threaded and silent.

    The copy keeps the caller's `transform_output`, which scikit-learn stores per thread.
    """
    copies: dict[int, Any] = {}
    model = copy.deepcopy(model, copies)
    default_output = {"transform": get_config()["transform_output"]}
    for component in copies.values():
        if not hasattr(component, "get_params"):
            continue
        attributes = vars(component)
        for name, value in (("n_jobs", 1), ("progress", False)):
            if name in attributes:
                setattr(component, name, value)
        if hasattr(component, "set_output") and default_output["transform"] != "default":
            output_config = attributes.get("_sklearn_output_config", {})
            component._sklearn_output_config = default_output | output_config
    return make_constant(model)


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Add `location` to any exception, since row indices in messages are partition-relative."""
    try:
        yield
    except Exception as error:
        if error.args == (str(error),):
            error.args = (f"{location}: {error}",)
        else:
            error.add_note(f"in {location}")
        raise


def _call_with_location(location: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with locate_errors(location):
        return function(*arguments)


def create_task(function: Callable[..., Any], *arguments: Any) -> Delayed:
    """Return the delayed call `function(*arguments)`.

    Pass each delayed value as a separate argument. Given a list of them, Dask rewrites their graph
    and releases the persisted results in it.
    """
    return _create_named_task(function, function, *arguments)


def create_located_task(location: str, function: Callable[..., Any], *arguments: Any) -> Delayed:
    """Return the delayed call `function(*arguments)`, whose errors name `location`."""
    return _create_named_task(function, _call_with_location, location, function, *arguments)


def _create_named_task(
    named_function: object, function: Callable[..., Any], *arguments: Any
) -> Delayed:
    key = f"{getattr(named_function, '__name__', 'select')}-{uuid4()}"
    return delayed(function, pure=False)(*arguments, dask_key_name=key)


def map_partitions(
    function: Callable[..., Any],
    inputs: list[Delayed],
    *shared_arguments: Any,
    argument_name: str = "",
) -> list[Delayed]:
    """Return the delayed call `function(partition, *shared_arguments)` for each of `inputs`.

    `argument_name` is the name of the user's argument that held the partitions, for error messages.
    """
    return [
        create_located_task(
            describe_partition(i, argument_name), function, partition, *shared_arguments
        )
        for i, partition in enumerate(inputs)
    ]


def describe_partition(index: int, argument_name: str = "") -> str:
    return f"partition {index} of {argument_name}" if argument_name else f"partition {index}"


def reduce_tree(
    merge: Callable[..., Any], inputs: list[Delayed], *shared_arguments: Any
) -> Delayed:
    """Reduce `inputs` by calling `merge(adjacent_inputs, *shared_arguments)` up a tree.

    The tree depends only on `len(inputs)`, so floating-point sums are identical on any cluster.
    """
    while len(inputs) > 1:
        groups = (inputs[i : i + MERGE_FAN_IN] for i in range(0, len(inputs), MERGE_FAN_IN))
        inputs = [
            _create_named_task(merge, _call_merge, merge, len(group), *group, *shared_arguments)
            if group[1:]
            else group[0]
            for group in groups
        ]
    return inputs[0]


def _call_merge(merge: Callable[..., Any], input_count: int, *arguments: Any) -> Any:
    return merge(list(arguments[:input_count]), *arguments[input_count:])
