"""Measuring one implementation of a workload."""

from typing import NamedTuple

from ..workloads import discover_workloads
from .memory import measure_peak_growth
from .peers import call_locally, get_python_version
from .processes import call_in_subprocess
from .timing import measure_best_time


class Case(NamedTuple):
    """The parameters of one measurement, in a form that can be sent to another process."""

    workload_key: str
    implementation: str
    dataset: str
    size: float
    thread_count: int = 1


class Measurement(NamedTuple):
    #: Seconds or bytes, extrapolated to the whole input if the implementation ran on a sample.
    cost: float
    python_version: str


def prepare_case(case):
    """Load the inputs of `case`, and return the call to measure."""
    workload = discover_workloads()[case.workload_key]
    return workload.prepare_call(case.implementation, case.dataset, case.size, case.thread_count)


def measure_case(case):
    """Return the `Measurement` of `case`. Memory is measured in a new process."""
    workload = discover_workloads()[case.workload_key]
    if workload.measures_memory:
        cost = call_in_subprocess(call_locally, _measure_memory, case)
    else:
        cost = measure_best_time(prepare_case(case), case.thread_count)
    sample_fraction = workload.sample_fractions.get(case.implementation, 1)
    return Measurement(cost / sample_fraction, get_python_version())


def _measure_memory(case):
    return measure_peak_growth(prepare_case(case), case.thread_count)
