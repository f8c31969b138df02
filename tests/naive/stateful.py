"""Games whose means depend on past play, straight from the definitions."""


def next_mean(mean, arm, past):
    """What `arm` would pay after the choices `past`."""
    idle = past[::-1].index(arm) if arm in past else len(past)
    return mean(arm, len(past), past.count(arm), idle)


def collected(mean, choices):
    return [next_mean(mean, arm, choices[:t]) for t, arm in enumerate(choices)]


def greedy_choices(mean, nbArms, horizon):
    past = []
    for _ in range(horizon):
        past.append(max(range(nbArms), key=lambda arm: next_mean(mean, arm, past)))
    return past


def had_the_best_mean(mean, nbArms, choices):
    return [
        all(got >= next_mean(mean, arm, choices[:t]) for arm in range(nbArms))
        for t, got in enumerate(collected(mean, choices))
    ]


def best_single_arm(mean, nbArms, horizon):
    return max(range(nbArms), key=lambda arm: sum(collected(mean, [arm] * horizon)))
