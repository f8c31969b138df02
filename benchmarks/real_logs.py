"""False changes and coverage on logs with what real ones have: noisy days, and shared swings.

It takes about a quarter of an hour: `python -m benchmarks.real_logs [NAME ...]`.
"""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import smpy_nonstationary as sn
from smpy_nonstationary.studies.comparison.estimate import estimate_means
from smpy_nonstationary.tables.counts import Counts
from smpy_nonstationary.utils.arrays import Floats
from smpy_nonstationary.utils.text import markdown_table

#: No constant of the estimate was chosen on these.
SEEDS = range(20_000, 20_200)
_START = pd.Timestamp("2025-03-01")


class Days(NamedTuple):
    """Constant rates, each times factors with a mean of 1 that are drawn anew each day."""

    days: int = 40
    rates: tuple[float, ...] = (0.05, 0.055, 0.045)
    #: A day, for all the arms or for each.
    trials: int | tuple[int, ...] = 4000
    #: The standard deviations of each arm's own factor, and of one that all share.
    own: float | tuple[float, ...] = 0.15
    shared: float = 0.0
    #: "counts", a "log" with a time for each request, or such a log of "amounts".
    form: str = "counts"
    is_skewed: bool = False
    #: The standard deviation of the logarithm of a day's traffic.
    surges: float = 0.0
    #: The correlation of a factor with that of the day before.
    memory: float = 0.0
    #: A change that lasts: the first arm's rate is multiplied by this from halfway.
    step: float = 1.0

    def _lasting(self) -> Floats:
        rates = np.repeat(np.array(self.rates)[:, None], self.days, axis=1)
        rates[0, self.days // 2 :] *= self.step
        return rates

    def truth(self) -> Floats:
        return self._lasting().mean(axis=1)

    def _factors(self, source: np.random.Generator, spread: Floats) -> Floats:
        draws = source.normal(size=(len(spread), self.days))
        for day in range(1, self.days):
            fresh = np.sqrt(1 - self.memory**2) * draws[:, day]
            draws[:, day] = self.memory * draws[:, day - 1] + fresh
        draws *= spread[:, None]
        return np.exp(draws - spread[:, None] ** 2 / 2) if self.is_skewed else 1 + draws

    def counts(self, seed: int) -> Counts:
        source, arms = np.random.default_rng(seed), len(self.rates)
        rates = self._lasting() * self._factors(source, np.broadcast_to(self.own, arms))
        rates = (rates * self._factors(source, np.array([self.shared]))).clip(0, 1).ravel()
        traffic = source.lognormal(0, self.surges, self.days)
        trials = np.outer(np.broadcast_to(self.trials, arms), traffic).round().astype(int).ravel()
        arm, day = np.divmod(np.arange(len(trials)), self.days)
        if self.form == "counts":
            dates, successes = _START + pd.to_timedelta(day, "D"), source.binomial(trials, rates)
            rows = pd.DataFrame({"date": dates, "arm": arm, "n": trials, "k": successes})
            return sn.read_table(rows, arm="arm", successes="k", trials="n")
        arm, day, rates = (own.repeat(trials) for own in (arm, day, rates))
        rewards = 1.0 * (source.random(len(rates)) < rates)
        if self.form == "amounts":
            rewards *= source.lognormal(-0.5, 1, len(rates))  # whose mean is 1
        seconds = 86_400 * day + source.integers(86_400, size=len(day))
        times = _START + pd.to_timedelta(seconds, "s")
        rows = pd.DataFrame({"time": times, "arm": arm, "reward": rewards})
        return sn.read_table(rows, arm="arm", reward="reward")


class Routed(NamedTuple):
    """A log of constant means plus a shared swing, which is a function of time from 0 to 1."""

    swing: Callable[[Floats], Floats]
    means: tuple[float, ...] = (0.80, 0.77, 0.74)
    rows: int = 40_000
    #: If not, the first arm has most of the traffic in good times, and the second in bad ones.
    has_router: bool = True
    #: A change of the first arm's own, from halfway.
    step: float = 0.0

    def _means(self) -> Floats:
        passed = np.arange(self.rows) / self.rows
        means = np.add.outer(self.means, self.swing(passed))
        means[0] += self.step * (passed >= 0.5)
        return means

    def truth(self) -> Floats:
        return self._means().mean(axis=1)

    def counts(self, seed: int) -> Counts:
        source, means, arms = np.random.default_rng(seed), self._means(), len(self.means)
        rewards, steps = 1 * (source.random(means.shape) < means), np.arange(self.rows)
        if self.has_router:
            router, played = sn.Router(range(arms), min_share=0.02, seed=seed), []
            for outcomes in rewards.T.tolist():
                arm, _ = router.choose()
                router.observe(arm, outcomes[arm])
                played.append(arm)
        else:
            favourite = 1 * (means[-1] < means[-1].mean())
            is_random = source.random(self.rows) < 0.2
            played = np.where(is_random, source.integers(arms, size=self.rows), favourite)
        rows = pd.DataFrame({"step": steps, "arm": played, "reward": rewards[played, steps]})
        return sn.read_table(rows, arm="arm", reward="reward")


def wave(cycles: float, amplitude: float = 0.1) -> Callable[[Floats], Floats]:
    return lambda passed: amplitude * np.sin(2 * np.pi * cycles * passed)


NOISY = {
    "40 days, 3 arms near 5%, 4,000 trials a day, a factor of 15%": Days(),
    "no factor": Days(own=0),
    "a factor of 5%": Days(own=0.05),
    "a factor of 30%": Days(own=0.3),
    "a log-normal factor of 30%": Days(own=0.3, is_skewed=True),
    "a factor in one arm only": Days(own=(0, 0.15, 0)),
    "one factor for all arms": Days(own=0, shared=0.15),
    "both kinds of factor": Days(own=0.1, shared=0.2),
    "7 days": Days(days=7),
    "7 days, one factor for all arms": Days(days=7, own=0, shared=0.15),
    "14 days, 2 arms": Days(days=14, rates=(0.05, 0.055)),
    "365 days": Days(days=365),
    "10 arms from 1% to 10%": Days(rates=tuple(np.linspace(0.01, 0.1, 10))),
    "rates near 80%, a factor of 5%": Days(rates=(0.8, 0.77, 0.74), own=0.05),
    "300 trials a day": Days(trials=300),
    "100,000 trials a day": Days(trials=100_000),
    "8,000, 500 and 500 trials a day": Days(trials=(8000, 500, 500)),
    "traffic that varies from day to day": Days(surges=0.7),
    "a log of requests, 1,000 a day near 20%": Days(40, (0.2, 0.22, 0.18), 1000, form="log"),
    "a log of 14 days, one factor for all arms": Days(14, (0.2, 0.22), 1000, 0, 0.15, "log"),
    "a log of amounts": Days(rates=(0.5, 0.55, 0.45), trials=500, form="amounts"),
    "factors that correlate by 0.5 with the day before": Days(memory=0.5),
}
STEPS = {
    "5% to 5.75%, no factor": Days(own=0, step=1.15),
    "5% to 7% in 7 days, no factor": Days(days=7, own=0, step=1.4),
    "5% to 7%, a factor of 15%": Days(step=1.4),
    "20% to 28%, the same in a log": Days(40, (0.2, 0.22, 0.18), 1000, form="log", step=1.4),
    "5% to 6%, one factor of 30% for all arms": Days(own=0, shared=0.3, step=1.2),
}
SWINGS = {
    "7 waves of 0.1": Routed(wave(7)),
    "2 waves of 0.15": Routed(wave(2, 0.15)),
    "40 waves of 0.1": Routed(wave(40)),
    "a fall of 0.3 over the log": Routed(lambda passed: 0.15 - 0.3 * passed),
    "a rise of 0.3 over the log": Routed(lambda passed: 0.3 * passed - 0.15),
    "no swing": Routed(wave(0)),
    "5 arms, 7 waves": Routed(wave(7), (0.6, 0.57, 0.54, 0.5, 0.4)),
    "2 arms, 3 waves, 10,000 rows": Routed(wave(3), (0.5, 0.45), 10_000),
    "90 waves, the better arm in the bad hours": Routed(wave(90), (0.5, 0.53), has_router=False),
    "30 waves, the same": Routed(wave(30), (0.5, 0.53), has_router=False),
    "7 waves, and the best arm falls by 0.15": Routed(wave(7), step=-0.15),
}


def facts(kind: Days | Routed, seed: int) -> dict[str, float]:
    estimate = estimate_means(kind.counts(seed))
    arms = estimate.arms
    truth, found = kind.truth()[arms.index.astype(int)], arms["estimate"].to_numpy()
    best = int(truth.argmax())
    errors = np.delete(abs(found - truth - (found - truth)[best]), best)
    return {
        "a change found": estimate.has_changes,
        "of an arm's own": any(estimate.changes.own),
        "intervals that cover": ((arms["ci_low"] <= truth) & (truth <= arms["ci_high"])).mean(),
        "of leads": (errors <= np.delete(estimate.lead_margins(best), best)).mean(),
        "best arm named": found.argmax() == best,
        "by the plain mean": arms["mean"].argmax() == best,
    }


def _shares(kinds: dict[str, Days] | dict[str, Routed], files: int) -> Iterator[dict[str, str]]:
    for name, kind in kinds.items():
        shares = pd.DataFrame(facts(kind, seed) for seed in SEEDS[:files]).mean()
        yield {"data": name, **shares.map("{:.1%}".format)}


def noisy_days() -> Iterator[dict[str, str]]:
    """Of 200 files with no lasting change. Each row differs from the first as it says"""
    return _shares(NOISY, 200)


def lasting_changes() -> Iterator[dict[str, str]]:
    """Of 200 such files in which one arm changes halfway"""
    return _shares(STEPS, 200)


def shared_swings() -> Iterator[dict[str, str]]:
    """Of 50 logs of a router, whose arms swing together"""
    return _shares(SWINGS, 50)


def verdicts() -> Iterator[dict[str, str | int]]:
    """Of the first 20 files of some of those kinds, with 20 repetitions"""
    kinds = {
        "noisy days": Days(trials=1000),
        "noisy days, and the worst arm doubles": Days(40, (0.04, 0.055, 0.05), 1000, step=2),
        "7 shared waves": SWINGS["7 waves of 0.1"],
    }
    for name, kind in kinds.items():
        found = (sn.compare(kind.counts(seed), repetitions=20, n_jobs=1) for seed in SEEDS[:20])
        yield {"data": name, "forgetting pays": sum(own.forgetting_pays for own in found)}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (noisy_days, lasting_changes, shared_swings, verdicts)}
    for part in [parts[name] for name in sys.argv[1:] or parts]:
        print(f"\n{part.__doc__}:\n\n{markdown_table(pd.DataFrame(part()))}", flush=True)
