"""A policy's stream of uniform numbers, which is SplitMix64's, and uniform play from it."""


def uniforms(key):
    while True:
        bits = key = (key + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield ((bits ^ bits >> 31) >> 11) / 2**53


def uniforms_of(policy):
    return uniforms(int(policy.state.head["rng"][0]))


def uniform_play(K, available, draws):
    return next(arm for arm in (int(K * u) for u in draws) if arm in available)
