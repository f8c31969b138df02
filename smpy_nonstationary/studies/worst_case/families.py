"""Families of Bernoulli environments within a variation budget, each indexed by a unit cube.

A family gives a pattern of levels for the arms that contend for the lead. The pattern is scaled to
a gap, repeated until the budget is spent, and stretched over the horizon. Most coordinates are
clamped near the faces of the cube, since worst cases tend to lie at the ends of their ranges.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...environments.noise import BernoulliNoise
from ...environments.paths import piecewise_means
from ...environments.restless import RestlessMAB
from ...utils.arrays import Floats

_STEPS_OF_A_WAVE = 48
_FREE_SEGMENTS, _FREE_ARMS = 4, 3
_SHARED_COORDINATES = 7


class Problem(NamedTuple):
    """The environments of K arms and T steps whose variation is at most V."""

    nbArms: int
    horizon: int
    variation_budget: float


class Pattern(NamedTuple):
    #: (segments, contenders), within [0, 1].
    levels: Floats
    #: The length of each segment, in any unit.
    durations: Floats
    #: How many of the first segments are not repeated.
    opening: int = 0


def _with_ends(coordinate: float, low: float = 0.15, high: float = 0.85) -> float:
    """0 up to `low`, 1 from `high`, and linear in between."""
    return min(max((coordinate - low) / (high - low), 0.0), 1.0)


def _geometric(share: float, low: float, high: float) -> float:
    return float(low * (high / low) ** share)


def _rotation(contenders: int, point: Floats) -> Pattern:
    """Each arm leads in its turn."""
    return Pattern(np.eye(contenders), np.ones(contenders))


def _unseen_rise(contenders: int, point: Floats) -> Pattern:
    """The first arm never moves. Each rival in turn rises above it for a while, and falls back."""
    resting = np.append(0.02 + 0.96 * point[0], np.zeros(contenders - 1))
    risen = resting + np.eye(contenders)[1:]
    rest = _with_ends(point[1], 0.25, 1.25)  # a share of the time
    if rest == 0 and contenders > 2:  # one falls as the next rises, for the price of one move
        return Pattern(np.vstack([resting, risen]), np.append(0.3, np.ones(len(risen))), 1)
    levels = np.stack([np.broadcast_to(resting, risen.shape), risen], axis=1)
    durations = np.tile([rest + 0.02, 1 - rest], len(risen))
    return Pattern(levels.reshape(-1, contenders), durations)


def _staircase(contenders: int, point: Floats) -> Pattern:
    """Each new leader climbs above the last, which does not move. From the top, all fall."""
    stairs = round(_geometric(point[0], 2, 12))
    levels = np.zeros((stairs, contenders))
    for stair in range(stairs):
        levels[stair:, stair % contenders] = (stair + 1) / stairs
    return Pattern(levels, np.ones(stairs))


def _drift(contenders: int, point: Floats) -> Pattern:
    """One wave with the arms evenly out of phase, in small steps. Its crests may be narrow."""
    steps = max(_STEPS_OF_A_WAVE, 4 * contenders)
    turns = np.arange(steps)[:, None] / steps - np.arange(contenders) / contenders
    narrowness = _geometric(_with_ends(point[0]), 1, contenders**2 / 4)
    return Pattern(np.abs(np.cos(np.pi * turns)) ** (2 * narrowness), np.ones(steps))


def _free(contenders: int, point: Floats) -> Pattern:
    """A few segments of any lengths, in which a few arms have any levels."""
    lengths, levels = np.split(point, [_FREE_SEGMENTS])
    table = np.clip(1.6 * levels - 0.3, 0, 1).reshape(_FREE_SEGMENTS, _FREE_ARMS)
    return Pattern(table[:, :contenders], 20.0**lengths)


def _repeated(pattern: Pattern, allowance: float, horizon: int) -> tuple[Floats, Floats, float]:
    """The levels and durations of the segments whose moves fit the allowance, and their sum."""
    levels, durations, opening = pattern
    cycle = levels[opening:]
    cost = float(np.abs(cycle - np.roll(cycle, 1, axis=0)).max(axis=1).sum())
    cycles = min(allowance / cost + 2, horizon) if cost else 1
    places = np.arange(min(opening + len(cycle) * int(cycles), horizon))
    places = np.where(places < opening, places, opening + (places - opening) % len(cycle))
    moves = np.abs(np.diff(levels[places], axis=0)).max(axis=1, initial=0)
    spent = np.append(0, moves.cumsum())
    kept = places[spent <= allowance]
    return levels[kept], durations[kept], float(spent[len(kept) - 1])


@dataclass(frozen=True)
class Family:
    name: str
    pattern: Callable[[int, Floats], Pattern]
    own_coordinates: int

    @property
    def dimensions(self) -> int:
        return _SHARED_COORDINATES + self.own_coordinates

    def environment(self, point: Floats, problem: Problem, name: str | None = None) -> RestlessMAB:
        """The family's environment at that point of the unit cube."""
        K, T, V = problem
        size, height, crowd, depth, lead, thrift, first_arm = point[:_SHARED_COORDINATES].tolist()
        contenders = round(_geometric(_with_ends(crowd, 0.2, 0.7), 2, K))
        pattern = self.pattern(contenders, point[_SHARED_COORDINATES:])

        # The lower bound's gap is about (KV/T)^(1/3), and that of stationary arms is √(K/T).
        smallest = min(max((K * V / T) ** (1 / 3), math.sqrt(K / T)), 1) / 3
        gap = _geometric(_with_ends(size, 0, 0.9), smallest, 1)
        budget = V * (1 - 1e-12) * _with_ends(thrift, 0.02, 0.15) ** 2  # rounding must not pass V
        levels, durations, spent = _repeated(pattern, budget / gap + 1e-9, T)
        gap = min(budget / spent, 1) if spent else gap  # use what is left over

        floor = (1 - gap) * _with_ends(height)
        means = np.full((len(levels), K), floor * (1 - _with_ends(depth, 0.3, 0.7)))
        means[:, : levels.shape[1]] = np.minimum(floor + gap * levels, 1)
        durations[0] *= _geometric(lead, 0.1, 3)
        edges = np.append(0, durations.cumsum())
        starts = np.rint(T * edges / edges[-1]).astype(int)
        lasts = np.diff(starts) > 0
        # A policy may treat the arms differently, so the search also rotates their roles.
        rotated = np.roll(means[lasts], int(first_arm * K), axis=1)
        path = piecewise_means(rotated, starts[:-1][lasts].tolist(), T)
        return RestlessMAB(path, BernoulliNoise(), name=name)


FAMILIES = (
    Family("rotating leader", _rotation, 0),
    Family("unseen rises", _unseen_rise, 2),
    Family("staircase", _staircase, 1),
    Family("slow drift", _drift, 1),
    Family("free piecewise", _free, _FREE_SEGMENTS * (1 + _FREE_ARMS)),
)
