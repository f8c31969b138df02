"""SelfTuningBatchUCB as docs/late-rewards.md states it, replayed from the whole history."""

import itertools

import numpy as np

from .self_tuning import filtered


def bonus_awaiting(arm, filters, waiting, span):
    """Each filter takes two made-up rewards at the arm's mean for each choice, one by one."""
    levels, P = arm.levels, arm.P + filters.drift * span
    for _ in range(2 * waiting):
        levels, P = levels + (arm.mean - levels) * P / (1 + P), P / (1 + P)
    excess = levels + 1.3 * np.sqrt(max(filters.noise, arm.noise) * P) - arm.mean
    return (arm.weights @ np.maximum(excess, 0) ** 4) ** 0.25


def indexes(K, events):
    """After each event, which is (arm, None) for a choice, and (arm, reward) for a reward."""
    after = filtered(K, [event for event in events if event[1] is not None], keeps_early=True)
    waiting, spans, bonuses = [[] for _ in range(K)], [0.0] * K, {}
    chosen, t_chosen, waits, found = [0] * K, [0] * K, [0], []
    t = n = 0
    for number, (k, reward) in enumerate(events):
        if reward is None:
            if t - t_chosen[k] > 2 * max(waits):
                waiting[k] = ["overdue"] * len(waiting[k])
            n += 1
            waiting[k].append("due")
            spans[k] += n - chosen[k]
            chosen[k], t_chosen[k] = n, t
        else:
            t += 1
            if waiting[k]:
                waits.append(t - t_chosen[k])
                left = [choice for choice in waiting[k] if choice == "due"][1:]
                waiting[k], spans[k] = left, spans[k] * len(left) / len(waiting[k])
            else:
                chosen[k] = n = n + 1
        filters = after.get(t)
        for arm, own in filters.arms.items() if filters else ():
            if arm == k or arm not in bonuses:
                bonuses[arm] = bonus_awaiting(own, filters, len(waiting[arm]), spans[arm])

        is_choice = [event[1] is None for event in events[: number + 1]]
        runs = [len(list(run)) for kind, run in itertools.groupby(is_choice) if kind]
        made = runs.pop() if is_choice[-1] else 0
        phase = min((made + 1) / (runs[-1] if runs else 1), 1)
        row = np.full(K, np.inf)
        for arm in range(K if filters else 0):
            means = sorted(own.mean for own in filters.arms.values())
            s = np.sqrt(filters.noise)
            S = s + np.ptp(means[-2:])
            if arm in filters.arms:
                m, r = filters.arms[arm].mean, bonuses[arm]
                fall = max(filters.arms[arm].levels[-1] - m, 0)
            elif waiting[arm]:
                m, r, fall = means[-1] - s / 4, 1.3 * s / np.sqrt(len(waiting[arm])), 0
            else:
                continue
            c = np.hypot(S / np.sqrt(1 + (means[-1] - m) / S), fall) / (2 * K * t**0.55)
            d = n + 1 - chosen[arm]
            row[arm] = m + phase**2 * np.linalg.norm(
                [r, 1.3 * s * np.sqrt(filters.drift * d), c * d]
            )
        found.append(row)
    return found
