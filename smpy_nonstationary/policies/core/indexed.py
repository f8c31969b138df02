"""The base class of policies that play the arm with the largest index."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ...host.classes import IndexPolicy
from ...utils.arguments import integer, refusal
from ...utils.arrays import Booleans, Floats, Integers
from . import stepping
from .base import KernelPolicy


class KernelIndexPolicy(KernelPolicy, IndexPolicy):
    """The base class of compiled policies that play the arm with the largest index.

    A subclass defines `new_state` and `update` as for a `KernelPolicy`, and the kernel
    `arm_index(s, arm)` in place of `choose`. Subsets and ranks then work too, and ties are broken
    uniformly at random.

    Parameters
    ----------
    nbArms : int
        K, the number of arms.
    lower : float, default 0
        Subtracted from every reward.
    amplitude : float, default 1
        Every reward is then divided by this.
    seed : int, optional
        Fixes the policy's random draws. Without it, each game takes a seed from `np.random`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class Latest(sn.KernelIndexPolicy):
    ...     def new_state(self):
    ...         return self.allocate(head={}, arms={"latest": 1.0})
    ...
    ...     @staticmethod
    ...     @sn.kernel
    ...     def update(s, arm, reward):
    ...         s.arms[arm].latest = reward
    ...
    ...     @staticmethod
    ...     @sn.kernel
    ...     def arm_index(s, arm):
    ...         return s.arms[arm].latest
    >>> policy = Latest(2, seed=0)
    >>> policy.getReward(0, 0.25)
    >>> policy.choice(), policy.index
    (1, array([0.25, 1.  ]))
    """

    _BOUND = (*KernelPolicy._BOUND, "_indexes", "_fill_uniform")

    @property
    def index(self) -> Floats:
        """Each arm's index at the last `choice` or `computeAllIndex`, on the rescaled scale."""
        return self.state.arms["index"]

    @index.setter
    def index(self, values: Floats | Sequence[float]) -> None:
        self.state.arms["index"] = values

    def computeIndex(self, arm: int) -> float:
        """Compute one arm's index, and store it in `index`.

        Parameters
        ----------
        arm : int
            From 0 to K − 1.

        Returns
        -------
        float
            Its index, on the scale of the rescaled rewards.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> round(policy.computeIndex(1), 3)
        2.565
        """
        arm = self._checked_arm(arm)
        self._indexes(arm, arm + 1)
        return float(self.index[arm])

    def computeAllIndex(self) -> None:
        """Compute every arm's index, and store them in `index`."""
        if self.overrides("computeIndex"):
            self.index = [self.computeIndex(arm) for arm in range(self.nbArms)]
        else:
            self._indexes(0, self.nbArms)

    def choiceWithRank(self, rank: int = 1) -> int:
        """Choose the arm whose index has a given rank.

        Parameters
        ----------
        rank : int, default 1
            From 1, for the largest index, to K.

        Returns
        -------
        int
            That arm.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> policy.choiceWithRank(2)
        2
        """
        if (rank := integer("rank", rank)) == 1:
            return self.choice()
        return int(self._ranked("rank", rank)[rank - 1])

    def choiceMultiple(self, nb: int = 1) -> Integers:
        """Choose several different arms.

        Parameters
        ----------
        nb : int, default 1
            How many, from 1 to K.

        Returns
        -------
        numpy.ndarray
            The arms with the largest indexes, the best first.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> policy.choiceMultiple(2)
        array([1, 2])
        """
        nb = integer("nb", nb)
        return self._ranked("nb", nb)[:nb]

    def estimatedOrder(self) -> Integers:
        """Rank all the arms.

        Returns
        -------
        numpy.ndarray
            The K arms, by increasing index.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> policy.estimatedOrder()
        array([0, 2, 1])
        """
        return self._ranked("nb", 1)[::-1]

    def _ranked(self, name: str, needed: int) -> Integers:
        """The arms by decreasing index, with ties broken by the policy's own generator."""
        if needed > self.nbArms:
            raise refusal(name, needed, f"from 1 to {self.nbArms}")
        self.computeAllIndex()
        tie_breakers = np.empty(self.nbArms)
        self._fill_uniform(tie_breakers)
        return np.lexsort((tie_breakers, -self.index))

    @functools.cached_property
    def _fill_uniform(self) -> Callable[[Floats], None]:
        return self._bound(stepping.step_fill_uniform, np.zeros(1))

    @functools.cached_property
    def _indexes(self) -> Callable[[int, int], None]:
        return self._bound(stepping.step_indexes, 0, 0, arm_index=self.arm_index)

    def _choose_in_turn(self) -> int:
        if self.overrides("computeIndex", "computeAllIndex"):
            return KernelPolicy.choiceFromSubSet(self, range(self.nbArms))
        return super()._choose_in_turn()

    @functools.cached_property
    def _choose_among(self) -> Callable[[Booleans], int]:
        example = np.zeros(1, dtype=bool)
        kernels = self._choosing_kernels | {"arm_index": stepping.stored_index}
        pick = self._bound(stepping.step_choose_among, example, **kernels)

        def choose_among(allowed: Booleans) -> int:
            self.computeAllIndex()
            return int(pick(allowed))

        return choose_among
