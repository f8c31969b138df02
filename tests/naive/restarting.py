"""The policies that restart, and kl-UCB. Each keeps every arm's samples since its restart."""

import math

from . import detectors
from .abrupt import klucb


class KLUCB:
    def __init__(self, K):
        self.K, self.t, self.restarts, self.x = K, 0, 0, [[] for _ in range(K)]

    @property
    def samples(self):
        return sum(map(len, self.x))

    def index(self, arm, mean, n):
        return klucb(mean, math.log(self.samples + 1) / n)

    def indexes(self):
        return [self.index(k, sum(x) / len(x), len(x)) if x else math.inf for k, x in self.arms()]

    def arms(self):
        return enumerate(self.x)

    def forced(self):
        """The arms among which it must choose, whatever their indexes."""
        return []

    def forgotten(self, arm):
        """The arms that the latest reward makes it forget."""
        return []

    def learn(self, arm, reward):
        self.x[arm].append(min(max(reward, 0), 1))
        self.t += 1
        if forgotten := self.forgotten(arm):
            self.restarts += 1
            self.x = [[] if k in forgotten else x for k, x in self.arms()]


class Oracle(KLUCB):
    def __init__(self, K, change_points):
        super().__init__(K)
        self.change_points = change_points

    def forgotten(self, arm):
        return range(self.K) if self.t in self.change_points else []


class MUCB(KLUCB):
    def __init__(self, K, horizon, breakpoints, window, alpha0=1, index="ucb"):
        super().__init__(K)
        self.window, self.kind = window, index
        self.b = math.sqrt(window * math.log(2 * K * horizon**2) / 2)
        gamma = alpha0 * math.sqrt(max(breakpoints, 1) * K * math.log(horizon) / horizon)
        self.period = max(math.floor(K / gamma), K + 1)

    def index(self, arm, mean, n):
        level = math.log(self.samples + 1) / n
        return mean + math.sqrt(2 * level) if self.kind == "ucb" else klucb(mean, level)

    def forced(self):
        return [arm for arm in range(self.K) if self.samples % self.period == arm]

    def forgotten(self, arm):
        return range(self.K) if detectors.halves(self.x[arm], self.window, self.b) else []


class CUSUM(KLUCB):
    """Without the uniform exploration."""

    def __init__(self, K, horizon, breakpoints, alpha, warmup=50, epsilon=0.05, index="ucb"):
        assert alpha == 0
        super().__init__(K)
        self.warmup, self.epsilon, self.kind = warmup, epsilon, index
        self.h = math.log(horizon / max(breakpoints, 1))

    def index(self, arm, mean, n):
        level = math.log(self.samples) / n
        return mean + math.sqrt(level / 2) if self.kind == "ucb" else klucb(mean, level)

    def forced(self):
        return [k for k, x in self.arms() if len(x) < self.warmup and self.kind == "ucb"]

    def forgotten(self, arm):
        return [arm] if detectors.cusum(self.x[arm], self.warmup, self.epsilon, self.h) else []


class GLR(KLUCB):
    def __init__(self, K, horizon, alpha0=0.1, restart="global", delta=None, exact=False):
        super().__init__(K)
        self.T, self.alpha0, self.restart, self.exact = horizon, alpha0, restart, exact
        self.delta, self.since = delta or horizon**-0.5, [0] * K

    def index(self, arm, mean, n):
        return klucb(mean, math.log(self.t - self.since[arm]) / n)

    def forced(self):
        rate = self.alpha0 * math.sqrt((self.restarts + 1) * self.K * math.log(self.T) / self.T)
        if not rate or not all(self.x):
            return []
        return [arm for arm in range(self.K) if self.t % math.floor(self.K / rate) == arm]

    def forgotten(self, arm):
        is_due = self.exact or (self.t - 1) % 10 == 0
        if not (is_due and detectors.glr(self.x[arm], self.delta, 1 if self.exact else 5)):
            return []
        arms = [arm] if self.restart == "local" else range(self.K)
        for k in arms:
            self.since[k] = self.t
        return arms


class ADR(KLUCB):
    """With the kl-UCB index. Its restarts are those of the Thompson variant too."""

    def __init__(self, K, index, delta=0.001):
        assert index == "klucb"
        super().__init__(K)
        self.delta = delta

    def indexes(self):
        level = math.log(self.samples + 1)
        return [klucb((sum(x) + 1) / (len(x) + 1), level / (len(x) + 1)) for x in self.x]

    def forgotten(self, arm):
        is_due = (self.samples + 1) % 10 == 0
        found = is_due and any(detectors.adwin(x, self.delta) for x in self.x)
        return range(self.K) if found else []
