"""The CPU and memory limits of the process's control groups, in cgroup v1 and v2.

`joblib.cpu_count` reads only the root group, so it misses the limits of systemd and Slurm.
"""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

PROCESS_DIRECTORY = Path("/proc/self")


def read_cpu_quota() -> float:
    """Return the lowest CPU quota in cores, or infinity if there is none."""
    quotas = [math.inf]
    for directory in _iter_group_directories("cpu"):
        for file_names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            match _read_positive_integers(directory, file_names):
                case [quota, period]:
                    quotas.append(quota / period)
    return min(quotas)


def read_memory_limit() -> float:
    """Return the lowest memory limit in bytes, or infinity if there is none."""
    limits = [math.inf]
    for directory in _iter_group_directories("memory"):
        for file_name in ("memory.max", "memory.limit_in_bytes"):
            limits += _read_positive_integers(directory, [file_name])
    return min(limits)


def _read_lines(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).splitlines()
    except OSError:
        return []


def _read_positive_integers(directory: Path, file_names: list[str]) -> list[int]:
    """Return the files' positive values. A group with no limit has "max" or -1 instead."""
    lines = (line for name in file_names for line in _read_lines(directory / name))
    return [int(word) for line in lines for word in line.split() if word.isdecimal() and int(word)]


def _iter_group_directories(controller: str) -> Iterator[Path]:
    """Yield the directories of the process's group and its visible ancestors; all limits apply."""
    group_paths = {}
    for line in _read_lines(PROCESS_DIRECTORY / "cgroup"):
        match line.split(":", 2):
            case ["0", "", path]:
                group_paths["cgroup2"] = PurePosixPath(path)
            case [_, controllers, path] if controller in controllers.split(","):
                group_paths["cgroup"] = PurePosixPath(path)
    for line in _read_lines(PROCESS_DIRECTORY / "mountinfo"):
        match line.split(" "):
            case [_, _, _, root, mount_point, *_, "-", file_system, _, options] if (
                file_system in group_paths
                and (file_system == "cgroup2" or controller in options.split(","))
            ):
                # A container mounts only its own subtree, so the mount's root prefixes the path.
                with suppress(ValueError):
                    group = group_paths[file_system].relative_to(_unescape_path(root))
                    if ".." not in group.parts:
                        for ancestor in (group, *group.parents):
                            yield Path(_unescape_path(mount_point), ancestor)


def _unescape_path(field: str) -> str:
    """Decode the octal escapes that `mountinfo` uses for whitespace and backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), field)
