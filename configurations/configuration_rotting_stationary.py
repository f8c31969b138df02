"""FEWA against UCB1 on two arms that do not rot: Appendix F of Seznec et al."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 500))
N_JOBS = int(getenv("N_JOBS", -1))


def two_arms(gap):
    means = [[gap] * HORIZON, [0.0] * HORIZON]
    return sn.RottingMAB(means, sn.GaussianNoise(1.0), name=f"Two stationary arms, gap {gap}")


configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [two_arms(0.14), two_arms(1)],
    "policies": [
        {"archtype": sn.FEWA, "params": {"alpha": 0.01}},
        {"archtype": sn.FEWA, "params": {"alpha": 0.06}},
        {"archtype": sn.FEWA, "params": {"alpha": 0.25}},
        {"archtype": sn.UCB1, "params": {}},
    ],
}
