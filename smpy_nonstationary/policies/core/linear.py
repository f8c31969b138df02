"""The base class of compiled policies that are given features."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...utils.arguments import finite_array
from ...utils.arrays import Floats, Records
from ..parts.regression import regression_fields
from .bound import BoundSteps
from .indexed import KernelIndexPolicy
from .parameters import parameter
from .state import State


class KernelLinearPolicy(KernelIndexPolicy):
    """The base class of compiled index policies for arms with features.

    A subclass defines `update` and `arm_index`, as for a `KernelIndexPolicy`. Its kernels read an
    arm's features in `s.arms[arm].features`. `s.head` holds a ridge regression, for
    `parts.regress`, `parts.predicted_mean` and `parts.prediction_width`. The kernels are compiled
    for each dimension.

    `lower` is subtracted from the rewards, so leave it at 0 unless one feature is a constant.

    Parameters
    ----------
    dimension : int
        d, the number of features, up to 1000.
    regularization : float, default 1
        λ, the regression's ridge.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class Greedy(sn.KernelLinearPolicy):
    ...     @sn.kernel
    ...     def update(s, arm, reward):
    ...         sn.parts.regress(s.head, s.arms[arm].features, reward, 1.0)
    ...
    ...     @sn.kernel
    ...     def arm_index(s, arm):
    ...         return sn.parts.predicted_mean(s.head, s.arms[arm].features)
    >>> policy = Greedy(2, dimension=1, seed=0)
    >>> policy.set_features([[1.0], [-2.0]])
    >>> policy.getReward(0, -1.0)
    >>> policy.choice(), policy.index
    (1, array([-0.5,  1. ]))
    """

    memory_order = "K d + d²"
    _features: Floats = np.zeros((0, 0))

    dimension: int = parameter(at_least=1, at_most=1000)
    _: KW_ONLY
    regularization: float = parameter(1.0, above=0)

    def set_features(self, features: ArrayLike) -> None:
        """Give the arms' features. Choices and rewards use them until this is called again.

        `getReward` learns with the features that the arm has now. For a reward that comes late,
        first set the features that were used for its choice.

        Parameters
        ----------
        features : array_like of shape (nbArms, dimension)
            Finite numbers, with a row for each arm. They are copied.

        Examples
        --------
        >>> from smpy_nonstationary import LinUCB
        >>> policy = LinUCB(3, dimension=2, seed=0)
        >>> policy.set_features([[0.1, 0.0], [0.6, 0.8], [0.0, 0.5]])
        >>> policy.choice()
        1
        """
        checked = finite_array("features", features, 2, "(nbArms, dimension)")
        with self._lock:
            if checked.shape != (shape := (self.nbArms, self.dimension)):
                raise ValueError(
                    f"features must have shape (nbArms, dimension) = {shape}, not {checked.shape}"
                )
            self.__dict__["_features"] = self.state.arms["features"] = checked

    def new_state(self) -> State:
        """The features and the regression. A subclass that needs more calls `allocate` for it."""
        return self.allocate()

    def allocate(
        self,
        head: Mapping[str, object] | None = None,
        arms: Mapping[str, object] | None = None,
        table: Records | None = None,
        tape: Records | None = None,
    ) -> State:
        features = self._features if self._has_features else np.zeros((1, self.dimension))
        head = dict(**regression_fields(self.dimension, self.regularization), **(head or {}))
        return super().allocate(head, dict(features=features, **(arms or {})), table, tape)

    @property
    def _has_features(self) -> bool:
        return self._features.shape == (self.nbArms, self.dimension)

    def _steps(self) -> BoundSteps:
        """Every choice, index and reward goes through these."""
        if not self._has_features:
            raise ValueError(f"{type(self).__name__} has no features yet. Call set_features first")
        return super()._steps()

    def _started(self, steps: int) -> Self:
        policy = super()._started(steps)
        policy.set_features(np.zeros((self.nbArms, self.dimension)))  # the engine writes its own
        return policy
