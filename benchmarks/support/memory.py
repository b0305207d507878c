"""Peak resident memory, read from Linux's /proc."""

import ctypes
import gc
import re
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from .peers import UnavailableError


def measure_peak_growth(call, thread_count):
    """Return how many bytes the peak resident size rises above its level before `call`."""
    if sys.platform != "linux":
        raise UnavailableError("needs Linux")
    with threadpool_limits(thread_count):
        gc.collect()
        # Pages freed during setup would otherwise be reused without being counted.
        if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
        baseline = _read_peak_bytes()
        call()
        return _read_peak_bytes() - baseline


def _read_peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
