"""SelfTuningUCB against tuned rivals, on random families that are not on the leaderboard."""

import warnings

import numpy as np
from scipy.special import expit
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


def _s_curves(rng: np.random.Generator) -> np.ndarray:
    first, last = rng.uniform(0.15, 0.85, (2, 5, 1))
    middles, widths = rng.uniform(0.1, 0.9, (5, 1)), rng.uniform(0.01, 0.1, (5, 1))
    return first + (last - first) * expit((_TIME - middles) / widths)


def _gaussian_process(rng: np.random.Generator) -> np.ndarray:
    """With a squared-exponential kernel, from 16 random Fourier features."""
    frequencies = rng.normal(0, rng.uniform(4, 20), (6, 16, 1))
    waves = np.cos(frequencies * _TIME + rng.uniform(0, 2 * np.pi, (6, 16, 1)))
    return expit(0.5 * waves.sum(axis=1) / 8**0.5)


def _changes_together(rng: np.random.Generator) -> np.ndarray:
    """At each of about eight breakpoints, half of the arms move."""
    segments = np.cumsum(rng.random(_STEPS) < 8 / _STEPS)
    shape = 5, segments[-1] + 1
    moves = rng.choice([-1, 0, 0, 1], shape) * rng.uniform(0.1, 0.4, shape)
    return (1 - np.abs((rng.random((5, 1)) + moves.cumsum(axis=1)) % 2 - 1))[:, segments]


def _one_good_arm(rng: np.random.Generator) -> np.ndarray:
    segments = np.cumsum(rng.random(_STEPS) < 4 / _STEPS)
    is_best = np.arange(10)[:, None] == rng.integers(10, size=segments[-1] + 1)[segments]
    return rng.uniform(0.2, 0.6) + rng.uniform(0.1, 0.3) * is_best


def _bursts(rng: np.random.Generator) -> np.ndarray:
    """Each arm twice leaps up, and then decays to its own level."""
    ages = _TIME - rng.random((2, 4, 1))
    bursts = (ages > 0) * np.exp(-np.abs(ages) / rng.uniform(0.02, 0.15, (2, 4, 1)))
    return rng.uniform(0.1, 0.3, (4, 1)) + (rng.uniform(0.1, 0.35, (2, 4, 1)) * bursts).sum(axis=0)


def _seasons_on_trends(rng: np.random.Generator) -> np.ndarray:
    first, last = rng.uniform(0.3, 0.7, (2, 3, 1))
    season = np.sin(2 * np.pi * (rng.uniform(4, 12) * _TIME + rng.random((3, 1))))
    return first + (last - first) * _TIME + rng.uniform(0.02, 0.1, (3, 1)) * season


def _two_close_arms(rng: np.random.Generator) -> np.ndarray:
    """Their gap is a Brownian bridge."""
    walk = rng.normal(0, 0.15 / _STEPS**0.5, _STEPS).cumsum()
    return rng.uniform(0.3, 0.7) + np.outer([0.5, -0.5], walk - _TIME * walk[-1])


def _fading_arms(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(0.2, 0.9, (12, 1)) * np.exp(-rng.uniform(0, 3, (12, 1)) * _TIME)


_DEVELOPMENT: dict[str, Means] = {
    "two states": _two_states,
    "fashions": _fashions,
    "bends": _bends,
    "wear and repair": _wear_and_repair,
    "wandering clicks": _wandering_clicks,
    "small steps": _small_steps,
}
#: No constant may be chosen on these. Write new ones before the rule is next changed.
_HELD_OUT: dict[str, Means] = {
    "S-curves": _s_curves,
    "Gaussian process": _gaussian_process,
    "changes together": _changes_together,
    "one good arm": _one_good_arm,
    "bursts": _bursts,
    "seasons on trends": _seasons_on_trends,
    "two close arms": _two_close_arms,
    "fading arms": _fading_arms,
}


def development() -> list[dict[str, str]]:
    """SelfTuningUCB's regret over that of the best of four tuned rivals, on development families"""
    return _against_rivals(_DEVELOPMENT)


def unseen() -> list[dict[str, str]]:
    """SelfTuningUCB's regret over that of the best of four tuned rivals, on held-out families"""
    return _against_rivals(_HELD_OUT)


def _against_rivals(families: dict[str, Means]) -> list[dict[str, str]]:
    classes = (sn.SelfTuningUCB, *_RIVALS)
    policies = [{"archtype": cls, "params": usual_params(cls, tuned=True)} for cls in classes]
    ratios = {}
    for name, means in families.items():
        problem = sn.RandomMAB(lambda rng, f=means: sn.RestlessMAB(f(rng), sn.BernoulliNoise()))
        size = {"horizon": _STEPS, "repetitions": _GAMES, "n_jobs": -1}
        with warnings.catch_warnings(action="ignore"):  # of guarantees, and of grids' edges
            tuning = sn.tune({**size, "environment": [problem], "policies": policies})
        ours, *rivals = tuning.results.final_regret[0].mean(axis=1)
        ratios[name] = ours / min(rivals)
    mean = against(gmean(list(ratios.values())), 1.03, at_most=True)
    rows = [{"family": name, "ratio": f"{ratio:.2f}"} for name, ratio in ratios.items()]
    return [*rows, {"family": "geometric mean", "ratio": mean}]
