"""Run fuzzytext on seeded edge-case input, and report each crash, hang or incorrect result.

    tools/sanitize address --python tools/fuzz.py loader --seconds 60

A case depends only on the target and its number, so `--start N --cases 1` repeats one.
"""

import argparse
import faulthandler
import mmap
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.fuzzing import TARGETS, get_fitted_models

import fuzzytext

# AddressSanitizer ends the process where the plain build raises MemoryError.
OUT_OF_MEMORY = re.compile(r"AddressSanitizer: (allocation-size-too-big|out-of-memory)")
TIMEOUT_SECONDS = 5
MAX_MEMORY_BYTES = 4 << 30


def raise_timeout(*_: object) -> None:
    """Stop a slow case. A mutated model may request unbounded work, which is not a hang."""
    raise TimeoutError


def run_cases(target: str, cases: range, deadline: float, current_case: memoryview) -> None:
    """Run `cases` in this child process, truncating standard error before each one."""
    faulthandler.enable()
    if "FUZZYTEXT_SANITIZER" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGALRM, raise_timeout)
    for current_case[0] in cases:
        if time.monotonic() > deadline:
            return
        os.ftruncate(2, 0)
        os.lseek(2, 0, os.SEEK_SET)
        signal.setitimer(signal.ITIMER_REAL, TIMEOUT_SECONDS, TIMEOUT_SECONDS)
        faulthandler.dump_traceback_later(6 * TIMEOUT_SECONDS, exit=True)
        TARGETS[target](
            random.Random(current_case[0]), lambda message: print(message, file=sys.stderr)
        )
    current_case[0] = cases.stop


def run_in_child(
    target: str, cases: range, deadline: float, current_case: memoryview
) -> tuple[int, str]:
    """Run `cases` in a forked child, and return its exit code and the last case's log."""
    with tempfile.TemporaryFile("a+", errors="replace") as log_file:
        if (child_pid := os.fork()) == 0:
            os.dup2(log_file.fileno(), 2)
            try:
                run_cases(target, cases, deadline, current_case)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
        log_file.seek(0)
        return exit_code, log_file.read()


def fuzz_target(target: str, cases: range, seconds: float) -> int:
    """Return the number of failed cases. After each failure, a new child process continues."""
    # Shared memory, so that the parent knows which case a crashed child was running.
    current_case = memoryview(mmap.mmap(-1, 8)).cast("q")
    deadline, start, failure_count = time.monotonic() + seconds, cases.start, 0
    while True:
        exit_code, log = run_in_child(target, range(start, cases.stop), deadline, current_case)
        if exit_code == 0:
            print(f"{target}: {current_case[0] - cases.start} cases, {failure_count} failed")
            return failure_count
        if not OUT_OF_MEMORY.search(log):
            failure_count += 1
            print(f"--- case {current_case[0]} ended with {exit_code}\n{log[:3000]}", flush=True)
        start = current_case[0] + 1


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="time limit for each target")
    parser.add_argument("--start", type=int, default=0, help="the first case's number")
    parser.add_argument("--cases", type=int, default=2**62, help="maximum number of cases")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Loading models counts against no case's timeout.
    get_fitted_models()
    fuzzytext.detect_language("text")
    cases = range(options.start, options.start + options.cases)
    failure_count = sum(fuzz_target(target, cases, options.seconds) for target in options.targets)
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
