"""Running GIL-free work on threads, with results in order and bounded memory."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import TypeVar

from tamis.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cpus() -> int:
    """The CPUs this process may use, by affinity and by cgroup quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # No quota shows as a missing file, "max" or -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(map(_read_cgroup_file, files)).split())
            if quota > 0:
                return min(count or 1, math.ceil(quota / period))
    return count or 1


def _read_cgroup_file(name: str) -> str:
    with open(f"/sys/fs/cgroup/{name}") as file:
        return file.read()


def thread_count(threads: int | None) -> int:
    """`None` means all available CPUs; 0 and 1 both mean one thread."""
    if threads is not None and threads < 0:
        raise InputError(f"threads must not be negative, got {threads}")
    return available_cpus() if threads is None else max(1, threads)


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None,
    *,
    on_exit: Callable[[], None] | None = None,
) -> Generator[Result, None, None]:
    """Like `map`, on a pool that draws only a few items ahead of the consumer.

    One thread means the caller's own. Ctrl-C waits for the calls under way, so keep them short or
    have `on_exit` tell them to stop.
    """
    n_threads = thread_count(threads)
    if n_threads == 1:
        yield from map(function, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

    pool = ThreadPoolExecutor(n_threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 3 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if on_exit:
            on_exit()
        pool.shutdown(cancel_futures=True)
