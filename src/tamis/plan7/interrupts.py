"""Stopping long work on one profile, on any thread. Only the main thread gets signals."""

import threading
from collections.abc import Callable, Generator, Iterable

from tamis.core.threads import Item, Result, ordered_map


class _Abandoned(Exception):
    """Stops a worker whose result no one is waiting for any more."""


class _Task(threading.local):
    abandoned: threading.Event | None = None


_task = _Task()


def checkpoint() -> None:
    """For long loops to call now and then. On the main thread, any Python code lets Ctrl-C in."""
    if _task.abandoned and _task.abandoned.is_set():
        raise _Abandoned


def interruptible_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Generator[Result, None, None]:
    """`ordered_map`, whose calls under way end at their next `checkpoint` once it is left."""
    abandoned = threading.Event()

    def call(item: Item) -> Result:
        outer = _task.abandoned
        _task.abandoned = outer or abandoned
        try:
            return function(item)
        finally:
            _task.abandoned = outer

    return ordered_map(call, items, threads, on_exit=abandoned.set)
