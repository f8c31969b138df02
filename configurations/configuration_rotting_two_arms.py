"""One constant arm, and one that drops by L after T/4 pulls: Seznec et al.'s first experiment."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 10_000))
REPETITIONS = int(getenv("N", 100))
N_JOBS = int(getenv("N_JOBS", -1))
DROP = float(getenv("L", 0.02 * 1.25**11))  # the paper sweeps 0.02 * 1.25**i for i up to 29

means = [lambda pulls: 0.0, lambda pulls: DROP / 2 if pulls < HORIZON / 4 else -DROP / 2]

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RottingMAB(means, sn.GaussianNoise(1.0), name=f"Two arms, L = {DROP:.3g}")],
    "policies": [
        {"archtype": sn.FEWA, "params": {}},
        {"archtype": sn.EfficientFEWA, "params": {}},
        {"archtype": sn.EfficientRAWUCB, "params": {}},
        {"archtype": sn.WSWA, "params": {"alpha": 0.2}},
        {"archtype": sn.WSWA, "params": {"alpha": 0.02}},
    ],
}
