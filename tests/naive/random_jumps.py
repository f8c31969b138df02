"""The benchmark of `random_piecewise_means`, a step at a time."""


def random_jumps(K, T, rate, rng):
    """A row of means for each step. `rng` is a `random.Random`."""
    rows = [[(rng.random() + rng.random()) / 2 for _ in range(K)]]
    for _ in range(1, T):
        rows.append(means := list(rows[-1]))
        if rng.random() < rate:
            for arm in rng.sample(range(K), rng.randint(1, K)):
                jump = rng.choice([-1, 1]) * rng.uniform(0.1, 0.4)
                means[arm] += jump if 0 <= means[arm] + jump <= 1 else -jump
    return rows
