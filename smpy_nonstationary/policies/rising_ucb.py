"""UCB for means that rise, which extrapolates each arm's recent trend."""

import math

from ..kernels.compiler import kernel
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State
from .parts.pull_history import widened


class RisingUCB(KernelIndexPolicy):
    """R-ed-UCB and R-less-UCB: UCB for concave means that rise, with the pulls or with time.

    At step t, from 1, take an arm with the rewards x₁, …, xₙ, and h = ⌊εn⌋. Its index is infinite
    if h = 0, and otherwise, with a sum over l from n − h + 1 to n,

        (1/h) Σ [x_l + (t − l)(x_l − x_{l−h}) / h] + σ (t − n + h − 1) √(10 α ln t / h³).

    The bonus is large, so it needs a long horizon or little noise. Means that fall mislead it, and
    so does a σ below the noise's: a good arm with an unlucky slope is then never played again.

    Its memory is O(K t).

    Parameters
    ----------
    sigma : float, default 0.5
        σ, the sub-Gaussian scale of the noise.
    fraction : float, default 0.25
        ε, within (0, ½]: the share of an arm's rewards in each of the two windows.
    alpha : float, default 2.1
        α, which sets the confidence 1 − t^(−α).

    References
    ----------
    Metelli, Trovò, Pirola & Restelli, "Stochastic rising bandits", 2022. The definition was read
    from the program of Migali et al. (2025), and not from the paper.

    Examples
    --------
    >>> policy = RisingUCB(1, sigma=0, seed=0)
    >>> for reward in [0.1, 0.2, 0.3, 0.4]:
    ...     policy.getReward(0, reward)
    >>> round(policy.computeIndex(0), 4)
    0.5
    """

    memory_order = "K t"
    separate_arms = True

    sigma: float = parameter(0.5, at_least=0)
    fraction: float = parameter(0.25, above=0, at_most=0.5)
    alpha: float = parameter(2.1, above=0)

    def _label(self) -> str:
        return f"Rising-UCB(σ={self.sigma:g}, ε={self.fraction:g}, α={self.alpha:g})"

    def new_state(self) -> State:
        """The state before the first step, with this policy's tuning in its head."""
        arms = {"intercept": math.inf, "slope": 0.0, "lag": 0, "spread": 0.0}
        return self.allocate({"level": 0.0}, arms)

    def grown(self, state: State, capacity: int) -> State:
        """`state` with each arm's running sums of x_l and of l x_l, for `capacity` rewards."""
        return widened(state, capacity + 1, rows_per_arm=2)

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Extend the arm's running sums, and fit its line in t."""
        record, sums, moments = s.arms[arm], s.table[arm], s.table[len(s.arms) + arm]
        n, h = record.pulls, int(s.head.fraction * record.pulls)
        sums[n], moments[n] = sums[n - 1] + reward, moments[n - 1] + n * reward
        s.head.level = s.head.sigma * math.sqrt(10.0 * s.head.alpha * math.log(s.head.t + 1))
        if h:
            recent, earlier = sums[n] - sums[n - h], sums[n - h] - sums[n - 2 * h]
            weighted = (moments[n] - moments[n - h]) - (moments[n - h] - moments[n - 2 * h])
            record.slope = (recent - earlier) / h / h
            record.intercept = (recent + earlier - weighted / h) / h
            record.lag, record.spread = n - h + 1, 1.0 / (h * math.sqrt(h))

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's line at the present step, plus its bonus."""
        record, t = s.arms[arm], s.head.t + 1
        return record.intercept + t * record.slope + (t - record.lag) * record.spread * s.head.level
