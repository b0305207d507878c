"""The definition of a benchmark: its inputs, and the implementations that process them."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .peers import UnavailableError

FUZZYTEXT = "fuzzytext"


@dataclass(frozen=True)
class Workload:
    """One operation, as implemented by fuzzytext and by its peers.

    `load_inputs(dataset, size)` builds the inputs, where `size` is a fraction of the full work.
    `prepare_fuzzytext` and each value of `peers` take those inputs, and `n_jobs` if they can use
    threads. They do their imports and setup, and return the call to measure.
    """

    name: str
    datasets: tuple[str, ...]
    load_inputs: Callable
    prepare_fuzzytext: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    #: The fraction of the inputs given to each slow peer, whose cost must be linear in their size.
    sample_fractions: dict[str, float] = field(default_factory=dict)
    #: Whether the cost is bytes of peak memory instead of seconds.
    measures_memory: bool = False

    @property
    def implementations(self):
        return {FUZZYTEXT: self.prepare_fuzzytext, **self.peers}

    def is_threaded(self, implementation):
        return "n_jobs" in inspect.signature(self.implementations[implementation]).parameters

    def get_label(self, implementation):
        fraction = self.sample_fractions.get(implementation)
        return f"{implementation} ({fraction:.0%} sample)" if fraction else implementation

    def prepare_call(self, implementation, dataset, size, thread_count):
        """Load the inputs, and return the call to measure."""
        is_threaded = self.is_threaded(implementation)
        if thread_count > 1 and not is_threaded:
            raise UnavailableError("one thread only")
        inputs = self.load_inputs(dataset, size * self.sample_fractions.get(implementation, 1))
        options = {"n_jobs": thread_count} if is_threaded else {}
        return self.implementations[implementation](inputs, **options)


def make_memory_workload(workload):
    """Return a copy of `workload` that measures peak memory."""
    return replace(workload, name=f"peak memory, {workload.name}", measures_memory=True)


def prepare_single_calls(method, texts):
    """Return a call that passes each of `texts` to `method` as a batch of one."""
    return lambda: [method([text]) for text in texts]


def suppress_warnings(call):
    """Return `call` wrapped to ignore warnings, such as those about a fixed iteration count."""

    def run_call():
        with warnings.catch_warnings(action="ignore"):
            return call()

    return run_call
