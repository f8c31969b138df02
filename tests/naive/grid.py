"""The efficient rotting policies on a grid. A pending pair is here the list of its rewards."""

import math
from fractions import Fraction


class Grid:
    """One arm's statistics."""

    def __init__(self, m):
        self.m, self.windows, self.pending, self.means = Fraction(str(m)), [1], [[]], {}
        self.pulls = 0

    def add(self, x):
        self.pulls += 1
        stand = [[x]] + [[*rewards, x] for rewards in self.pending[1:]]
        self.pending = list(stand)
        for j, rewards in enumerate(stand):
            if len(rewards) == self.windows[j]:
                self.means[self.windows[j]] = math.fsum(rewards) / len(rewards)
                if j >= 1:
                    self.pending[j] = stand[j - 1]
                if j == len(stand) - 1:
                    self.windows.append(math.ceil(self.m * self.windows[j]))
                    self.pending.append(rewards)


def raw_ucb(arms, sigma, alpha):
    level = 2 * alpha * sigma**2 * math.log(1 + sum(arm.pulls for arm in arms))
    return [
        min((mean + math.sqrt(level / h) for h, mean in arm.means.items()), default=math.inf)
        for arm in arms
    ]


def fewa(arms, sigma, alpha, active):
    """With δ₀ = K."""
    delta = (1 + sum(arm.pulls for arm in arms)) ** -alpha
    for h in max((arm.windows for arm in arms), key=len):
        if any(h not in arms[k].means for k in active):
            break
        best = max(arms[k].means[h] for k in active)
        c = math.sqrt(2 * sigma**2 * math.log(1 / delta) / h)
        active = [k for k in active if best - arms[k].means[h] <= 2 * c]
    return min(active, key=lambda k: arms[k].pulls)
