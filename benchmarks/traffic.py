"""Simulated requests, for routers with a window and without."""

import collections

import numpy as np

import smpy_nonstationary as sn


class Clock:
    def __init__(self, now=0.0):
        self.now = now

    def __call__(self):
        return self.now


def serve(rates, delay, requests=10_000, worth=float, seed=0, **settings):
    """One request a second. `delay(rng, t, arm, success)` is None for a reward that never comes.

    Returns the router and its choices.
    """
    rng, clock = np.random.default_rng(seed), Clock()
    router = sn.Router(range(len(rates)), seed=seed, clock=clock, **settings)
    calendar, arms = collections.defaultdict(list), []
    for t, coin in enumerate(np.random.default_rng([seed, 1]).random(requests).tolist()):
        clock.now = t
        decision = router.choose()
        arms.append(decision.arm)
        success = coin < rates[decision.arm]
        if (wait := delay(rng, t, decision.arm, success)) is not None:
            calendar[t + wait].append((decision, worth(success)))
        for due, reward in calendar.pop(t, ()):
            if "window" in settings:
                router.resolve(due.id, reward)
            else:
                router.observe(due.arm, reward)
    return router, np.array(arms)


def regret(rates, arms):
    return (max(rates) - np.array(rates)[arms]).sum()


def after(success_delay, failure_delay):
    return lambda rng, t, arm, success: success_delay if success else failure_delay
