"""Families of random problems. Each draws the means of K arms over T steps, within [0, 1]."""

import numpy as np
import scipy  # it imports `signal`, which is slow to load, at its first use

from ...utils.arrays import Floats

Source = np.random.RandomState


def _log_uniform(source: Source, low: float, high: float, nbArms: int) -> Floats:
    return np.exp(source.uniform(np.log(low), np.log(high), (nbArms, 1)))


def _wave(source: Source, periods: Floats, horizon: int) -> Floats:
    return np.sin(2 * np.pi * (np.arange(horizon) / periods + source.uniform(size=periods.shape)))


def _jumping(source: Source, nbArms: int, horizon: int, jumps: float) -> Floats:
    """Uniform levels. Each arm draws its own afresh, at that many random steps on average."""
    is_jump = source.uniform(size=(nbArms, horizon)) < jumps / horizon
    segments = np.cumsum(is_jump, axis=1, dtype=np.int64)
    return np.take_along_axis(source.uniform(size=(nbArms, segments.max() + 1)), segments, axis=1)


def reverting(source: Source, nbArms: int, horizon: int) -> Floats:
    """Ornstein–Uhlenbeck paths, each about a mean of its own."""
    kept = np.exp(-1 / _log_uniform(source, horizon / 20, horizon / 4, 1).item())
    shocks = source.normal(0, 0.1, (nbArms, horizon))
    shocks[:, 1:] *= np.sqrt(1 - kept**2)
    departures = scipy.signal.lfilter([1], [1, -kept], shocks)
    return np.clip(source.uniform(0.35, 0.65, (nbArms, 1)) + departures, 0, 1)


def waves(source: Source, nbArms: int, horizon: int) -> Floats:
    centres, amplitudes = source.uniform((0.35, 0.05), (0.65, 0.25), (nbArms, 2)).T[..., None]
    periods = _log_uniform(source, horizon / 10, horizon, nbArms)
    return centres + amplitudes * _wave(source, periods, horizon)


def own_jumps(source: Source, nbArms: int, horizon: int) -> Floats:
    return 0.1 + 0.8 * _jumping(source, nbArms, horizon, jumps=3)


def outages(source: Source, nbArms: int, horizon: int) -> Floats:
    """Steady high rates. Each arm twice loses most of its rate for a while."""
    means = np.repeat(source.uniform(0.7, 0.95, (nbArms, 1)), horizon, axis=1)
    for own in (*means, *means):
        start, length = (horizon * source.uniform((0, 0.015), (1, 0.1))).astype(int)
        own[start : start + length] *= source.uniform(0, 0.6)
    return means


def clicks(source: Source, nbArms: int, horizon: int) -> Floats:
    return 0.005 + 0.035 * _jumping(source, nbArms, horizon, jumps=1.5)


def walks(source: Source, nbArms: int, horizon: int) -> Floats:
    """Random walks that start apart, and are reflected at 0 and 1."""
    steps = source.normal(0, 0.3 / np.sqrt(horizon), (nbArms, horizon))
    free = source.uniform(0.2, 0.8, (nbArms, 1)) + steps.cumsum(axis=1)
    return 1 - np.abs(free % 2 - 1)


def trends(source: Source, nbArms: int, horizon: int) -> Floats:
    first, last = source.uniform(0.1, 0.9, (2, nbArms))
    return np.linspace(first, last, horizon, axis=1)


def shared_cycle(source: Source, nbArms: int, horizon: int) -> Floats:
    """One wave moves all the arms, and each has a level that seldom jumps."""
    period = _log_uniform(source, horizon / 20, horizon / 4, 1)
    levels = 0.4 + 0.2 * _jumping(source, nbArms, horizon, jumps=1)
    return levels + 0.15 * _wave(source, period, horizon)
