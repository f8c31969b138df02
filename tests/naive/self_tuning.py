"""SelfTuningUCB as docs/self-tuning.md states it, replayed from the whole history."""

from collections import namedtuple

import numpy as np
from scipy import stats

DRIFTS = np.array([0.05 / 5**j for j in range(7)] + [0.0])
Arm = namedtuple("Arm", "seen mean bonus levels P weights noise")
Filters = namedtuple("Filters", "noise drift arms")


def clipped_history(history, keeps_early):
    """(t, arm, clipped mean, count, limits' width), from the first step when the limits differ."""
    steps = []
    for t, (arm, reward) in enumerate(history, start=1):
        ordered = sorted(x for _, x in history[:t])
        rank = max(2, int(np.log(t)))
        if t >= rank and (steps or ordered[-rank] > ordered[rank - 1]):
            low, high = ordered[rank - 1], ordered[-rank]
            given = history[:t] if keeps_early and not steps else [(arm, reward)]
            for k in sorted({k for k, _ in given}):
                own = [x for other, x in given if other == k]
                steps.append((t, k, np.clip(np.mean(own), low, high), len(own), high - low))
    return steps


def filtered(K, history, keeps_early=False):
    """What the filters hold after each reward that they learn from, by its step."""
    steps = {}
    shared = np.full(8, 1 / 8)
    levels, P, weights, seen, means, variances, bonuses = {}, {}, {}, {}, {}, {}, {}
    noise, errors = None, 1
    own_noise, own_errors = np.zeros(K), np.ones(K)
    for t, arm, reward, count, width in clipped_history(history, keeps_early):
        noise = width**2 / 4 if noise is None else noise
        if arm not in seen:
            levels[arm], P[arm], weights[arm] = (
                np.full(8, reward),
                np.ones(8) / count,
                shared.copy(),
            )
            sigma = np.sqrt(noise)
        else:
            idle = t - seen[arm]
            square = (reward - means[arm]) ** 2 / (1 + variances[arm] + idle * shared @ DRIFTS)
            errors += 1
            noise += (square - noise) / min(errors, 500)
            own_errors[arm] += 1
            own_noise[arm] += (square - own_noise[arm]) / min(own_errors[arm], 500)
            sigma = np.sqrt(max(noise, own_noise[arm]))
            predicted = P[arm] + idle * DRIFTS
            density = stats.t.pdf(reward, 7, levels[arm], sigma * np.sqrt(1 + predicted))
            gain = predicted / (1 + predicted)
            levels[arm] = (1 - gain) * levels[arm] + gain * reward
            P[arm] = (1 - gain) * predicted
            weights[arm] = (t * weights[arm] + idle / 8) * density
            weights[arm] /= weights[arm].sum()
            shared = ((t - 1) * shared + 1 / 8) * density
            shared /= shared.sum()
        seen[arm], means[arm] = t, weights[arm] @ levels[arm]
        variances[arm] = weights[arm] @ (P[arm] + ((levels[arm] - means[arm]) / sigma) ** 2)
        excess = levels[arm] + 1.3 * sigma * np.sqrt(P[arm]) - means[arm]
        bonuses[arm] = (weights[arm] @ np.maximum(excess, 0) ** 4) ** 0.25
        arms = {
            k: Arm(seen[k], means[k], bonuses[k], levels[k], P[k], weights[k], own_noise[k])
            for k in seen
        }
        steps[t] = Filters(noise, shared @ DRIFTS, arms)
    return steps


def indexes(K, history):
    """The indexes after each step of the history: an array (steps, K)."""
    found = np.full((len(history), K), np.inf)
    for t, (noise, drift, arms) in filtered(K, history).items():
        spread = np.sqrt(noise) + np.ptp([arm.mean for arm in arms.values()])
        for k, arm in arms.items():
            idle = t + 1 - arm.seen
            terms = (
                arm.bonus,
                1.3 * np.sqrt(noise * drift * idle),
                spread * idle / (3.3 * K * t**0.55),
            )
            found[t - 1, k] = arm.mean + np.linalg.norm(terms)
    return found
