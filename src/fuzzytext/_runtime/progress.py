"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress

type ProgressCallback = Callable[[int, int | None], None]


@contextmanager
def open_progress_bar(enabled: bool, description: str) -> Iterator[ProgressCallback | None]:
    """Yield `update(completed, total)`, or None if not enabled. An unknown total is None."""
    if not enabled:
        yield None
        return
    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)
        bar.update(task, completed=1, total=1)
