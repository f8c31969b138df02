"""The linear policies in plain NumPy, with a matrix inverted at each step."""

import math

import numpy as np


class DiscountedLinUCB:
    def __init__(self, dimension, gamma=1.0, regularization=1.0, sigma=1.0, delta=0.01, norm=1.0):
        self.d, self.gamma, self.regularization = dimension, gamma, regularization
        self.sigma, self.delta, self.norm = sigma, delta, norm
        self.ridge = regularization * np.eye(dimension)
        self.V, self.W, self.b, self.m = self.ridge, self.ridge, np.zeros(dimension), 0.0

    def learn(self, x, reward):
        square, gamma = np.outer(x, x), self.gamma
        if gamma == 1:
            self.V = self.W = self.V + square
        else:
            self.V = gamma * self.V + square + (1 - gamma) * self.ridge
            self.W = gamma**2 * self.W + square + (1 - gamma**2) * self.ridge
        self.b = gamma * self.b + reward * x
        self.m = gamma**2 * self.m + 1

    def noise_term(self):
        growth = self.d * math.log(1 + self.m / (self.d * self.regularization))
        return math.sqrt(2 * math.log(1 / self.delta) + growth)

    def indexes(self, features):
        inverse = np.linalg.inv(self.V)
        covariance = inverse if self.gamma == 1 else inverse @ self.W @ inverse
        widths = np.sqrt((features @ covariance * features).sum(axis=1))
        beta = math.sqrt(self.regularization) * self.norm + self.sigma * self.noise_term()
        return features @ (inverse @ self.b) + beta * widths


class LinUCB(DiscountedLinUCB):
    pass


class SlidingWindowLinUCB(LinUCB):
    def __init__(self, dimension, window, **more):
        super().__init__(dimension, **more)
        self.window, self.t = window, 0
        self.xs, self.rewards = np.zeros((window, dimension)), np.zeros(window)

    def learn(self, x, reward):
        self.xs[self.t % self.window], self.rewards[self.t % self.window] = x, reward
        self.t += 1
        self.V, self.b = self.ridge + self.xs.T @ self.xs, self.rewards @ self.xs

    def noise_term(self):
        return math.sqrt(self.d * math.log((1 + self.window / self.regularization) / self.delta))


class LinearThompson(DiscountedLinUCB):
    def __init__(self, dimension, normals, **more):
        """`normals(d)` gives d standard normal numbers."""
        super().__init__(dimension, **more)
        self.normals = normals

    def indexes(self, features):
        # With W = CCᵀ, V⁻¹Cz has the covariance V⁻¹WV⁻¹.
        shock = self.sigma * np.linalg.cholesky(self.W) @ self.normals(self.d)
        return features @ np.linalg.solve(self.V, self.b + shock)


def play(policy, features, rewards):
    """The choices, given the features (steps, arms, d) and every arm's rewards (steps, arms)."""
    choices = []
    for shown, paid in zip(features, rewards, strict=True):
        choices.append(arm := policy.indexes(shown).argmax())
        policy.learn(shown[arm], paid[arm])
    return choices
