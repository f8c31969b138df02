"""What a random problem, a user's noise, arms with a state and the optional records cost."""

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
    made = {"one kernel": lambda rng: _gaussian, "a kernel each": _scaled_gaussian}
    times = seconds_per_step({k: _with_noise_by_instance(make) for k, make in made.items()})
    shown = {"KernelNoise": duration(times["a kernel each"])}
    ratio = f"{times['a kernel each'] / times['one kernel']:.2f} times one shared kernel"
    return [*rows, {"law": "Gaussian, made in a RandomMAB's draw", **shown, "ratio": ratio}]


def _scaled_gaussian(rng: np.random.Generator) -> Any:
    sigma = rng.uniform(0.1, 0.5)

    @sn.kernel
    def draw(source: Any, mean: float, arm: int, t: int) -> float:
        return mean + sigma * sn.normal(source)

    return draw


def _with_noise_by_instance(make: Any) -> Work:
    def draw(rng: np.random.Generator) -> sn.RestlessMAB:
        means = sn.piecewise_means(rng.random((2, 3)), [0, HORIZON // 2], HORIZON)
        return sn.RestlessMAB(means, sn.KernelNoise(make(rng)))

    return _run((sn.ResettingMOSS,), sn.RandomMAB(draw), HORIZON, 100)


def _with_a_state(nbArms: int) -> dict[str, Any]:
    peaks, noise = np.linspace(0.4, 0.9, nbArms), sn.BernoulliNoise()
    decay = np.exp(-np.arange(HORIZON) / 500)

    @sn.kernel
    def recharging(arm: int, t: int, pulls: int, idle: int) -> float:
        return peaks[arm] * min(idle + 1, 4) / 4

    stateful = sn.StatefulMAB(nbArms, recharging, noise)
    stateful.prepare(HORIZON)
    return {
        "rotting": sn.RottingMAB(np.outer(peaks, decay), noise),
        "rising": sn.RisingMAB(np.outer(peaks, 1 - decay), noise),
        "stateful": stateful,
    }


def stateful_arms() -> Rows:
    """A step on arms whose means depend on past play, relative to one on restless arms"""
    rows = []
    for policy in (sn.ResettingMOSS, sn.SlidingWindowMOSS, sn.TunedExp3S):
        for nbArms in (3, 10, 50):
            problems = {"restless": sinusoid(nbArms), **_with_a_state(nbArms)}
            works = {kind: engine(policy, TUNED, env, 200) for kind, env in problems.items()}
            times = seconds_per_step(works)
            restless = times.pop("restless")
            ratios = {kind: against(t / restless, 2, at_most=True) for kind, t in times.items()}
            row = {"policy": policy.__name__, "K": str(nbArms), "restless": duration(restless)}
            rows.append(row | ratios)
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
