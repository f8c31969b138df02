"""The policies whose worst cases `reproduce` compares, on a leader that rotates."""

import math
from os import getenv

import numpy as np

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 200))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 3))
BUDGET = float(getenv("V", 3))

# The command `worst-case` takes K and V from this environment, and then searches for worse ones.
CHANGES = max(math.ceil(4 * BUDGET), 1)
leads = np.arange(CHANGES + 1)[:, None] % NB_ARMS == np.arange(NB_ARMS)
starts = np.arange(CHANGES + 1) * HORIZON // (CHANGES + 1)
means = sn.piecewise_means(0.4 + leads * BUDGET / CHANGES, starts, HORIZON)
tuned = {"horizon": HORIZON, "variation_budget": BUDGET}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RestlessMAB(means, sn.BernoulliNoise(), name="A leader that rotates")],
    "policies": [
        {"archtype": sn.ResettingMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowMOSS, "params": tuned},
        {"archtype": sn.DUCB, "params": tuned},
        {"archtype": sn.ResettingRobustMOSS, "params": tuned},
        {"archtype": sn.SlidingWindowRobustMOSS, "params": tuned},
        {"archtype": sn.Rexp3, "params": tuned},
        {"archtype": sn.TunedExp3S, "params": tuned},
        {"archtype": sn.DTS, "params": tuned},
        {"archtype": sn.ResettingMOSS, "params": {"period": HORIZON}, "label": "MOSS"},
        {"archtype": sn.GLRKLUCB, "params": {"horizon": HORIZON}},
        {"archtype": sn.SelfTuningUCB, "params": {}},
    ],
}
