"""What a log says, a row at a time and straight from the definitions."""

import collections
import math

import numpy as np


def tally(rows):
    """The trials and the sums of (time, arm, reward) rows, for each arm and time in order."""
    rewards = collections.defaultdict(list)
    for time, arm, reward in rows:
        rewards[arm, time].append(reward)
    arms, times = (sorted(set(keys)) for keys in zip(*rewards, strict=True))
    return [[[total(rewards[a, t]) for t in times] for a in arms] for total in (len, sum)]


def log_likelihood(coins):
    ones = sum(coins)
    return sum(count * math.log(count / len(coins)) for count in (ones, len(coins) - ones) if count)


def likelihood_ratio_root(coins, start, stop):
    """Of a rate of its own within the window, against one rate for all."""
    inside, outside = coins[start:stop], coins[:start] + coins[stop:]
    gain = log_likelihood(inside) + log_likelihood(outside) - log_likelihood(coins)
    return math.sqrt(2 * max(gain, 0))


def likeliest_cut(coins):
    return max(range(1, len(coins)), key=lambda cut: likelihood_ratio_root(coins, 0, cut))


def arm_effects(rewards, available, lengths):
    """The arms' terms in a least-squares fit of arm + column, with an equation for each step."""
    arms, columns = rewards.shape
    cells = [(k, j) for k, j in np.argwhere(available) for _ in range(lengths[j])]
    design = [[term in (k, arms + j) for term in range(arms + columns)] for k, j in cells]
    return np.linalg.lstsq(np.array(design, float), [rewards[cell] for cell in cells])[0][:arms]


def weights_of_averages(trials, traffic, cuts, starts):
    """What each cell's sum adds to each arm's mean over `traffic`, by a fit of segment + block."""
    cells = list(np.ndindex(trials.shape))
    terms = [
        {(k, sum(t >= cut for cut in cuts[k])), sum(t >= start for start in starts)}
        for k, t in cells
    ]
    names = list(set().union(*terms))
    design = np.array([[name in own for name in names] for own in terms], float)
    fitted = design @ np.linalg.pinv(design.T @ np.diag(trials.ravel()) @ design) @ design.T
    by_arm = fitted.reshape(*trials.shape, -1)
    return np.array([np.average(own, 0, w) for own, w in zip(by_arm, traffic, strict=True)])
