"""Whole commands by the wall clock, against another installation."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from .timing import against, duration

_DRIFT = """\
import smpy_nonstationary as sn

env = sn.RestlessMAB(sn.sinusoidal_means(3, 5000), sn.BernoulliNoise())
tuned = {"horizon": 5000, "variation_budget": env.variation}
policies = [
    {"archtype": sn.SlidingWindowMOSS, "params": tuned},
    {"archtype": sn.DUCB, "params": tuned},
    {"archtype": sn.SelfTuningUCB, "params": {}},
]
configuration = {"horizon": 5000, "repetitions": 200, "environment": [env], "policies": policies}
"""
_PROGRAM = ("-m", "smpy_nonstationary")
_RUN = (*_PROGRAM, "run", "drift.py")
_CHOOSE = ("-c", "import smpy_nonstationary as sn; sn.Router(['a', 'b']).choose()")
_COLUMNS = ("--arm", "variant", "--successes", "clicks", "--trials", "views", "--time", "day")


class _Row(NamedTuple):
    title: str
    arguments: Sequence[str]
    #: Whether each round starts with no compiled code. If not, an uncounted round compiles it.
    is_cold: bool
    rounds: int
    target: float


ROWS = {
    "cold": _Row("run, the first time", _RUN, True, 3, 0.7),
    "warm": _Row("run again", _RUN, False, 5, 0.7),
    "router": _Row("a Router's first choice, once compiled", _CHOOSE, False, 5, 0.5),
    "figures": _Row("make figures, the first time", (*_PROGRAM, "reproduce"), True, 1, 0.6),
    "compare": _Row(
        "compare on 40 rows of counts, once compiled",
        (*_PROGRAM, "compare", "steady.csv", *_COLUMNS),
        False,
        3,
        0.4,
    ),
    "change": _Row(
        "the same, when the best arm changes",
        (*_PROGRAM, "compare", "changing.csv", *_COLUMNS),
        False,
        1,
        0.4,
    ),
}


def _write_inputs(folder: Path) -> None:
    """A configuration, and 20 days of two variants with 2.4 million trials in all."""
    (folder / "drift.py").write_text(_DRIFT)
    counts = pd.DataFrame({"day": np.repeat(range(20), 2), "variant": ["a", "b"] * 20})
    for name, later in {"steady": 0.045, "changing": 0.055}.items():
        rates = np.where(counts["variant"] == "a", 0.05, np.where(counts["day"] < 12, 0.045, later))
        clicks = np.random.default_rng(0).binomial(60_000, rates)
        counts.assign(views=60_000, clicks=clicks).to_csv(folder / f"{name}.csv", index=False)


def _seconds(python: Path, arguments: Sequence[str], cache: Path) -> float:
    """In a new folder, so that there is nothing to resume or to replace."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH"):
        environment.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder))
        started = time.perf_counter()
        done = subprocess.run(
            [python, *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(f"{python} {' '.join(arguments)} failed:\n{done.stderr}")
    return seconds


def _medians(row: _Row, pythons: Sequence[Path]) -> list[float]:
    """The installations take turns."""
    times: list[list[float]] = [[] for _ in pythons]
    with tempfile.TemporaryDirectory() as caches:
        for turn in range(row.rounds if row.is_cold else row.rounds + 1):
            for number, python in enumerate(pythons):
                cache = Path(caches, f"{number}-{turn if row.is_cold else 0}")
                times[number].append(_seconds(python, row.arguments, cache))
    return [statistics.median(own[-row.rounds :]) for own in times]


def commands(other: Path, rows: Sequence[str]) -> list[dict[str, str]]:
    """Whole commands by the wall clock, in turns with another installation (medians)"""
    table = []
    for row in map(ROWS.__getitem__, rows):
        before, now = _medians(row, [other.absolute() / "bin" / "python", Path(sys.executable)])
        times = {"the other": duration(before), "this one": duration(now)}
        ratio = against(now / before, row.target, at_most=True)
        table.append({"command": row.title, **times, "ratio": ratio})
    return table
