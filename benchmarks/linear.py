"""The linear policies against their twins in plain NumPy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import smpy_nonstationary as sn
from tests.naive import linear as naive

from .timing import Work, against, duration, engine, seconds_per_step

HORIZON, GAMES = 6000, 50
SIZES = (2, 50), (10, 10)
POLICIES: dict[str, dict[str, Any]] = {
    "LinUCB": {},
    "SlidingWindowLinUCB": {"window": 170},
    "DiscountedLinUCB": {"gamma": 0.994},
    "LinearThompson": {"gamma": 0.994},
}


def _in_numpy(make: Callable[[], Any], env: sn.LinearMAB) -> Work:
    """One game, whose rewards are drawn beforehand."""
    rewards = np.random.default_rng(0).normal(env.get_allMeans().T)
    return lambda: len(naive.play(make(), env.features, rewards))


def linear() -> list[dict[str, object]]:
    """A step of each linear policy in `simulate`, and in plain NumPy"""
    rng, rows = np.random.default_rng(0), []
    for dimension, nbArms in SIZES:
        scale = dimension**-0.5
        levels = rng.uniform(-scale, scale, (4, dimension))
        theta = sn.piecewise_means(levels, [0, 1000, 2000, 3000], HORIZON)
        features = rng.uniform(-scale, scale, (HORIZON, nbArms, dimension))
        env = sn.LinearMAB(theta, features, sn.GaussianNoise(1))
        for name, memory in POLICIES.items():
            params = {"dimension": dimension, **memory}
            draws = {"normals": rng.standard_normal} if name == "LinearThompson" else {}
            twin = functools.partial(getattr(naive, name), **params, **draws)
            ours = engine(getattr(sn, name), params, env, GAMES)
            times = seconds_per_step({"ours": ours, "NumPy": _in_numpy(twin, env)}, rounds=3)
            ratio = against(times["NumPy"] / times["ours"], 30)
            shown = {who: duration(seconds) for who, seconds in times.items()}
            rows.append({"policy": name, "d": dimension, "K": nbArms, **shown, "ratio": ratio})
    return rows
