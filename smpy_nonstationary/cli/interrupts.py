"""Ends a command that is stuck in compiled code, where Python cannot handle Ctrl-C."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

_PATIENCE_SECONDS = 2.0


@contextlib.contextmanager
def ending_on_ctrl_c() -> Iterator[None]:
    """Exit if Python does not handle Ctrl-C in time. That is safe, as every write is atomic."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    (listening, told), was_heard = socket.socketpair(), threading.Event()

    def hear(*_: object) -> None:
        was_heard.set()
        raise KeyboardInterrupt

    def watch() -> None:
        with listening:
            while number := listening.recv(1):
                if number[0] == signal.SIGINT and not was_heard.wait(_PATIENCE_SECONDS):
                    print("\nInterrupted.", file=sys.stderr, flush=True)
                    os._exit(130)

    told.setblocking(False)
    earlier = signal.set_wakeup_fd(told.fileno())
    signal.signal(signal.SIGINT, hear)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(earlier)
        told.close()
