"""The entry point: one message for an error, one line for a warning, and the exit status."""

import errno
import gc
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pickle import PicklingError
from typing import Any

from .interrupts import ending_on_ctrl_c
from .parser import PROGRAM, make_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """0 on success, 1 if a policy failed, 2 on bad input, 130 after Ctrl-C."""
    options = make_parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):  # labels hold Greek letters; some terminals do not
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    can_resume = hasattr(options, "resume")
    shown: set[str] = set()

    def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    try:
        with warnings.catch_warnings(), ending_on_ctrl_c():
            warnings.showwarning = show_once
            gc.disable()  # the imports make many objects and no garbage
            try:
                from . import commands
            finally:
                gc.enable()
            return commands.execute(options)
    except KeyboardInterrupt:
        advice = " The same command goes on from here." if can_resume else ""
        print(f"\nInterrupted.{advice}", file=sys.stderr)
        return 130
    except (ValueError, OSError, MemoryError, PicklingError, BrokenExecutor) as error:
        if options.debug:
            raise
        print(f"{PROGRAM}: error: {_message(error, can_resume)}", file=sys.stderr)
        return 2


def _message(error: Exception, can_resume: bool) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error) or type(error).__name__
    message = error.strerror + (f": {error.filename}" if error.filename else "")
    if can_resume and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message += ". Make room, then run the same command again"
    return message
