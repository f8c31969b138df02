"""Whole games of FEWA and EFF-FEWA on two rotting problems, straight from their definitions.

`python -m tests.naive.fewa_games` prints the reference regrets of tests/policies/test_rotting.py.
It takes minutes, so no test runs it.
"""

import numba
import numpy as np

ALPHA = 0.06


def falling(sizes, pulls, horizon):
    """Each arm pays +size for that many pulls, and then −size."""
    return np.outer(sizes, np.where(np.arange(horizon) < pulls, 1.0, -1.0))


#: The table of means, and the number of runs.
PROBLEMS = {
    "two arms": (falling([0.0, 0.02 * 1.25**11 / 2], 2500, 10_000), 2000),
    "ten arms": (falling([0.0, *0.001 * 10 ** (np.arange(9) / 2)], 1000, 25_000), 600),
}


@numba.njit
def pulls_of_a_game(rewards, efficient):
    K, T = rewards.shape
    cumulated, pulls, means = np.zeros((K, T + 1)), np.zeros(K, np.int64), np.zeros(K)
    for t in range(1, T + 1):
        active, h, arm = list(range(K)), 1, np.argmin(pulls)
        while len(active) > 1 and pulls[arm] >= h:
            best = -np.inf
            for k in active:
                end = pulls[k] - pulls[k] % h if efficient else pulls[k]
                means[k] = (cumulated[k, end] - cumulated[k, end - h]) / h
                best = max(best, means[k])
            width = 2 * np.sqrt(2 * ALPHA * np.log(t) / h)
            for place in range(len(active) - 1, -1, -1):
                if best - means[active[place]] > width:
                    active.pop(place)
            arm = active[0]
            for k in active:
                if pulls[k] < pulls[arm]:
                    arm = k
            h = 2 * h if efficient else h + 1
        cumulated[arm, pulls[arm] + 1] = cumulated[arm, pulls[arm]] + rewards[arm, pulls[arm]]
        pulls[arm] += 1
    return pulls


def regrets(means, runs, efficient):
    T, rng = means.shape[1], np.random.default_rng(0)
    oracle = np.sort(means, axis=None)[-T:].sum()
    games = (pulls_of_a_game(rng.normal(means), efficient) for _ in range(runs))
    return np.array([oracle - means[np.arange(T) < pulls[:, None]].sum() for pulls in games])


if __name__ == "__main__":
    for problem, (means, runs) in PROBLEMS.items():
        for name, efficient in [("FEWA", False), ("EFF-FEWA", True)]:
            found = regrets(means, runs, efficient)
            print(f"{problem}, {name}: {found.mean():.1f} ± {found.std(ddof=1):.1f}")  # noqa: T201
