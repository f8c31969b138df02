"""`history` is the list of (arm, reward) so far."""

import functools
import math
import operator


def rewards_of(history, K):
    return [[reward for played, reward in history if played == arm] for arm in range(K)]


def last_mean(x, h):
    return math.fsum(x[-h:]) / h


def block_mean(x, h):
    end = len(x) // h * h
    return math.fsum(x[end - h : end]) / h


def fewa(history, K, sigma, alpha, delta0, efficient=False, among=None):
    x, t = rewards_of(history, K), len(history) + 1
    delta = min(1, delta0 / (K * t**alpha))
    active, h = list(among or range(K)), 1
    while all(len(x[arm]) >= h for arm in active):
        means = {arm: (block_mean if efficient else last_mean)(x[arm], h) for arm in active}
        c = math.sqrt(2 * sigma**2 * math.log(1 / delta) / h)
        active = [arm for arm in active if max(means.values()) - means[arm] <= 2 * c]
        h = 2 * h if efficient else h + 1
    return min(active, key=lambda arm: len(x[arm]))


def raw_ucb(history, K, sigma, alpha, efficient=False):
    t, indexes = len(history) + 1, []
    for x in rewards_of(history, K):
        windows = [h for h in range(1, len(x) + 1) if not efficient or h & (h - 1) == 0]
        bounds = [
            (block_mean if efficient else last_mean)(x, h)
            + math.sqrt(2 * alpha * sigma**2 * math.log(t) / h)
            for h in windows
        ]
        indexes.append(min(bounds, default=math.inf))
    return indexes


def table_of_sums(x):
    """Release 0.1.0's sum from each pull on. The `settled` ones still lack the `pending` sum."""

    def added(terms):
        return functools.reduce(operator.add, terms, 0.0)

    settled = len(x) // 32 * 32
    laps = [added(x[start : start + 32]) for start in range(0, settled, 32)]
    sums = [added([added(x[i : i // 32 * 32 + 32]), *laps[i // 32 + 1 :]]) for i in range(len(x))]
    return sums, settled, added(x[settled:])


def wswa(history, K, sigma, alpha):
    """The arms that it may choose."""
    H = 1
    while len(history) >= H:
        history, H = history[H:], 2 * H
    h = math.ceil(alpha * (16 * sigma**2 * H**2 * math.log(math.sqrt(2) * H) / K**2) ** (1 / 3))
    x = rewards_of(history, K)
    if min(map(len, x)) < h:
        return [min(range(K), key=lambda arm: len(x[arm]))]
    means = [last_mean(rewards, h) for rewards in x]
    return [arm for arm in range(K) if math.isclose(means[arm], max(means), rel_tol=1e-12)]


def ucb1(history, K):
    t = len(history) + 1
    return [
        math.fsum(x) / len(x) + math.sqrt(2 * math.log(t) / len(x)) if x else math.inf
        for x in rewards_of(history, K)
    ]


def greedy(means, horizon):
    pulls, collected = [0] * len(means), []
    for _ in range(horizon):
        arm = max(range(len(means)), key=lambda k: means[k][pulls[k]])
        collected.append(means[arm][pulls[arm]])
        pulls[arm] += 1
    return collected, pulls


def inverse_gaps(means, T, C):
    """Σ_k 1/Δ(k, h⁺ − 1), with h⁺ from equation (24)."""
    collected, pulls = greedy(means, T)
    total = 0
    for row, taken in zip(means, pulls, strict=True):
        for h in range(T - taken, 1, -1):
            gap = collected[-1] - sum(row[taken : taken + h - 1]) / (h - 1)
            if h <= 1 + C / gap**2:
                total += 1 / gap
                break
    return total
