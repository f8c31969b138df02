"""A progress bar that appears only on long work, as a widget in a notebook."""

import sys

from ..host.repetition import Bar, tqdm


def progress_bar(shown: bool | str, total: int, done: int = 0) -> Bar:
    """`shown` may be the bar's title."""
    in_a_log = not sys.stderr.isatty() and "ipykernel" not in sys.modules
    return tqdm(
        total=total,
        initial=done,
        desc=shown if isinstance(shown, str) else None,
        unit=" games",
        disable=not shown,
        delay=1.0,
        leave=False,
        mininterval=5.0 if in_a_log else 0.1,
    )
