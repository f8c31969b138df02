"""The base class of policies that play the arm with the largest index."""

from collections.abc import Sequence

import numpy as np

from ...host.classes import IndexPolicy
from ...utils.arguments import integer, refusal
from ...utils.arrays import Booleans, Floats, Integers
from .base import KernelPolicy


class KernelIndexPolicy(KernelPolicy, IndexPolicy):
    """The base class of compiled policies that play the arm with the largest index.

    A subclass defines `new_state` and `update` as for a `KernelPolicy`, and the kernel
    `arm_index(s, arm)` in place of `choose`. Subsets and ranks then work too, and ties are broken
    uniformly at random. It is also a SMPyBandits `IndexPolicy`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class Latest(sn.KernelIndexPolicy):
    ...     def new_state(self):
    ...         return self.allocate(arms={"latest": 1.0})
    ...
    ...     @sn.kernel
    ...     def update(s, arm, reward):
    ...         s.arms[arm].latest = reward
    ...
    ...     @sn.kernel
    ...     def arm_index(s, arm):
    ...         return s.arms[arm].latest
    >>> policy = Latest(2, seed=0)
    >>> policy.getReward(0, 0.25)
    >>> policy.choice(), policy.index
    (1, array([0.25, 1.  ]))
    """

    @property
    def index(self) -> Floats:
        """Each arm's index at the last `choice` or `computeAllIndex`, in rescaled units."""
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
            Its index, in rescaled units.

        Examples
        --------
        >>> from smpy_nonstationary import UCB1
        >>> policy = UCB1(3, seed=0)
        >>> for arm, reward in enumerate([0.2, 0.9, 0.5]):
        ...     policy.getReward(arm, reward)
        >>> round(policy.computeIndex(1), 3)
        2.565
        """
        with self._lock:
            arm = self._checked_arm(arm)
            self._steps().compute_indexes(arm, arm + 1)
            return float(self.index[arm])

    def computeAllIndex(self) -> None:
        """Compute every arm's index, and store them in `index`."""
        with self._lock:
            if self.overrides("computeIndex"):
                self.index = [self.computeIndex(arm) for arm in range(self.nbArms)]
            else:
                self._steps().compute_indexes(0, self.nbArms)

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
        with self._lock:
            if needed > self.nbArms:
                raise refusal(name, needed, f"from 1 to {self.nbArms}")
            self.computeAllIndex()
            tie_breakers = np.empty(self.nbArms)
            self._steps().fill_uniform(tie_breakers)
            return np.lexsort((tie_breakers, -self.index))

    def _choose(self, allowed: Booleans | None) -> int:
        if allowed is None:
            steps = self._steps()
            if not steps.has_python_indexes:
                return steps.choose()
            allowed = np.ones(self.nbArms, dtype=bool)
        self.computeAllIndex()
        return self._steps().choose_by_stored_indexes(allowed)
