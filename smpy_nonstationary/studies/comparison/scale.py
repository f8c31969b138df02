"""The scale of a table's rewards, measured so that outliers do not set it."""

from dataclasses import dataclass

import numpy as np

from ...environments.noise import Noise
from ...utils.arrays import Floats

_TAIL_SHARE = 0.01
_RUN = 9
_SAMPLE_CELLS = 2**18


@dataclass(frozen=True)
class Scale:
    #: The range of the rewards that are not outliers.
    low: float
    high: float
    #: The share of the rewards outside it.
    outside: float
    median: float
    #: The largest over the arms, with rewards clipped to that range: the standard deviation,
    #: and the root mean square about the median.
    deviation: float
    radius: float

    @property
    def width(self) -> float:
        return self.high - self.low or 1.0


def usual_range(values: Floats) -> tuple[float, float]:
    """The range without outliers, which lie beyond the central 98% by more than its width.

    A level that lasts for some rows, such as an outage, is no outlier however rare it is.

    >>> usual_range(np.array([[0.0] * 995 + [1.0] * 4 + [1e9]]))
    (0.0, 1.0)
    """
    run = min(_RUN, values.shape[1])
    runs = (own[: len(own) // run * run].reshape(-1, run) for own in values)
    medians = np.array([np.median(own, axis=1) for own in runs])
    # If nearly all rewards are 0, the rare others are the signal and not outliers.
    others = values[values != np.quantile(values, 0.5, method="lower")]
    if len(others) < 3:
        return float(values.min()), float(values.max())
    tail = max(1, int(_TAIL_SHARE * len(others)))
    low, high = np.partition(others, [tail, -1 - tail])[[tail, -1 - tail]]
    low, high = min(low, medians.min()), max(high, medians.max())
    usual = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    return float(usual.min()), float(usual.max())


def measure_scale(values: Floats, noise: Noise | None) -> Scale:
    """The scale of recorded rewards, or of the rewards that these means give under `noise`."""
    rewards = usual = values
    if noise is not None:
        rows = np.linspace(0, values.shape[1] - 1, _SAMPLE_CELLS // len(values) + 2)
        means = values[:, rows.round().astype(int)]
        rewards = noise.sample(means, seed=0)
        usual = noise.sample(means.clip(*usual_range(values)), seed=0)
    low, high = (0.0, 1.0) if noise and noise.is_coin else usual_range(usual)
    median = float(np.median(rewards))
    outside, deviation, radius = 0, 0.0, 0.0
    for own in rewards:
        clipped = own.clip(low, high)
        outside += int((clipped != own).sum())
        deviation = max(deviation, float((clipped - clipped[0]).std()))
        radius = max(radius, float(np.sqrt(np.mean((clipped - median) ** 2))))
    width = high - low or 1.0
    # Arms that never move need only be told apart, which any small scale does.
    least = 1e-6 * width
    return Scale(
        low, high, outside / rewards.size, median, max(deviation, least), max(radius, least)
    )
