"""The hard instance behind the minimax lower bound, drawn afresh for each repetition."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 32_000))
REPETITIONS = int(getenv("N", 200))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 3))


def draw(rng):
    means = sn.lower_bound_means(NB_ARMS, HORIZON, BUDGET, seed=rng.integers(2**32))
    return sn.RestlessMAB(means, sn.BernoulliNoise())


tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RandomMAB(draw, name="Lower-bound instances")],
    "policies": [
        {"archtype": sn.ResettingMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowMOSS, "params": tuned},
        {"archtype": sn.DUCB, "params": tuned},
        {"archtype": sn.ResettingRobustMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowRobustMOSS, "params": tuned},
    ],
}
