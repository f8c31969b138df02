"""Linear rewards: each arm has features, and all the arms share a parameter vector that changes."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..host.protocols import FeatureKind
from ..utils.arguments import finite_array
from ..utils.arrays import Floats, Integers
from ..utils.ram import check_fits
from .feedback import Feedback
from .mean_path import MeanPath
from .noise import Noise
from .restless import RestlessMAB, path_of


def _checked_features(features: ArrayLike, dimension: int, horizon: int) -> Floats:
    # A list already takes more room than its copy will.
    count = features.size if isinstance(features, np.ndarray) else 0
    way_out = "Use fewer steps, or the same features (nbArms, d) at every step"
    check_fits(9 * count, f"{count:,} features", way_out)  # 8 bytes for a copy, and 1 to check it
    layout = "(nbArms, d) or (horizon, nbArms, d)"
    checked = finite_array("features", features, (2, 3), layout)
    if checked.shape[-1] != dimension or checked.shape[:-2] not in ((), (horizon,)):
        raise ValueError(
            f"features must have shape {layout}, not {checked.shape}. The parameters have shape "
            f"(d, horizon) = {dimension, horizon}"
        )
    checked.flags.writeable = False
    return checked


class LinearPath(MeanPath):
    """The means features · parameters."""

    def __init__(self, parameters: MeanPath, features: Floats) -> None:
        super().__init__(features.shape[-2], parameters.horizon)
        self.parameters, self.features = parameters, features
        if features.ndim == 2:
            self.change_points = parameters.change_points

    def compute(self, start: int, stop: int) -> Floats:
        features = self.features[start:stop] if self.features.ndim == 3 else self.features[None]
        means = np.zeros((stop - start, self.nbArms))
        # Not a matrix product, whose rounding would depend on the length of the block.
        for axis, weights in enumerate(self.parameters.block(start, stop)):
            means += features[:, :, axis] * weights[:, None]
        return means.T

    def _identity(self, horizon: int) -> Iterator[Floats | Integers]:
        yield from self.parameters._identity(horizon)
        yield np.array(self.features.shape[-2:])
        yield self.features[:horizon] if self.features.ndim == 3 else self.features


class LinearMAB(RestlessMAB):
    """An environment in which the mean of arm k at step t is `features[t, k] · parameters[:, t]`.

    Before each choice, a policy that has `set_features` is given the features of that step. Any
    other policy sees K restless arms. The oracle plays the best available arm of each step.

    Parameters
    ----------
    parameters : array_like of shape (d, horizon), or MeanPath
        θ at each step. A path, such as `piecewise_means`, has an "arm" for each coordinate.
    features : array_like of shape (nbArms, d) or (horizon, nbArms, d)
        Each arm's features: the same at every step, or for each step. They are copied.
    noise : Noise
        How rewards scatter around the means.
    name, arm_names, available : optional
        As for `RestlessMAB`.
    feedback : Delayed or Batched, optional
        When the rewards reach the policy. A policy that takes features can be given late rewards
        only if they have the shape (nbArms, d).

    Attributes
    ----------
    dimension : int
        d, the number of features.
    path : MeanPath
        The means. `path.parameters` is the path of θ.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> theta = sn.piecewise_means([[1, 0], [-1, 0]], [0, 2], horizon=3)
    >>> env = sn.LinearMAB(theta, [[0.5, 0.5], [-0.25, 1.0]], sn.GaussianNoise(0.1))
    >>> env.oracle_means(3), env.parameter_variation, env.features.shape
    (array([0.5 , 0.5 , 0.25]), 2.0, (3, 2, 2))
    """

    _kind = "linear"
    path: LinearPath

    def __init__(
        self,
        parameters: ArrayLike | MeanPath,
        features: ArrayLike,
        noise: Noise,
        *,
        name: str | None = None,
        arm_names: Sequence[str] | None = None,
        available: ArrayLike | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        if not isinstance(parameters, MeanPath):
            parameters = finite_array("parameters", parameters, 2, "(d, horizon)")
        self._theta = path_of(parameters, None)
        self.dimension = self._theta.nbArms
        path = LinearPath(self._theta, _checked_features(features, *self._theta.shape))
        self._feature_kind = FeatureKind(self.dimension, are_fixed=path.features.ndim == 2)
        super().__init__(
            path, noise, name=name, arm_names=arm_names, available=available, feedback=feedback
        )

    @property
    def features(self) -> Floats:
        """The features of each step: a read-only array (horizon, nbArms, d)."""
        return np.broadcast_to(self.path.features, (*self.path.shape[::-1], self.dimension))

    @property
    def parameter_variation(self) -> float:
        """The total variation of the parameters, `Σ_t ‖θ(t+1) − θ(t)‖₂`, over all the steps."""
        return self._theta._variation_until(self.path.horizon, norm=2)

    def _fact(self, name: str, horizon: int) -> object:
        if name == "parameter_variation":
            return self._theta._variation_until(horizon, norm=2)
        return self.dimension if name == "dimension" else super()._fact(name, horizon)
