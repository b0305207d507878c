"""The memory limit of the process."""

import math
import os
import sys
from functools import cache

from fuzzytext._runtime import cgroups

if sys.platform != "win32":
    import resource

# A smaller allocation is not checked, which keeps system calls out of one-row predictions.
MIN_CHECKED_BYTES = 1 << 16


@cache
def _read_memory_limit() -> float:
    """Return the physical memory size, or the cgroup limit if that is lower."""
    return min(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), cgroups.read_memory_limit()
    )


def _read_mapped_size() -> int:
    """Return the bytes of address space in use, or 0 on a system without `/proc`."""
    try:
        page_count = (cgroups.PROCESS_DIRECTORY / "statm").read_text().split()[0]
    except OSError:
        return 0
    return int(page_count) * os.sysconf("SC_PAGE_SIZE")


def get_usable_memory() -> float:
    """Return the limit in bytes. Windows does not overcommit, so there the allocation fails."""
    if sys.platform == "win32":
        return math.inf
    limit = _read_memory_limit()
    address_space_limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space_limit != resource.RLIM_INFINITY:
        limit = min(limit, address_space_limit - _read_mapped_size())
    return 0.9 * limit


def check_memory(n_bytes: float, subject: str, remedy: str) -> None:
    """Raise `MemoryError` if `n_bytes` exceeds the limit, before the kernel kills the process."""
    if n_bytes >= MIN_CHECKED_BYTES and n_bytes > get_usable_memory():
        digits = 0 if n_bytes >= 1e10 else 1
        size = f"{n_bytes / 1e9:,.{digits}f} GB" if n_bytes >= 1e8 else f"{n_bytes / 1e6:.1f} MB"
        raise MemoryError(f"{subject} need {size}; {remedy}")


def check_output_memory(n_rows: int, width: int, bytes_per_value: int, column_kind: str) -> None:
    """Check a dense result and its temporaries. `column_kind` is a plural, such as "clusters"."""
    if (n_bytes := bytes_per_value * n_rows * width) >= MIN_CHECKED_BYTES:
        check_memory(
            n_bytes, f"{n_rows:,} rows by {width:,} {column_kind}", "pass fewer rows at a time"
        )
