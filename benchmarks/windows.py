"""The policies that look at many windows or at unbounded rewards, against the host's SWUCB."""

import numpy as np

import smpy_nonstationary as sn
from smpy_nonstationary.studies.configuration_files import load

from SMPyBandits import Policies as host

from .peers import Rows, stock
from .timing import HORIZON, against, duration, engine, seconds_per_step, sinusoid


def _rotting(name: str) -> sn.RottingMAB:
    configuration = load(name).configuration
    (environment,) = configuration["environment"]
    environment.prepare(configuration["horizon"])
    return environment


def windows() -> Rows:
    """A step on one core, against SWUCB in the stock Evaluator on the same problem"""
    abrupt = {"horizon": HORIZON, "breakpoints": 7}
    restless = [
        (sn.SlidingWindowLBSDA, abrupt),
        (sn.SlidingWindowGaussianThompson, abrupt),
        (sn.DiscountedGaussianThompson, abrupt),
    ]
    efficient = sn.EfficientRAWUCB, sn.EfficientFEWA
    rested = [(sn.RAWUCB, {}), *((cls, {"grid": m}) for cls in efficient for m in (2, 1.1))]
    rows = []
    for name, problem, repetitions, policies in [
        ("sinusoid", sinusoid(), 200, restless),
        ("two rotting arms", _rotting("rotting_two_arms"), 100, rested),
        ("ten rotting arms", _rotting("rotting_ten_arms"), 20, rested),
    ]:
        works = {
            str(cls(problem.nbArms, **params)): engine(cls, params, problem, repetitions)
            for cls, params in policies
        }
        times = seconds_per_step(works | {"host": stock(host.SWUCB, {"tau": 203}, problem)}, 3)
        slow = times.pop("host")
        rows += [
            {
                "problem": name,
                "policy": label,
                "simulate": duration(fast),
                "SWUCB": duration(slow),
                "times the host": against(slow / fast, 200),
            }
            for label, fast in times.items()
        ]
    return rows


def long_games() -> Rows:
    """Exact RAW-UCB on two arms: a step in short games and in long ones, and one whole long game"""

    def one_drop(horizon: int) -> sn.RottingMAB:
        falling = np.where(np.arange(horizon) < horizon / 4, 0.116, -0.116)
        return sn.RottingMAB(np.array([np.zeros(horizon), falling]), sn.GaussianNoise(1.0))

    def steady_fall(horizon: int) -> sn.RottingMAB:
        """The worst case: every reward is on the hull."""
        return sn.RottingMAB(1 - np.outer([1, 2], np.arange(horizon) / horizon), sn.NoNoise())

    rows = []
    # Several long games share the cost of setting a run up, as the short ones do.
    for name, problem, games, has_targets in [
        ("one drop, normal noise", one_drop, 4, True),
        ("a steady fall, no noise", steady_fall, 1, False),
    ]:
        sizes = (10**4, 100), (10**6, games), (10**6, 1)
        works = {(T, N): engine(sn.RAWUCB, {}, problem(T), N) for T, N in sizes}
        short, long, alone = map(seconds_per_step(works, rounds=3).__getitem__, sizes)
        figures = {"ratio": (long / short, 2), "seconds for one long game": (alone * 10**6, 1)}
        shown = {
            column: against(value, target, at_most=True) if has_targets else f"{value:.2f}"
            for column, (value, target) in figures.items()
        }
        rows.append({"means": name, "T = 10⁴": duration(short), "T = 10⁶": duration(long), **shown})
    return rows
