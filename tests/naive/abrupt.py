"""The baselines for abrupt changes. `history` is the list of (arm, reward) so far."""

import math


def kl(p, q):
    return sum(a * math.log(a / b) if a > 0 else 0 for a, b in ((p, q), (1 - p, 1 - q)))


def klucb(mean, level):
    low, high = mean, 1.0
    while high - low > 1e-13 and level > 0:
        middle = (low + high) / 2
        low, high = (middle, high) if kl(mean, middle) <= level else (low, middle)
    return low


def sliding(history, K, window, index):
    """`index(mean, ln min(t, τ) / n)` for each arm."""
    log_time = math.log(min(len(history) + 1, window))
    samples = [[x for played, x in history[-window:] if played == arm] for arm in range(K)]
    return [index(math.fsum(x) / len(x), log_time / len(x)) if x else math.inf for x in samples]


def discounted_klucb(history, K, gamma):
    aged = [(gamma**age, arm, x) for age, (arm, x) in enumerate(reversed(history))]
    budget, indexes = math.log(sum(weight for weight, _, _ in aged)), []
    for arm in range(K):
        n = sum(weight for weight, played, _ in aged if played == arm)
        total = sum(weight * x for weight, played, x in aged if played == arm)
        indexes.append(klucb(min(total / n, 1), budget / n) if n else math.inf)
    return indexes
