"""A new policy against tuned baselines on random problems: a template for `tune`."""

import math
from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 10_000))
REPETITIONS = int(getenv("N", 300))
N_JOBS = int(getenv("N_JOBS", -1))


class IdleUCB(sn.KernelIndexPolicy):
    """An exponential average of each arm's rewards, plus a bonus that grows while it is idle."""

    rate: float = sn.parameter(above=0, at_most=1)
    bonus: float = sn.parameter(at_least=0)

    def new_state(self):
        return self.allocate(arms={"average": math.inf, "played_at": 0})

    @sn.kernel
    def update(s, arm, reward):
        played = s.arms[arm]
        old = played.average if played.pulls > 1 else 0.0
        played.average = old + max(s.head.rate, 1 / played.pulls) * (reward - old)
        played.played_at = s.head.t

    @sn.kernel
    def arm_index(s, arm):
        return s.arms[arm].average + s.head.bonus * math.sqrt(s.head.t - s.arms[arm].played_at)


def draw(rng):
    """Five arms, whose means are all drawn afresh at four random steps."""
    starts = [0, *sorted(1 + rng.choice(HORIZON - 1, 4, replace=False))]
    means = sn.piecewise_means(rng.random((5, 5)), starts, HORIZON)
    return sn.RestlessMAB(means, sn.BernoulliNoise())


horizon, budget = sn.from_environment("horizon"), sn.from_environment("variation_budget")
tuned = {"horizon": horizon, "variation_budget": sn.Grid(*(c * budget for c in (0.3, 1, 3, 10)))}
grids = {"rate": sn.Grid(0.05, 0.15, 0.4), "bonus": sn.Grid(0.008, 0.018, 0.04)}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RandomMAB(draw, name="Five arms, four jumps")],
    "policies": [
        {"archtype": IdleUCB, "params": grids},
        {
            "archtype": sn.SlidingWindowMOSS,
            "params": {**tuned, "eta": sn.Grid(0.003, 0.03, 0.1, 0.6)},
        },
        {"archtype": sn.DTS, "params": tuned},
        {"archtype": sn.SelfTuningUCB, "params": {}},
    ],
}
