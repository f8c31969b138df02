"""Checks an environment that draws its own rewards, before any policy is scored on it."""

import dataclasses

import numpy as np

from ..kernels.streams import Streams
from ..utils.arrays import Integers
from .games import Game
from .mismatch import Sample, check_samples
from .protocols import AnyMAB, OurEnvironment
from .segments import segments_of

_PULLS = 60_000
_MOST_ROUNDS = 30


class _Scripted:
    """A policy whose choices are fixed beforehand."""

    def __init__(self, choices: Integers) -> None:
        self._choices = choices

    def startGame(self) -> None:
        self._remaining = iter(self._choices.tolist())

    def choice(self) -> int:
        return next(self._remaining)

    def choiceFromSubSet(self, availableArms: list[int]) -> int:
        arm = self.choice()
        return arm if arm in availableArms else availableArms[arm % len(availableArms)]

    def getReward(self, arm: int, reward: float) -> None:
        pass


def draws_its_own_rewards(environment: AnyMAB) -> bool:
    """Whether only its `draw` knows the rewards, so that it must be played in the host's loop."""
    return not isinstance(environment, OurEnvironment) or environment._has_own_draw


def check_rewards(environment: AnyMAB, horizon: int, streams: Streams) -> None:
    """Refuse or warn unless the rewards follow the means.

    Each arm is played for whole games, and then all are played at random, because only mixed play
    tells a rested arm from a restless one. Each random game is played twice.
    """
    segments = segments_of(environment, horizon)
    if not draws_its_own_rewards(environment) or (segments and segments.are_bernoulli):
        return
    if environment.isMarkovian:  # its regret is against the chains' long-run means
        return
    arms, what = environment.nbArms, f"environment[{streams.environment}]"
    rounds = int(np.clip(_PULLS // (2 * arms * horizon), 1, _MOST_ROUNDS))
    fixed = [np.full(horizon, arm) for arm in range(arms)] * rounds
    pairs = int(np.clip(_PULLS // (4 * horizon), 1, arms * rounds))
    mixed = list(np.random.default_rng(0).integers(arms, size=(pairs, horizon))) * 2
    game = Game(environment=environment, policy=[], horizon=horizon, streams=streams, is_quiet=True)
    samples = []
    for scripts in (fixed, mixed):
        pulls = []
        for repetition, script in enumerate(scripts):
            try:
                played = dataclasses.replace(game, policy=_Scripted(script)).play(repetition)
            except Exception as error:
                kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
                raise ValueError(f"{what} cannot be played: {kind}{error}") from error
            result = played.result
            pulls.append(
                (result.choices, np.arange(horizon), played.score.collected, result.rewards)
            )
        samples.append(Sample(*map(np.concatenate, zip(*pulls, strict=True))))
    check_samples(samples, horizon, what)
