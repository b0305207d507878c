"""The execution settings that every native call takes as its last argument."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple, Self

from fuzzytext._native import _core
from fuzzytext._runtime import instruction_sets
from fuzzytext._runtime.progress import ProgressCallback, open_progress_bar
from fuzzytext._runtime.threads import resolve_thread_count


class ExecutionContext(NamedTuple):
    thread_count: int
    instruction_set: _core.InstructionSet
    progress_callback: ProgressCallback | None = None

    def hide_progress(self) -> Self:
        """Return this context without its callback, for a step that is not the main loop."""
        return self._replace(progress_callback=None)

    def report_progress(self, completed: int, total: int) -> None:
        if self.progress_callback:
            self.progress_callback(completed, total)


def make_context(n_jobs: int | None) -> ExecutionContext:
    return ExecutionContext(resolve_thread_count(n_jobs), instruction_sets.active)


def open_context(
    n_jobs: int | None, progress: bool, description: str
) -> AbstractContextManager[ExecutionContext]:
    """Provide a context that, if `progress` is set, reports to a bar titled `description`."""
    context = make_context(n_jobs)
    return _attach_progress_bar(context, description) if progress else nullcontext(context)


@contextmanager
def _attach_progress_bar(context: ExecutionContext, description: str) -> Iterator[ExecutionContext]:
    with open_progress_bar(True, description) as callback:
        yield context._replace(progress_callback=callback)


def runtime_info() -> dict[str, str | int]:
    """Return the version, the active SIMD instruction set and the thread count of `n_jobs=-1`."""
    return {
        "version": _core.version,
        "instruction_set": instruction_sets.active.name,
        "threads": resolve_thread_count(-1),
    }
