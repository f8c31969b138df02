"""Wei & Srivastava's Environment 1, with Brownian means that all start at 0.5."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 500))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 8.09))

# The paper shows one random path and gives no seed. Ours is the first seed on which the best arm
# changes three times or more and lasts τ steps. It was chosen before any regret was measured.
means = sn.brownian_means(NB_ARMS, HORIZON, variation=BUDGET, seed=2)
tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RestlessMAB(means, sn.BernoulliNoise(), name="Brownian Bernoulli arms")],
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
