"""BanditOverBandit, from its definition."""

import math


class BanditOverBandit:
    """`draw()` gives the uniform number from which a block's window is chosen."""

    def __init__(self, K, T, sigma, draw):
        self.K, self.T, self.sigma, self.draw = K, T, sigma, draw
        self.H = H = math.floor(K * math.sqrt(T))
        J = math.ceil(math.log(H))
        self.windows = [max(w for w in range(1, H + 1) if w**J <= H**j) for j in range(J + 1)]
        self.rate = min(1, math.sqrt((J + 1) * math.log(J + 1) / ((math.e - 1) * math.ceil(T / H))))
        self.weights, self.block, self.j = [1.0] * (J + 1), [], 0

    def probabilities(self):
        total, count = sum(self.weights), len(self.weights)
        return [(1 - self.rate) * weight / total + self.rate / count for weight in self.weights]

    def learn(self, arm, reward):
        p, H = self.probabilities(), self.H
        if not self.block:
            u = self.draw()
            self.j = next(j for j in range(len(p)) if u < sum(p[: j + 1]))
        self.block.append((arm, reward))
        if len(self.block) == H:
            scale = 2 * H + 4 * self.sigma * math.sqrt(H * math.log(self.T / math.sqrt(H)))
            payment = 0.5 + sum(x for _, x in self.block) / scale
            self.weights[self.j] *= math.exp(self.rate * payment / (len(p) * p[self.j]))
            self.block = []

    def indexes(self):
        window = self.block[-self.windows[self.j] :]
        samples = [[x for played, x in window if played == arm] for arm in range(self.K)]
        level = 2 * math.log(2 * self.K * self.T**2)
        return [
            sum(x) / len(x) + self.sigma * math.sqrt(level / len(x)) if x else math.inf
            for x in samples
        ]
