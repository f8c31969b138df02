"""The base class of all our arms."""

import abc
import functools
import math
from collections.abc import Sequence
from typing import NoReturn, Self, cast

from ..host.classes import Arm
from ..kernels.compiler import is_ours
from ..kernels.streams import fresh_key
from ..utils.arguments import refusal
from ..utils.arrays import Floats
from .noise import Noise, NoiseStreams, check_noise, rule_of
from .rewards import RewardRule


class ChangingArm(Arm, abc.ABC):
    #: The key and length of the arm's own noise in a repetition, for games with several players.
    _stream: tuple[int, int] | None = None
    #: Its place among its environment's arms.
    _row = 0

    def __init__(self, noise: Noise) -> None:
        super().__init__()
        self.noise = check_noise(noise)

    @abc.abstractmethod
    def pull_mean(self, t: int | None) -> float:
        """The mean of a pull. If it depends on past play, this call counts as the pull.

        Parameters
        ----------
        t : int or None
            The step, counted from 0. A restless or stateful arm needs it, and others do not.

        Returns
        -------
        float
            The mean.
        """

    def draw(self, t: int | None = None) -> float:
        """Pull the arm.

        Parameters
        ----------
        t : int, optional
            The step, counted from 0. A restless or stateful arm needs it, and others do not.

        Returns
        -------
        float
            The reward: the pull's mean, with noise.
        """
        mean = self.pull_mean(t)
        if self._stream is None or t is None:
            shock = NoiseStreams(self.noise, [fresh_key()]).next(1).item()
            return float(rule_of(self.noise).reward(mean, shock, self._row, t or 0))
        return self._rule.reward(mean, self._shocks.item(t), self._row, t)

    @functools.cached_property
    def _rule(self) -> RewardRule:
        return rule_of(self.noise)

    @functools.cached_property
    def _shocks(self) -> Floats:
        key, horizon = cast(tuple[int, int], self._stream)
        return NoiseStreams(self.noise, [key]).next(horizon)[:, 0]

    def draw_nparray(self, shape: tuple[int, ...] = (1,)) -> NoReturn:
        """Refuse SMPyBandits' request for an array of rewards. Use `draw` instead.

        Parameters
        ----------
        shape : tuple of int, default (1,)
            The shape that was asked for.

        Raises
        ------
        ValueError
            Always, since a changing arm has no one distribution.
        """
        raise ValueError(
            "a changing arm has no one distribution to draw an array from; use draw(t)"
        )

    @staticmethod
    def oneLR(mumax: float, mu: float) -> float:
        """Stand in for a term of SMPyBandits' bounds, which are for stationary arms.

        `oneLR`, `oneHOI` and `kl` are the same function.

        Parameters
        ----------
        mumax, mu : float
            The best mean, and this arm's.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    oneHOI = kl = oneLR

    def _common_noise(self, arms: Sequence[Self]) -> Noise:
        for arm in arms:
            if type(arm) is not type(self) or arm.noise != self.noise:
                kind = f"{type(self).__name__} with {self.noise}, like the others"
                raise refusal("each arm of a list", arm, kind)
            if not (is_ours(arm.draw) and is_ours(arm.pull_mean)):
                raise ValueError(
                    f"{type(arm).__name__} draws its own rewards, which a list of arms would "
                    "ignore. Write the rewards as a kernel, and give that to KernelNoise"
                )
        return self.noise

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.noise})"
