"""Sinusoidal means under two-sided Pareto noise: Wei & Srivastava's Figure 2."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 500))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 3))

means = sn.sinusoidal_means(NB_ARMS, HORIZON, offset=0.0)
noise = sn.ParetoNoise(shape=0.4, scale=0.23)
tuned = {"horizon": HORIZON, "variation_budget": BUDGET}
# MOSS expects noise of standard deviation 1/2. This noise has about 1, so we halve the rewards.
# The paper does not say whether it did; the comparison turns on it, so both are here.
scaled = {**tuned, "lower": -1.0, "amplitude": 2.0}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RestlessMAB(means, noise, name="Sinusoidal arms, Pareto noise")],
    "policies": [
        {"archtype": sn.ResettingRobustMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowRobustMOSS, "params": tuned},
        {"archtype": sn.ResettingMOSS, "params": scaled},
        {"archtype": sn.SlidingWindowMOSS, "params": {**scaled, "eta": 1.0}},
        {"archtype": sn.ResettingMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowMOSS, "params": tuned},
    ],
    "append_labels": {2: " scaled", 3: " scaled", 4: " unscaled", 5: " unscaled"},
}
