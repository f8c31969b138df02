"""Wei & Srivastava's Environment 1, with a new path for each repetition, under two start rules."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 500))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 8.09))


def brownian_arms(rng, start):
    means = sn.brownian_means(NB_ARMS, HORIZON, BUDGET, start=start, seed=rng.integers(2**32))
    return sn.RestlessMAB(means, sn.BernoulliNoise())


def spread_starts(rng):
    return brownian_arms(rng, start=rng.uniform(size=NB_ARMS))


def equal_starts(rng):
    return brownian_arms(rng, start=0.5)


tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [
        sn.RandomMAB(spread_starts, name="Random Brownian paths, spread starts"),
        sn.RandomMAB(equal_starts, name="Random Brownian paths, equal starts"),
    ],
    "policies": [
        {"archtype": sn.ResettingMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowMOSS, "params": tuned},
        {"archtype": sn.DUCB, "params": tuned},
        {"archtype": sn.Rexp3, "params": tuned},
        {"archtype": sn.TunedExp3S, "params": tuned},
        {"archtype": sn.DTS, "params": {"gamma": 0.75}},  # its authors' discount
        {"archtype": sn.DTS, "params": tuned},  # D-UCB's discount: a memory of about τ steps
    ],
}
