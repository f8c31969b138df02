"""A progress bar that appears only on long work, as a widget in a notebook."""

import sys
import warnings
from typing import Any


def progress_bar(shown: bool | str, total: int, done: int = 0) -> Any:
    """`shown` may be the bar's title."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # without ipywidgets, tqdm says so and uses text
        from tqdm.auto import tqdm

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
