"""The policies that restart when they detect a change, between an oracle and plain klUCB."""

from os import getenv

import smpy_nonstationary as sn

HORIZON = int(getenv("T", 10_000))
REPETITIONS = int(getenv("N", 300))
N_JOBS = int(getenv("N_JOBS", -1))

# Problem 1 of Besson, Kaufmann, Maillard and Seznec (JMLR 2022).
levels = [(0.9, 0.5, 0.3), (0.9, 0.2, 0.3), (0.1, 0.2, 0.3), (0.1, 0.7, 0.3), (0.1, 0.7, 0.5)]
means = sn.piecewise_means(levels, [HORIZON * segment // 5 for segment in range(5)], HORIZON)


def draw(rng):
    starts = [0, *sorted(1 + rng.choice(HORIZON - 1, 4, replace=False))]
    means = sn.piecewise_means(rng.random((5, 5)), starts, HORIZON)
    return sn.RestlessMAB(means, sn.BernoulliNoise())


told = {"horizon": HORIZON, "breakpoints": sn.from_environment("breakpoints")}
oracle = {"change_points": sn.from_environment("change_points")}

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "environment": [
        sn.RestlessMAB(means, sn.BernoulliNoise(), name="One arm changes at a time"),
        sn.RandomMAB(draw, name="All five arms change at random steps"),
    ],
    "policies": [
        {"archtype": sn.OracleRestartKLUCB, "params": oracle},
        {"archtype": sn.GLRKLUCB, "params": {"horizon": HORIZON}},
        {"archtype": sn.GLRKLUCB, "params": {"horizon": HORIZON, "restart": "local"}},
        {"archtype": sn.ADRBandit, "params": {}},
        {"archtype": sn.MUCB, "params": told},
        {"archtype": sn.CUSUMUCB, "params": told},
        {"archtype": sn.KLUCB, "params": {}},
    ],
}
