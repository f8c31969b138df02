"""How time and memory grow with the size of a run."""

import subprocess
import sys
from typing import Any

import numpy as np

import smpy_nonstationary as sn

from .timing import HORIZON, against, duration, engine, seconds_per_step, sinusoid

Rows = list[dict[str, str]]

_MEASURE_MEMORY = """
import pathlib, sys, time
import smpy_nonstationary as sn
from benchmarks.scaling import piecewise
from benchmarks.timing import engine
K, T, N = map(int, sys.argv[1:])
started = time.perf_counter()
engine(sn.SlidingWindowMOSS, {"horizon": T, "variation_budget": 3}, piecewise(K, T), N, n_jobs=-1)()
status = pathlib.Path("/proc/self/status").read_text()  # getrusage would report our parent's peak
print(1024 * int(status.partition("VmHWM:")[2].split()[0]), time.perf_counter() - started)
"""


def piecewise(nbArms: int, horizon: int) -> sn.RestlessMAB:
    levels = np.random.default_rng(0).random((10, nbArms))
    path = sn.piecewise_means(levels, range(0, horizon, horizon // 10), horizon)
    return sn.RestlessMAB(path, sn.BernoulliNoise())


def growth() -> Rows:
    """SW-MOSS's time for a step at 1, 10 and 100 times the usual size"""

    def run(K: int = 3, T: int = HORIZON, N: int = 200) -> Any:
        params = {"horizon": T, "variation_budget": 3}
        return engine(sn.SlidingWindowMOSS, params, sinusoid(K, T), N)

    rows = []
    for name, usual in (("T", HORIZON), ("N", 200), ("K", 3)):
        times = seconds_per_step({f: run(**{name: f * usual}) for f in (1, 10, 100)}, rounds=2)
        rows.append(
            {"size": f"{name} = {usual}", **{f"× {f}": duration(t) for f, t in times.items()}}
        )
    return rows


def window() -> Rows:
    """SW-RMOSS's time for a step, over T = 500,000 of the heavy-tailed problem"""
    env = sn.RestlessMAB(sn.sinusoidal_means(3, 500_000, offset=0), sn.ParetoNoise(0.4, 0.23))
    works = {w: engine(sn.SlidingWindowRobustMOSS, {"window": w}, env, 16) for w in (100, 100_000)}
    short, long = seconds_per_step(works, rounds=3).values()
    return [
        {
            "τ = 100": duration(short),
            "τ = 100,000": duration(long),
            "ratio": against(long / short, 2, at_most=True),
        }
    ]


def memory() -> Rows:
    """The peak memory of a whole process that runs `simulate` on a piecewise path, on all cores"""
    rows = []
    for K, T, N in ((10, 10**7, 8), (5000, 10**5, 8), (3, HORIZON, 10**5)):
        command = [sys.executable, "-c", _MEASURE_MEMORY, *map(str, (K, T, N))]
        peak, seconds = map(float, subprocess.check_output(command).split())
        size = {"K": f"{K:,}", "T": f"{T:,}", "repetitions": f"{N:,}"}
        rows.append({**size, "GB": against(peak / 1e9, 1, at_most=True), "time": duration(seconds)})
    return rows
