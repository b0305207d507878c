"""Print the CPU and the software versions that the benchmarks run on."""

import platform
import re
from contextlib import suppress
from pathlib import Path

from fuzzytext import runtime_info

from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.peers import get_package_versions, get_peer_interpreter, get_python_version
from .support.processes import call_in_subprocess

BASE_PACKAGES = ("numpy", "scipy")


def get_cpu_model():
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return match[1]
    return platform.processor() or platform.machine()


def describe_fuzzytext():
    return "{version}, {instruction_set}, {threads} threads".format(**runtime_info())


def describe_software(packages):
    """Return the versions of Python and `packages`, here and in any peer interpreter."""
    packages = [*BASE_PACKAGES, *packages]
    versions = [f"Python {platform.python_version()}", *get_package_versions(packages)]
    description = ", ".join([platform.system(), *versions])
    if interpreter := get_peer_interpreter():
        peer_versions = [
            call_in_subprocess(get_python_version, interpreter=interpreter),
            *call_in_subprocess(get_package_versions, packages, interpreter=interpreter),
        ]
        description += f"; peer interpreter: {', '.join(peer_versions)}"
    return description


def print_environment(packages, size):
    print(f"{get_cpu_model()}; fuzzytext {describe_fuzzytext()}; {describe_software(packages)}.")
    source = "Real" if corpora.DATA_DIRECTORY else "Synthetic"
    print(f"{source} text, at {size:.0%} of the full size.\n")


def main():
    print_header("CPU", "fuzzytext", "Software")
    print_row(get_cpu_model(), describe_fuzzytext(), describe_software(["scikit-learn", "pyarrow"]))


if __name__ == "__main__":
    main()
