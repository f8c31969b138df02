"""Linear rewards whose parameter jumps three times, with 50 new arms at each step."""

from os import getenv

import numpy as np

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 6000))
REPETITIONS = int(getenv("N", 100))
N_JOBS = int(getenv("N_JOBS", -1))
NB_ARMS = int(getenv("K", 50))

# The abrupt problem of Russac, Vernade and Cappé (2019).
starts = [HORIZON * sixths // 6 for sixths in range(4)]
theta = sn.piecewise_means([(1, 0), (-1, 0), (0, 1), (0, -1)], starts, HORIZON)


def draw(rng):
    features = rng.uniform(-1, 1, (HORIZON, NB_ARMS, 2))
    features /= np.maximum(1, np.linalg.norm(features, axis=2, keepdims=True))
    return sn.LinearMAB(theta, features, sn.GaussianNoise(1))


common = {"dimension": sn.from_environment("dimension"), "regularization": 0.1}
tuned = {"horizon": HORIZON, "variation_budget": sn.from_environment("parameter_variation")}
gamma = 1 - ((4 + np.sqrt(2)) / (2 * HORIZON)) ** (2 / 3)  # the discount that D-LinUCB is tuned to

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RandomMAB(draw, name="Linear rewards with three jumps")],
    "policies": [
        {"archtype": sn.DiscountedLinUCB, "params": common | tuned},
        {"archtype": sn.SlidingWindowLinUCB, "params": common | tuned},
        {"archtype": sn.LinearThompson, "params": common | {"gamma": gamma}},
        {"archtype": sn.LinUCB, "params": common},
    ],
}
