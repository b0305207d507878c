"""An asv suite for each workload, over dataset, size, thread count and implementation.

asv runs in one interpreter, and reports "n/a" for a peer that is not installed in it.
"""

import re

from threadpoolctl import threadpool_limits

from .support.measurement import Case, measure_case, prepare_case
from .support.peers import call_locally
from .workloads import discover_workloads


class _Suite:
    param_names = ("dataset", "size", "threads", "implementation")
    timeout = 900

    def make_case(self, dataset, size, thread_count, label):
        return Case(self.workload_key, self.implementations[label], dataset, size, thread_count)


class _TimeSuite(_Suite):
    repeat = (1, 5, 5.0)

    def setup(self, *parameters):
        case = self.make_case(*parameters)
        self.call = call_locally(prepare_case, case)
        # asv runs each case in a separate process, so the limit is never restored.
        threadpool_limits(case.thread_count)

    def time_run(self, *_):
        self.call()


class _MemorySuite(_Suite):
    unit = "bytes"

    def setup(self, *parameters):
        self.peak_growth = measure_case(self.make_case(*parameters)).cost

    def track_peak_growth(self, *_):
        return self.peak_growth


def _create_suites():
    for key, workload in discover_workloads().items():
        class_name = re.sub(r"\W+", "_", key).strip("_")
        implementations = {workload.get_label(name): name for name in workload.implementations}
        attributes = {
            "workload_key": key,
            "implementations": implementations,
            "params": [list(workload.datasets), [0.1, 1.0], [1, 2], list(implementations)],
        }
        base = _MemorySuite if workload.measures_memory else _TimeSuite
        yield class_name, type(class_name, (base,), attributes)


globals().update(_create_suites())
