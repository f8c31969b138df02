"""SelfTuningUCB as docs/self-tuning.md states it, replayed from the whole history."""

import numpy as np
from scipy import stats

DRIFTS = np.array([0.05 / 5**j for j in range(7)] + [0.0])


def clipped_history(history):
    """(t, arm, clipped reward, limits' width), from the first step at which the limits differ."""
    steps = []
    for t, (arm, reward) in enumerate(history, start=1):
        ordered = sorted(x for _, x in history[:t])
        rank = max(2, int(np.log(t)))
        if t >= rank and (steps or ordered[-rank] > ordered[rank - 1]):
            low, high = ordered[rank - 1], ordered[-rank]
            steps.append((t, arm, np.clip(reward, low, high), high - low))
    return steps


def indexes(K, history):
    """The indexes after each step of the history: an array (steps, K)."""
    found = np.full((len(history), K), np.inf)
    shared = np.full(8, 1 / 8)
    levels, P, weights, seen, means, variances, bonuses = {}, {}, {}, {}, {}, {}, {}
    noise, errors = None, 1
    own_noise, own_errors = np.zeros(K), np.ones(K)
    for t, arm, reward, width in clipped_history(history):
        noise = width**2 / 4 if noise is None else noise
        if arm not in seen:
            levels[arm], P[arm], weights[arm] = np.full(8, reward), np.ones(8), shared.copy()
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

        idle_bonus = (np.sqrt(noise) + np.ptp(list(means.values()))) / (3.3 * K * t**0.55)
        for k in seen:
            idle = t + 1 - seen[k]
            drift = 1.3 * np.sqrt(noise * (shared @ DRIFTS) * idle)
            found[t - 1, k] = means[k] + np.linalg.norm([bonuses[k], drift, idle_bonus * idle])
    return found
