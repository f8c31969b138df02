"""RisingUCB, from its definition."""

import math


def rising_indexes(K, history, sigma, fraction, alpha):
    t, indexes = len(history) + 1, []
    for arm in range(K):
        x = [None] + [reward for played, reward in history if played == arm]
        n = len(x) - 1
        if (h := math.floor(fraction * n)) == 0:
            indexes.append(math.inf)
            continue
        line = sum(x[i] + (t - i) * (x[i] - x[i - h]) / h for i in range(n - h + 1, n + 1)) / h
        indexes.append(line + sigma * (t - n + h - 1) * math.sqrt(10 * alpha * math.log(t) / h**3))
    return indexes
