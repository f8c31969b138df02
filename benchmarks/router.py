"""What the router costs, in time and in regret."""

from collections.abc import Callable

import numpy as np
from scipy.stats import gmean

import smpy_nonstationary as sn
from smpy_nonstationary.live.routing import DEFAULT_FLOOR, draw

from SMPyBandits.Policies import MOSSH

from .timing import against, duration, seconds_per_step
from .traffic import after, regret, serve

_STEPS = 5000
_REQUESTS, _BATCH, _GAMES = 10**6, 100, 10
_DISCOUNTS = 0.9999, 0.99999
Problem = Callable[[np.random.Generator], sn.RestlessMAB]


def router_step() -> list[dict[str, str]]:
    """One choice and its reward, from Python, with four arms"""
    names, coins = list("abcd"), (np.random.default_rng(0).random(_STEPS) < 0.5).tolist()

    def host() -> int:
        policy = MOSSH(4, _STEPS)
        policy.startGame()
        for coin in coins:
            policy.getReward(policy.choice(), coin)
        return _STEPS

    def routed(available: list[str] | None) -> int:
        router = sn.Router(names)
        for coin in coins:
            router.observe(router.choose(available)[0], coin)
        return _STEPS

    works = {"all the arms": lambda: routed(None), "three of them": lambda: routed(names[:3])}
    times = seconds_per_step({"host": host, **works})
    return [
        {
            "available": name,
            "Router": duration(times[name]),
            "MOSSH": duration(times["host"]),
            "ratio": against(times[name] / times["host"], 1, at_most=True),
        }
        for name in works
    ]


def router_reports() -> list[dict[str, str]]:
    """The regret over 30,000 requests to arms of 0.9, 0.8 and 0.7, by when rewards are reported"""
    rates, rows = [0.9, 0.8, 0.7], []
    delays = {  # each with a window that is just long enough
        "all at once": (after(0, 0), 1),
        "5% are lost": (lambda rng, *_: None if rng.random() < 0.05 else 0, 1),
        "successes alone": (after(0, None), 1),
        "all after 1,000": (after(1000, 1000), 1001),
        "successes after 20, failures after 1,000": (after(20, 1000), 21),
        "failures after 20, successes after 1,000": (after(1000, 20), 1001),
    }
    for name, (delay, window) in delays.items():
        row = {"rewards": name}
        for column, settings in {"by arm": {}, "with a window": {"window": window}}.items():
            games = (serve(rates, delay, 30_000, seed=n, **settings)[1] for n in range(_GAMES))
            row[column] = f"{np.mean([regret(rates, arms) for arms in games]):.0f}"
        rows.append(row)
    return rows


class Floored(sn.SelfTuningUCB):
    """What a `Router` plays at its defaults, as a policy that the engine runs compiled."""

    @sn.kernel
    def choose(s, allowed):
        return draw(s, allowed, allowed, DEFAULT_FLOOR / len(s.arms))


def _changes(rng: np.random.Generator, count: int) -> list[int]:
    """Step 0, and then a random step in each of `count` equal parts of the game's middle."""
    places = (np.arange(count) + rng.uniform(0.1, 0.9, count)) / count
    return [0, *(_REQUESTS * (0.1 + 0.8 * places)).astype(int)]


def _problem(means: object, changes: list[int], noise: sn.Noise | None = None) -> sn.RestlessMAB:
    path = sn.piecewise_means(means, changes, _REQUESTS)
    return sn.RestlessMAB(path, noise or sn.BernoulliNoise(), feedback=sn.Batched(_BATCH))


def _payments(rng: np.random.Generator) -> sn.RestlessMAB:
    """Each of the two best routes has two outages, of 5,000 to 20,000 requests."""
    usual = np.array([0.95, 0.93, 0.9, 0.85]) + rng.uniform(-0.005, 0.005, 4)
    means, changes = [usual], [0]
    for outage, start in enumerate(_changes(rng, 4)[1:]):
        means += [np.where(np.arange(4) == outage % 2, rng.uniform(0, 0.6), usual), usual]
        changes += [start, start + rng.integers(5000, 20_000)]
    return _problem(means, changes)


def _clicks(rng: np.random.Generator, rate: float) -> sn.RestlessMAB:
    """The best of four arms swaps with the worst."""
    return _problem(rate * np.array([[1.3, 1, 0.9, 0.7], [0.7, 1, 0.9, 1.3]]), _changes(rng, 1))


def _adverts(rng: np.random.Generator) -> sn.RestlessMAB:
    """Click rates of 0.5% to 4%. Three times, a third of the adverts get new ones."""
    means = [rng.uniform(0.005, 0.04, 30)]
    for _ in range(3):
        means.append(np.where(rng.random(30) < 1 / 3, rng.uniform(0.005, 0.04, 30), means[-1]))
    return _problem(means, _changes(rng, 3))


def _revenue(prices: tuple[float, ...]) -> Problem:
    """Offers that earn $0.50 to $1 a request, which is drawn anew twice.

    Rewards are divided by the largest price, as the rival needs. The router ignores their scale.
    """
    scaled = np.array(prices) / max(prices)

    @sn.kernel
    def sale(source, mean, arm, t):
        return scaled[arm] * (sn.uniform(source) < mean / scaled[arm])

    noise = sn.KernelNoise(sale)
    shape = 3, len(prices)
    return lambda rng: _problem(rng.uniform(0.5, 1, shape) / max(prices), _changes(rng, 2), noise)


def router_regret() -> list[dict[str, str]]:
    """The default router's regret over 10⁶ requests in batches of 100, relative to that of DTS"""
    problems: dict[str, Problem] = {
        "payments with outages": _payments,
        "clicks at 0.1%, with a swap": lambda rng: _clicks(rng, 0.001),
        "clicks at 2%, with a swap": lambda rng: _clicks(rng, 0.02),
        "30 adverts": _adverts,
        "revenue at equal prices": _revenue((20, 20, 20, 20)),
        "revenue at unequal prices": _revenue((10, 20, 50, 200)),
    }
    policies = [
        {"archtype": Floored, "params": {}},
        {"archtype": sn.DTS, "params": {"gamma": sn.Grid(*_DISCOUNTS)}},
    ]
    size = {"horizon": _REQUESTS, "repetitions": _GAMES, "n_jobs": -1}
    rows, ratios = [], []
    for name, problem in problems.items():
        results = sn.simulate(
            {**size, "environment": [sn.RandomMAB(problem)], "policies": policies}
        )
        ours, *rivals = results.final_regret[0].mean(axis=1)
        ratios.append(ours / min(rivals))
        row = {"problem": name, "Router": f"{ours:.1f}"}
        for gamma, rival in zip(_DISCOUNTS, rivals, strict=True):
            row[f"DTS, γ = {gamma}"] = f"{rival:.1f}"
        rows.append(row | {"ratio to the better": f"{ratios[-1]:.2f}"})
    overall = against(gmean(ratios), 1.25, at_most=True)
    return [*rows, {"problem": "geometric mean", "ratio to the better": overall}]
