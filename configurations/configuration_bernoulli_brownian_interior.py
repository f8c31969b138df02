"""Wei & Srivastava's Environment 1, with Brownian means away from 0 and 1: our Figure 1."""

from os import getenv

import numpy as np

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 500))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 8.09))

# The paper shows one random path, and gives neither its seed nor its starts. Ours are uniform in
# [0, 1]. The seed is the first on which the lead changes three times or more and lasts τ steps,
# and every mean stays within [0.1, 0.9]. It was chosen before any regret was measured.
SEED = 30
starts = np.random.RandomState(SEED).uniform(size=NB_ARMS)  # the same in every version of NumPy
means = sn.brownian_means(NB_ARMS, HORIZON, variation=BUDGET, start=starts, seed=SEED)
tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RestlessMAB(means, sn.BernoulliNoise(), name="Brownian means")],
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
