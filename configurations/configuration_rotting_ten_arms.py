"""One constant arm, and nine that go from +μ to -μ: Seznec et al.'s second experiment."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 25_000))
REPETITIONS = int(getenv("N", 100))
N_JOBS = int(getenv("N_JOBS", -1))


def rotting(mu):
    return lambda pulls: mu if pulls < HORIZON / 25 else -mu  # 1000 pulls, at the paper's horizon


mus = [0.001 * 10 ** (i / 2) for i in range(9)]
means = [lambda pulls: 0.0, *map(rotting, mus)]
names = ["constant", *(f"μ = {mu:.2g}" for mu in mus)]

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [sn.RottingMAB(means, sn.GaussianNoise(1.0), name="Ten arms", arm_names=names)],
    "policies": [
        {"archtype": sn.FEWA, "params": {}},
        {"archtype": sn.EfficientFEWA, "params": {}},
        {"archtype": sn.EfficientRAWUCB, "params": {}},
        {"archtype": sn.WSWA, "params": {"alpha": 0.2}},
        {"archtype": sn.WSWA, "params": {"alpha": 0.02}},
    ],
}
