"""Each function recomputes everything from `history`, the list of (arm, reward) so far."""

import math


def samples(history, arm):
    return [reward for played, reward in history if played == arm]


def epoch(history, period):
    return history[len(history) // period * period :]


def moss(memory, K, tau, eta=1.0):
    indexes = []
    for arm in range(K):
        x = samples(memory, arm)
        n = len(x)
        if n == 0:
            indexes.append(math.inf)
        else:
            indexes.append(math.fsum(x) / n + math.sqrt(eta * max(math.log(tau / (K * n)), 0) / n))
    return indexes


def discounted_ucb(history, K, gamma, xi):
    tau = math.ceil(1 / (1 - gamma) - 1e-9)
    indexes = []
    for arm in range(K):
        aged = [(gamma**age, x) for age, (a, x) in enumerate(reversed(history)) if a == arm]
        n = sum(weight for weight, _ in aged)
        if n == 0:
            indexes.append(math.inf)
        else:
            mean = sum(weight * x for weight, x in aged) / n
            indexes.append(mean + 2 * math.sqrt(xi * math.log(tau) / n))
    return indexes


def robust_moss(memory, K, H, a, zeta):
    def c(n):
        return math.sqrt(max(math.log(H / (K * n)), 1) / n)

    indexes = []
    for arm in range(K):
        x = samples(memory, arm)
        if not x:
            indexes.append(math.inf)
            continue
        power = 0
        while a**power <= len(x):
            power += 1
        limit = 1 / c(a**power)
        mean = math.fsum(max(-limit, min(limit, value)) for value in x) / len(x)
        indexes.append(mean + (1 + zeta) * c(len(x)))
    return indexes


def exp3_probabilities(history, K, gamma, alpha=0.0):
    """`history` may give the probability to use as a third item."""
    w = [1.0] * K

    def probabilities():
        return [(1 - gamma) * weight / sum(w) + gamma / K for weight in w]

    for arm, reward, *given in history:
        p, total = given[0] if given else probabilities()[arm], sum(w)
        w[arm] *= math.exp(gamma * reward / p / K)
        w = [(weight + math.e * alpha / K * total) / total for weight in w]
    return probabilities()


def discounted_beta(history, K, gamma):
    """The two parameters of each arm's posterior, for rewards of 0 and 1."""
    return [
        [
            1 + sum(gamma**age for age, pull in enumerate(reversed(history)) if pull == (arm, x))
            for x in (1, 0)
        ]
        for arm in range(K)
    ]
