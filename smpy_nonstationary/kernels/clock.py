"""A clock of CPU time that stops while numba compiles, or loads compiled code."""

import threading
import time

from numba.core import event


class _Compiling(threading.local):
    depth = 0
    since = 0.0
    seconds = 0.0


class _Listener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        if not _compiling.depth:
            _compiling.since = time.thread_time()
        _compiling.depth += 1

    def on_end(self, _: event.Event) -> None:
        _compiling.depth -= 1
        if not _compiling.depth:
            _compiling.seconds += time.thread_time() - _compiling.since


_compiling = _Compiling()
event.register("numba:compiler_lock", _Listener())


def running_seconds() -> float:
    """This thread's CPU time, without compiling. Use the difference between two readings."""
    return time.thread_time() - _compiling.seconds
