"""The thread count of native calls, and the limits that the process sets on it."""

import math
import os
from functools import cache
from numbers import Integral

import threadpoolctl

from fuzzytext._native import _core
from fuzzytext._runtime import cgroups

MAX_THREADS = 1024


class _ThreadLimit(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets `threadpoolctl.threadpool_limits` cap the default thread count."""

    user_api = internal_api = "fuzzytext"
    filename_prefixes = ("_core",)
    check_symbols = ("fuzzytext_version",)
    limit = MAX_THREADS

    def get_num_threads(self) -> int:
        return min(_ThreadLimit.limit, _count_usable_cores())

    def set_num_threads(self, num_threads: int) -> None:
        _ThreadLimit.limit = num_threads if num_threads < _count_usable_cores() else MAX_THREADS

    def get_version(self) -> str:
        return _core.version


threadpoolctl.register(_ThreadLimit)


@cache
def _read_cpu_quota() -> int:
    return math.ceil(min(cgroups.read_cpu_quota(), MAX_THREADS))


def _count_usable_cores() -> int:
    openmp_limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(
        os.process_cpu_count() or 1,
        _read_cpu_quota(),
        (openmp_limit.isdecimal() and int(openmp_limit)) or MAX_THREADS,
    )


def resolve_thread_count(n_jobs: int | None) -> int:
    """Return the thread count: -1 is every usable core, -2 all but one, and None is 1."""
    if n_jobs is None:
        return 1
    if not (type(n_jobs) is int or isinstance(n_jobs, Integral)) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores; got {n_jobs!r}")
    if n_jobs > 0:
        return min(int(n_jobs), MAX_THREADS)
    return max(1, min(_count_usable_cores() + 1 + int(n_jobs), _ThreadLimit.limit))
