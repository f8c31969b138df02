"""What a random problem, a user's noise and the optional records cost."""

from typing import Any

import numpy as np

import smpy_nonstationary as sn

from .timing import HORIZON, TUNED, Work, against, duration, engine, seconds_per_step, sinusoid

Rows = list[dict[str, str]]
FIVE = (sn.ResettingMOSS, sn.SlidingWindowMOSS, sn.DUCB, sn.TunedExp3S, sn.DTS)


def _run(classes: tuple[type, ...], environment: Any, horizon: int, repetitions: int) -> Work:
    params = {fact: sn.from_environment(fact) for fact in ("horizon", "variation_budget")}
    configuration = {
        "horizon": horizon,
        "repetitions": repetitions,
        "environment": [environment],
        "policies": [{"archtype": cls, "params": params} for cls in classes],
    }

    def work() -> int:
        assert not sn.simulate(configuration).errors
        return len(classes) * horizon * repetitions

    return work


def _jumping(horizon: int) -> sn.RandomMAB:
    def draw(rng: np.random.Generator) -> sn.RestlessMAB:
        starts = [0, *np.sort(rng.choice(np.arange(1, horizon), 4, replace=False))]
        means = sn.piecewise_means(rng.random((5, 5)), starts, horizon)
        return sn.RestlessMAB(means, sn.BernoulliNoise())

    return sn.RandomMAB(draw)


def random_problems() -> Rows:
    """A step on a new instance for each game, with its own tuning, and on a fixed problem"""
    cases = {
        "five policies": (FIVE, 20_000, 1.5),
        "the five fastest": ((*FIVE[:4], sn.Rexp3), 20_000, 1.5),
        "SW-MOSS alone": ((sn.SlidingWindowMOSS,), 5000, None),
    }
    rows = []
    for name, (classes, horizon, target) in cases.items():
        problem = _jumping(horizon)
        problems = {"fixed": problem.instance(0), "random": problem}
        times = seconds_per_step({k: _run(classes, p, horizon, 200) for k, p in problems.items()})
        ratio = times["random"] / times["fixed"]
        shown = against(ratio, target, at_most=True) if target else f"{ratio:.2f}"
        durations = {kind: duration(seconds) for kind, seconds in times.items()}
        rows.append({"policies": name, "T": f"{horizon:,}", **durations, "ratio": shown})
    return rows


@sn.kernel
def _coin(source: Any, mean: float, arm: int, t: int) -> float:
    return 1.0 * (sn.uniform(source) < mean)


@sn.kernel
def _gaussian(source: Any, mean: float, arm: int, t: int) -> float:
    return mean + 0.5 * sn.normal(source)


def own_noise() -> Rows:
    """A step of R-MOSS, the fastest policy, under a built-in noise and the same law as a kernel"""
    laws = {
        "Bernoulli": (sn.BernoulliNoise(), _coin),
        "Gaussian": (sn.GaussianNoise(0.5), _gaussian),
    }
    means, rows = sn.sinusoidal_means(3, HORIZON), []
    for name, (noise, draw) in laws.items():
        noises = {"built in": noise, "KernelNoise": sn.KernelNoise(draw)}
        times = seconds_per_step(
            {
                k: engine(sn.ResettingMOSS, TUNED, sn.RestlessMAB(means, n), 500)
                for k, n in noises.items()
            }
        )
        ratio = against(times["KernelNoise"] / times["built in"], 2, at_most=True)
        rows.append({"law": name, **{k: duration(t) for k, t in times.items()}, "ratio": ratio})
    return rows


def records() -> Rows:
    """A step of SW-MOSS with each record"""
    names = ("nothing", "curves", "choices", "rewards")
    works = {
        name: engine(
            sn.SlidingWindowMOSS, TUNED, sinusoid(), 500, record=[] if name == "nothing" else [name]
        )
        for name in names
    }
    return [{"record": name, "a step": duration(t)} for name, t in seconds_per_step(works).items()]
