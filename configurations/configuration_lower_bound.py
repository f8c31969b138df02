"""The hard instance behind the minimax lower bound: Section III-B of Wei & Srivastava."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 32_000))
REPETITIONS = int(getenv("N", 100))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 3))
PATHS = int(getenv("PATHS", 1))  # how many random instances to draw

paths = [sn.lower_bound_means(NB_ARMS, HORIZON, BUDGET, seed=seed) for seed in range(PATHS)]
tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [
        sn.RestlessMAB(p, sn.BernoulliNoise(), name="Lower-bound instance") for p in paths
    ],
    "policies": [
        {"archtype": sn.ResettingMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowMOSS, "params": tuned},
        {"archtype": sn.DUCB, "params": tuned},
        {"archtype": sn.ResettingRobustMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowRobustMOSS, "params": tuned},
    ],
}
