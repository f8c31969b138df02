"""SelfTuningUCB as docs/self-tuning.md states it, replayed from the whole history."""

import itertools
from collections import namedtuple

import numpy as np
from scipy import stats

DRIFTS = np.array([0.004 / 5**j for j in range(7)] + [0.0])
Arm = namedtuple("Arm", "seen mean bonus levels noise drift")
Filters = namedtuple("Filters", "noise drift arms centre spread")


def clipped_history(K, history):
    """(t, arm, clipped mean, count, limits' width), from the first step when the limits differ."""
    steps = []
    for t, (arm, reward) in enumerate(history, start=1):
        ordered = sorted(x for _, x in history[:t])
        rank = max(2, int(np.log(t)))
        if t >= rank and (steps or ordered[-rank] > ordered[rank - 1]):
            low, high = ordered[rank - 1], ordered[-rank]
            mine = sorted(x for k, x in history[:t] if k == arm)
            if steps and len(mine) < t / K:
                stretched = low + (high - low) * min(len(mine) ** 0.5, t / K / len(mine))
                high = max([stretched, *mine[-2:-1]])
            given = [(arm, reward)] if steps else history[:t]
            for k in sorted({k for k, _ in given}):
                own = [x for other, x in given if other == k]
                steps.append((t, k, np.clip(np.mean(own), low, high), len(own), high - low))
    return steps


def filtered(K, history):
    """What the filters hold after each reward that they learn from, by its step."""
    steps = {}
    shared = np.full(8, 1 / 8)
    levels, P, weights, seen, means, variances, bonuses = {}, {}, {}, {}, {}, {}, {}
    noise, errors = None, 1
    own_noise, own_errors = np.zeros(K), np.ones(K)
    for t, arm, reward, count, width in clipped_history(K, history):
        noise = width**2 / 4 if noise is None else noise
        if arm not in seen:
            levels[arm], P[arm], weights[arm] = (
                np.full(8, reward),
                np.ones(8) / count,
                shared.copy(),
            )
            sigma = np.sqrt(noise)
        else:
            idle = t - seen[arm]
            square = (reward - means[arm]) ** 2 / (1 + variances[arm] + idle * shared @ DRIFTS)
            errors += 1
            noise += (square - noise) / min(errors, 5000)
            own_errors[arm] += 1
            own_noise[arm] += (square - own_noise[arm]) / min(own_errors[arm], 5000)
            sigma = np.sqrt(max(noise, own_noise[arm]))
            centre, width, _ = pool(steps)
            most = 1.5 * (width / noise + 0.2)
            kept = most / (most + idle * DRIFTS)
            levels[arm] = kept * levels[arm] + (1 - kept) * centre
            predicted = P[arm] + kept * idle * DRIFTS
            density = stats.t.pdf(reward, 7, levels[arm], sigma * np.sqrt(1 + predicted))
            gain = predicted / (1 + predicted)
            levels[arm] = (1 - gain) * levels[arm] + gain * reward
            P[arm] = (1 - gain) * predicted
            weights[arm] = (t * weights[arm] + 2 * idle * shared) * density
            weights[arm] /= weights[arm].sum()
            shared = (t * shared + 10 / 8) * density
            shared /= shared.sum()
        seen[arm], means[arm] = t, weights[arm] @ levels[arm]
        variances[arm] = weights[arm] @ (P[arm] + ((levels[arm] - means[arm]) / sigma) ** 2)
        excess = levels[arm] + 1.15 * sigma * np.sqrt(P[arm]) - means[arm]
        bonuses[arm] = (weights[arm] @ np.maximum(excess, 0) ** 4) ** 0.25
        arms = {
            k: Arm(seen[k], means[k], bonuses[k], levels[k], own_noise[k], weights[k] @ DRIFTS)
            for k in seen
        }
        now = list(means.values())
        steps[t] = Filters(noise, shared @ DRIFTS, arms, np.mean(now), np.var(now))
    return steps


def pool(steps):
    """The pool's mean and variance, and the usual drift, from all those steps' filters."""
    times = np.array(list(steps))
    middles = np.array([filters.centre for filters in steps.values()])
    centres = np.cumsum(times * middles) / np.cumsum(times)
    squares = [filters.spread for filters in steps.values()] + (middles - centres) ** 2
    drifts = [filters.drift for filters in steps.values()]
    return centres[-1], np.average(squares, weights=times), np.average(drifts, weights=times)


def indexes(K, events):
    """After each event, which is (arm, None) for a choice, and (arm, reward) for a reward."""
    after = filtered(K, [event for event in events if event[1] is not None])
    waiting, unchecked, t_chosen, waits, found = [[] for _ in range(K)], [0] * K, [0] * K, [0], []
    t = 0

    def after_a_choice(k):
        return [(e + 1) * 3 // 4 if arm == k else e + 1 for arm, e in enumerate(unchecked)]

    for number, (k, reward) in enumerate(events):
        if reward is None:
            if t - t_chosen[k] > 2 * max(waits):
                waiting[k] = ["overdue"] * len(waiting[k])
            waiting[k].append("due")
            unchecked, t_chosen[k] = after_a_choice(k), t
        else:
            t += 1
            if waiting[k]:
                waits.append(t - t_chosen[k])
                waiting[k] = [choice for choice in waiting[k] if choice == "due"][1:]
            else:
                unchecked = after_a_choice(k)
        found.append(row := np.full(K, np.inf))
        if t not in after:
            continue
        is_choice = [event[1] is None for event in events[: number + 1]]
        runs = [len(list(run)) for kind, run in itertools.groupby(is_choice) if kind]
        made = runs.pop() if is_choice[-1] else 0
        phase = min((made + 1) / (runs[-1] if runs else 1), 1)
        noise, drift, arms, *_ = after[t]
        centre, width, usual = pool({step: after[step] for step in after if step <= t})
        s, means = np.sqrt(noise), [own.mean for own in arms.values()]
        for arm in range(K):
            if own := arms.get(arm):
                u = width + 0.2 * noise
                w = (0.2 * own.drift + 0.15 * (drift + usual)) * noise * (t + made + 1 - own.seen)
                m, b = own.mean, own.bonus**2 + 1 / (1 / u + 1 / w)
                rise = 2 * w / (u + w) * (max(centre, m) + max(own.levels[-1], m) - 2 * m)
                for _ in waiting[arm]:  # as a filter takes one reward after another
                    kept = 1 - b / (b + max(noise, own.noise))
                    b, rise = kept * b, kept * rise
            elif waiting[arm]:
                m, b, rise = max(means) - s / 4, 1.15**2 * noise / len(waiting[arm]), 0
            else:
                continue
            sigma = np.sqrt(max(noise, own.noise if own else 0))
            c = max(sigma, np.ptp(sorted(means)[-2:])) / (22 * np.sqrt(K * t))
            row[arm] = m + phase**4 * (rise + np.hypot(np.sqrt(b), c * (unchecked[arm] + 1)))
    return found
