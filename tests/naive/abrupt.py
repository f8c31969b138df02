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


class GLR:
    def __init__(self, K, T, alpha0):
        self.K, self.T, self.alpha0 = K, T, alpha0
        self.t, self.episode, self.x = 0, 1, [[] for _ in range(K)]

    def indexes(self):
        steps = sum(map(len, self.x))
        return [klucb(sum(x) / len(x), math.log(steps) / len(x)) if x else math.inf for x in self.x]

    def candidates(self):
        rate = self.alpha0 * math.sqrt(self.episode * self.K * math.log(self.T) / self.T)
        forced = self.t % math.floor(self.K / rate)
        if all(self.x) and forced < self.K:
            return [forced]
        indexes = self.indexes()
        return [arm for arm in range(self.K) if indexes[arm] >= max(indexes) - 1e-9]

    def learn(self, arm, reward):
        x = self.x[arm]
        x.append(reward)
        n, mean = len(x), sum(x) / len(x)
        if self.t % 10 == 0 and any(
            s * kl(sum(x[:s]) / s, mean) + (n - s) * kl(sum(x[s:]) / (n - s), mean)
            > math.log(n**1.5 * math.sqrt(self.T))
            for s in range(5, n, 5)
        ):
            self.episode, self.x = self.episode + 1, [[] for _ in range(self.K)]
        self.t += 1
