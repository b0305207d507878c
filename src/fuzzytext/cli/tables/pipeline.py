"""Overlapping of reading, computing and writing in threads. Every stage preserves batch order."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat
from typing import Any

# Ctrl-C interrupts only the main thread, so tasks that take longer than this stay on it.
_MAX_BACKGROUND_SECONDS = 0.5


def _start_pool(thread_count: int, stack: ExitStack) -> ThreadPoolExecutor:
    pool = ThreadPoolExecutor(thread_count)
    stack.callback(pool.shutdown, cancel_futures=True)
    return pool


def prefetch_items[T](items: Iterator[T], depth: int, stack: ExitStack) -> Iterator[T]:
    """Start fetching up to `depth` items ahead in another thread. `items` must not be empty."""
    # The first item may be a whole workbook, so fetch it here, where Ctrl-C can interrupt.
    first_item, pool = next(items), _start_pool(1, stack)
    later_items = pool.map(next, repeat(items), repeat(None), buffersize=depth)
    return chain([first_item], iter(later_items.__next__, None))


def map_concurrently[T, R](
    function: Callable[[T], R], items: Iterator[T], stack: ExitStack
) -> Iterator[R]:
    """Apply `function` to two items at a time, so one's serial steps overlap the other's threads.

    Calls stay on this thread until one takes less than `_MAX_BACKGROUND_SECONDS`. That call has
    also built any state that `function` initializes on first use.
    """
    for item in items:
        start_time = time.perf_counter()
        result = function(item)
        is_fast = time.perf_counter() - start_time < _MAX_BACKGROUND_SECONDS
        yield result
        if is_fast:
            break
    yield from _start_pool(2, stack).map(function, items, buffersize=2)


@contextmanager
def open_background_writer(write: Callable[..., None]) -> Iterator[Callable[..., None]]:
    """Yield a function that queues calls to `write`, and blocks while two are unfinished."""
    pending = deque[Future[None]]()

    def submit_write(*arguments: Any) -> None:
        if len(pending) == 2:
            pending.popleft().result()
        pending.append(pool.submit(write, *arguments))

    with ThreadPoolExecutor(1) as pool:
        yield submit_write
        for future in pending:
            future.result()
