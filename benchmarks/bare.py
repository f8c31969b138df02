"""Each policy as one plain numba loop over pre-drawn rewards.

They draw no rewards, record no regret, check nothing and break no ties: what is left is the
least that a loop of one game after another can cost.
"""

import numpy as np
from numba import njit

compiled = njit(error_model="numpy")


@compiled
def _largest(values):
    best = 0
    for k in range(1, len(values)):
        if values[k] > values[best]:
            best = k
    return best


@compiled
def _moss(total, n, share, eta):
    return total / n + np.sqrt(eta * max(np.log(share / n), 0.0) / n) if n else np.inf


@compiled
def resetting_moss(rewards, rng):
    K = rewards.shape[1]
    n, total, index = np.zeros(K), np.zeros(K), np.zeros(K)
    for t in range(len(rewards)):
        if t % 203 == 0:
            n[:], total[:], index[:] = 0.0, 0.0, np.inf
        k = _largest(index)
        n[k] += 1
        total[k] += rewards[t, k]
        index[k] = _moss(total[k], n[k], 203 / K, 1.0)
    return index


@compiled
def sliding_window_moss(rewards, rng):
    K = rewards.shape[1]
    n, total, index = np.zeros(K), np.zeros(K), np.full(K, np.inf)
    played = np.empty(len(rewards), np.int64)
    for t in range(len(rewards)):
        k = played[t] = _largest(index)
        n[k] += 1
        total[k] += rewards[t, k]
        if t >= 203:
            old = played[t - 203]
            n[old] -= 1
            total[old] -= rewards[t - 203, old]
            index[old] = _moss(total[old], n[old], 203 / K, 0.6)
        index[k] = _moss(total[k], n[k], 203 / K, 0.6)
    return index


@compiled
def discounted_ucb(rewards, rng):
    K = rewards.shape[1]
    n, mean, index = np.zeros(K), np.zeros(K), np.zeros(K)
    for t in range(len(rewards)):
        for k in range(K):
            index[k] = mean[k] + np.sqrt(2.4 * np.log(203) / n[k])
            n[k] *= 0.9951
        k = _largest(index)
        n[k] += 1
        mean[k] += (rewards[t, k] - mean[k]) / n[k]
    return index


@compiled
def exp3s(rewards, rng):
    K, gamma = rewards.shape[1], 0.286
    w = np.full(K, 1 / K)
    for t in range(len(rewards)):
        k, left = 0, rng.random()
        while k < K - 1 and left >= (1 - gamma) * w[k] + gamma / K:
            left -= (1 - gamma) * w[k] + gamma / K
            k += 1
        w[k] *= np.exp(gamma * rewards[t, k] / (K * (1 - gamma) * w[k] + gamma))
        scale = 1 / (w.sum() + np.e / 5000)
        for k in range(K):
            w[k] = (w[k] + np.e / 5000 / K) * scale
    return w


@compiled
def dts(rewards, rng):
    K = rewards.shape[1]
    wins, losses, index = np.zeros(K), np.zeros(K), np.zeros(K)
    for t in range(len(rewards)):
        for k in range(K):
            index[k] = rng.beta(1 + wins[k], 1 + losses[k])
            wins[k] *= 0.95
            losses[k] *= 0.95
        k = _largest(index)
        wins[k] += rewards[t, k]
        losses[k] += 1 - rewards[t, k]
    return index
