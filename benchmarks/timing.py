"""Side-by-side timing on a noisy machine."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import smpy_nonstationary as sn

HORIZON = 5000
TUNED = {"horizon": HORIZON, "variation_budget": 3}
#: Does some work, and returns how many steps that was.
Work = Callable[[], int]


def seconds_per_step(
    works: Mapping[Any, Work], rounds: int = 5, clock: Callable[[], float] = time.process_time
) -> dict[Any, float]:
    """Each one's best time. They take turns, after a round that compiles and is not counted."""
    best = dict.fromkeys(works, float("inf"))
    for counted in [False] + [True] * rounds:
        for name, work in works.items():
            started = clock()
            steps = work()
            if counted:
                best[name] = min(best[name], (clock() - started) / steps)
    return best


def sinusoid(nbArms: int = 3, horizon: int = HORIZON) -> sn.RestlessMAB:
    return sn.RestlessMAB(sn.sinusoidal_means(nbArms, horizon), sn.BernoulliNoise())


def configuration(
    policy: Any, params: dict[str, Any], env: Any, repetitions: int, **more: Any
) -> dict[str, Any]:
    return {
        "horizon": env.horizon,
        "repetitions": repetitions,
        "n_jobs": 1,
        "verbosity": 0,
        "seed": 0,
        "environment": [env],
        "policies": [{"archtype": policy, "params": params}],
        **more,
    }


def engine(policy: Any, params: dict[str, Any], env: Any, repetitions: int, **more: Any) -> Work:
    """All of `simulate`: the checks, drawing, playing, recording and statistics."""

    def work() -> int:
        results = sn.simulate(configuration(policy, params, env, repetitions, **more))
        assert not results.errors
        return results.horizon * repetitions

    return work


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= size or unit == "ns":
            return f"{seconds / size:.3g} {unit}"
    raise AssertionError


def against(ratio: float, target: float, at_most: bool = False) -> str:
    met = ratio <= target if at_most else ratio >= target
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2f}"
    return f"{shown} ({'≤' if at_most else '≥'} {target:,g}{'' if met else ', MISSED'})"
