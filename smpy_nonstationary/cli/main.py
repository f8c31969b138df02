"""The entry point: one message for an error, one line for a warning, and the exit status."""

import atexit
import errno
import gc
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pickle import PicklingError
from typing import Any

from ..utils.imports import importing_libraries
from .interrupts import ending_on_ctrl_c
from .parser import PROGRAM, make_parser

#: The functions are given by name, so that a command imports only what it needs.
_COMMANDS = {
    **dict.fromkeys(("run", "tune", "sweep", "host", "plot"), "runs:execute"),
    "reproduce": "papers:print_verdicts",
    "compare": "compare:run_compare",
    "leaderboard": "leaderboard:print_leaderboard",
    "worst-case": "worst_case:print_worst_cases",
    "list": "listing:print_list",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """0 on success, 1 if a policy failed, 2 on bad input, 130 after Ctrl-C."""
    options = make_parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):  # some terminals lack the labels' Greek letters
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
            with importing_libraries():
                command = pkgutil.resolve_name(f"{__package__}.{_COMMANDS[options.command]}")
                if arguments is None:  # the process is ours, so the collector may skip the modules
                    gc.freeze()
                    gc.set_threshold(50_000)
                    atexit.register(gc.freeze)  # and need not look for garbage as it ends
            return command(options)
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
