"""Late rewards on problems that no constant of SelfTuningUCB was chosen on."""

from collections.abc import Callable

import numpy as np
from scipy.stats import gmean

import smpy_nonstationary as sn

from .timing import against

GAMES = 30
Means = Callable[[np.random.Generator], np.ndarray]


def _time(horizon: int) -> np.ndarray:
    return np.arange(horizon) / horizon


def _steps(rng: np.random.Generator, levels: np.ndarray, horizon: int) -> np.ndarray:
    cuts = np.sort(rng.random(levels.shape[1] - 1))
    return levels[:, cuts.searchsorted(_time(horizon))]


def payment_routes(rng: np.random.Generator) -> np.ndarray:
    """Four routes with daily cycles. The best is degraded for a while, and another improves."""
    u = _time(100_000)
    means = np.array([[0.93], [0.9], [0.86], [0.82]])
    means = means + 0.02 * np.sin(2 * np.pi * (7 * u + rng.random((4, 1))))
    start = rng.uniform(0.15, 0.5)
    means[0, (start < u) & (u < start + 0.15)] -= 0.3
    means[2, u > rng.uniform(0.6, 0.8)] += 0.1
    return means


def _ageing_adverts(rng: np.random.Generator) -> np.ndarray:
    u = _time(200_000)
    return rng.uniform(0.02, 0.1, (6, 1)) * np.exp(-rng.uniform(0, 3, (6, 1)) * u) + 0.005


def _ramps(rng: np.random.Generator) -> np.ndarray:
    first, last = rng.uniform(0.1, 0.9, (2, 4, 1))
    return first + (last - first) * _time(50_000)


def _square_wave(rng: np.random.Generator) -> np.ndarray:
    is_high = (_time(80_000) * rng.uniform(3, 6)) % 1 < 0.5
    return np.array([0.35 + 0.3 * is_high, np.full(80_000, 0.5)])


def _sawtooth(rng: np.random.Generator) -> np.ndarray:
    return 0.3 + 0.4 * ((3 * _time(60_000) + rng.random((3, 1))) % 1)


def _seasons(rng: np.random.Generator) -> np.ndarray:
    turns = rng.uniform(0.5, 3, (5, 1)) * _time(100_000) + rng.random((5, 1))
    return rng.uniform(0.4, 0.6, (5, 1)) + 0.15 * np.sin(2 * np.pi * turns)


def _one_at_a_time(rng: np.random.Generator) -> np.ndarray:
    return np.vstack([_steps(rng, rng.beta(2, 5, (1, 3)), 150_000) for _ in range(8)])


def _common_trend(rng: np.random.Generator) -> np.ndarray:
    return _steps(rng, rng.uniform(0.4, 0.6, (3, 3)), 50_000) + 0.2 * np.sin(15 * _time(50_000))


def _many_arms(rng: np.random.Generator) -> np.ndarray:
    return _steps(rng, rng.beta(2, 2, (25, 3)), 100_000)


def _one_swap(rng: np.random.Generator) -> np.ndarray:
    return _steps(rng, np.array([[0.12, 0.08], [0.1, 0.1], [0.08, 0.13]]), 100_000)


PROBLEMS: dict[str, Means] = {
    "payment routes": payment_routes,
    "ageing adverts": _ageing_adverts,
    "ramps": _ramps,
    "square wave": _square_wave,
    "sawtooth": _sawtooth,
    "seasons": _seasons,
    "one arm at a time": _one_at_a_time,
    "common trend": _common_trend,
    "25 arms": _many_arms,
    "one small swap": _one_swap,
}
#: With the most that the geometric mean should be.
FEEDBACKS = {
    "at once": (None, 1.0),
    "batch 100": (sn.Batched(100), 1.1),
    "delay 100": (sn.Delayed(100), 1.1),
    "batch 1000": (sn.Batched(1000), 1.35),
    "delay 1000": (sn.Delayed(1000), 1.35),
}


def regrets(means: Means, feedback: object, policies: list[dict], games: int) -> np.ndarray:
    """Each policy's mean, over a new instance for each game."""
    noise, horizon = sn.BernoulliNoise(), means(np.random.default_rng(0)).shape[1]
    problem = sn.RandomMAB(lambda rng: sn.RestlessMAB(means(rng), noise, feedback=feedback))
    size = {"horizon": horizon, "repetitions": games, "n_jobs": -1}
    results = sn.simulate({**size, "environment": [problem], "policies": policies})
    return results.final_regret[0].mean(axis=1)


def held_out() -> list[dict[str, str]]:
    """The regret of SelfTuningUCB, relative to that of DTS told the true budget"""
    horizon, budget = map(sn.from_environment, ("horizon", "variation_budget"))
    budgets = sn.Grid(*(factor * budget for factor in (1, 0.1, 0.3, 3)))
    policies = [
        {"archtype": sn.SelfTuningUCB, "params": {}},
        {"archtype": sn.DTS, "params": {"horizon": horizon, "variation_budget": budgets}},
    ]
    names = *PROBLEMS, "geometric mean", "the same, against each problem's best of four budgets"
    rows = [{"problem": name} for name in names]
    for column, (feedback, target) in FEEDBACKS.items():
        found = [regrets(means, feedback, policies, GAMES) for means in PROBLEMS.values()]
        ours, *rivals = np.transpose(found)
        ratios, at_best = ours / rivals[0], ours / np.min(rivals, axis=0)
        means = against(gmean(ratios), target, at_most=True), f"{gmean(at_best):.2f}"
        for row, cell in zip(rows, [*map("{:.2f}".format, ratios), *means], strict=True):
            row[column] = cell
    return rows
