"""Wall-clock timing of calls."""

import math
import time

from threadpoolctl import threadpool_limits

MIN_RUN_COUNT = 3
MIN_TOTAL_SECONDS = 0.5
#: A call that takes at least this long is not repeated.
SLOW_CALL_SECONDS = 3.0
#: Allowance for background threads when checking that a call respects its thread limit.
BUSY_CORE_TOLERANCE = 0.4


def run_timed(function, *arguments):
    """Call `function(*arguments)` once, and return its result and the elapsed seconds."""
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def measure_best_time(call, thread_count=1):
    """Return the minimum seconds over repeated runs of `call`, limited to `thread_count` threads.

    Raise RuntimeError if the CPU time shows that the call used more threads.
    """
    best_seconds, run_count, elapsed = math.inf, 0, 0.0
    with threadpool_limits(thread_count):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        while run_count < MIN_RUN_COUNT or elapsed < MIN_TOTAL_SECONDS:
            run_start = time.perf_counter()
            call()
            run_end = time.perf_counter()
            best_seconds = min(best_seconds, run_end - run_start)
            run_count, elapsed = run_count + 1, run_end - wall_start
            if best_seconds >= SLOW_CALL_SECONDS:
                break
        busy_cores = (time.process_time() - cpu_start) / elapsed
    if busy_cores > thread_count + BUSY_CORE_TOLERANCE:
        raise RuntimeError(f"{busy_cores:.1f} cores were busy with thread_count={thread_count}")
    return best_seconds


def run_single_threaded(function, *arguments):
    """Return the result and seconds of one call, with the loaded libraries on one thread."""
    with threadpool_limits(1):
        return run_timed(function, *arguments)
