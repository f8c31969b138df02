"""SelfTuningUCB against tuned rivals, on families that chose none of its constants."""

import warnings

import numpy as np
from scipy.stats import gmean

import smpy_nonstationary as sn
from smpy_nonstationary.studies.leaderboard.entries import usual_params

from .held_out import Means
from .timing import against

_GAMES, _STEPS = 40, 20_000
_TIME = np.arange(_STEPS) / _STEPS
#: The best on the leaderboard's tuned families.
_RIVALS = (sn.DiscountedGaussianThompson, sn.DUCB, sn.SlidingWindowMOSS, sn.GLRKLUCB)


def _two_states(rng: np.random.Generator) -> np.ndarray:
    is_high = np.cumsum(rng.random((4, _STEPS)) < 5 / _STEPS, axis=1) + rng.integers(2, size=(4, 1))
    return rng.uniform(0.2, 0.5, (4, 1)) + rng.uniform(0.1, 0.4, (4, 1)) * (is_high % 2)


def _fashions(rng: np.random.Generator) -> np.ndarray:
    peaks, widths = rng.random((7, 1)), rng.uniform(0.05, 0.25, (7, 1))
    return 0.1 + rng.uniform(0.1, 0.4, (7, 1)) * np.exp(-(((_TIME - peaks) / widths) ** 2))


def _bends(rng: np.random.Generator) -> np.ndarray:
    knots = np.linspace(0, 1, 6)
    return np.array([np.interp(_TIME, knots, own) for own in rng.uniform(0.25, 0.75, (3, 6))])


def _wear_and_repair(rng: np.random.Generator) -> np.ndarray:
    age = (rng.uniform(1, 5, (5, 1)) * _TIME + rng.random((5, 1))) % 1
    return rng.uniform(0.75, 0.95, (5, 1)) - 0.3 * age


def _wandering_clicks(rng: np.random.Generator) -> np.ndarray:
    walks = rng.normal(0, 0.5 / _STEPS**0.5, (4, _STEPS)).cumsum(axis=1)
    return rng.uniform(0.02, 0.06, (4, 1)) * np.exp(walks)


def _small_steps(rng: np.random.Generator) -> np.ndarray:
    steps = (rng.random((8, _STEPS)) < 10 / _STEPS) * rng.normal(0, 0.06, (8, _STEPS))
    return np.clip(rng.uniform(0.3, 0.7, (8, 1)) + steps.cumsum(axis=1), 0.02, 0.98)


_FAMILIES: dict[str, Means] = {
    "two states": _two_states,
    "fashions": _fashions,
    "bends": _bends,
    "wear and repair": _wear_and_repair,
    "wandering clicks": _wandering_clicks,
    "small steps": _small_steps,
}


def unseen() -> list[dict[str, str]]:
    """The regret of SelfTuningUCB, relative to the least of four rivals tuned for each family"""
    classes = (sn.SelfTuningUCB, *_RIVALS)
    policies = [{"archtype": cls, "params": usual_params(cls, tuned=True)} for cls in classes]
    ratios = {}
    for name, means in _FAMILIES.items():
        problem = sn.RandomMAB(lambda rng, f=means: sn.RestlessMAB(f(rng), sn.BernoulliNoise()))
        size = {"horizon": _STEPS, "repetitions": _GAMES, "n_jobs": -1}
        with warnings.catch_warnings(action="ignore"):  # of guarantees, and of grids' edges
            tuning = sn.tune({**size, "environment": [problem], "policies": policies})
        ours, *rivals = tuning.results.final_regret[0].mean(axis=1)
        ratios[name] = ours / min(rivals)
    mean = against(gmean(list(ratios.values())), 1.03, at_most=True)
    rows = [{"family": name, "ratio": f"{ratio:.2f}"} for name, ratio in ratios.items()]
    return [*rows, {"family": "geometric mean", "ratio": mean}]
