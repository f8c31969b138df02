"""The tests for a change that `Restarting` takes, and the base class of a user's own."""

import inspect
import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ..host.parameters import OPEN, Deferred, found_in
from ..kernels.compiler import Kernel, kernel
from ..utils.arrays import Records
from .core.declared import Declared
from .core.parameters import parameter
from .core.state import State, records
from .parts import detectors as tests
from .parts.splits import SPLIT_FIELDS, SPLIT_HEAD, split_tape


class Detector(Declared):
    """The base class of tests for a change in an arm's mean, which `Restarting` runs compiled.

    A subclass declares its parameters as a policy does; see `parameter`. In a configuration, each
    may be a `Grid` or a `from_environment`. It defines one function marked `@kernel`, over its own
    state `s`:

        detects(s, arm, reward)    returns whether the arm has changed

    That is called with every rescaled reward. `s.arms[arm]` has the `count` and the `total` of the
    arm's rewards since its restart, this one included, and `s.head.t` counts all the game's
    rewards. `new_state` may add fields and memory. A restart resets the records of the forgotten
    arms. It does not change the head, the table or the tape, so clear an arm's part of those
    yourself when its `count` is 1.

    Attributes
    ----------
    bounded_rewards : bool
        Whether the test needs rewards within [0, 1]. If so, they are clipped first.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class Outlier(sn.Detector):
    ...     distance: float = sn.parameter(0.5, above=0)
    ...
    ...     @sn.kernel
    ...     def detects(s, arm, reward):
    ...         return abs(reward - s.arms[arm].total / s.arms[arm].count) > s.head.distance
    >>> policy = sn.Restarting(1, horizon=100, detector=Outlier(), seed=0)
    >>> for reward in [0, 0, 0, 1]:
    ...     policy.getReward(0, reward)
    >>> policy.restarts
    1
    """

    bounded_rewards: ClassVar[bool] = False
    detects: ClassVar[Kernel | None] = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if any(found_in([args, kwargs], OPEN)):
            return Deferred(cls, **inspect.signature(cls).bind(*args, **kwargs).arguments)
        return super().__new__(cls)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"{name} cannot be assigned on a detector. Declare it as a parameter, as in "
            f"{name}: float = 1.0, and give its value to the constructor"
        )

    def __repr__(self) -> str:
        given = [
            f"{name}={vars(self)[name]!r}"
            for name, declared in self._parameters.items()
            if repr(vars(self)[name]) != repr(declared.default)
        ]
        return f"{type(self).__name__}({', '.join(given)})"

    def new_state(self, nbArms: int, horizon: int) -> State:
        """Make the state for the start of a game. Override it to add fields or memory.

        Parameters
        ----------
        nbArms, horizon : int
            The number of arms and the horizon of the `Restarting` policy.

        Returns
        -------
        State
            What `allocate` returns.
        """
        return self.allocate(nbArms)

    def grown(self, state: State, capacity: int) -> State:
        """Make room for a longer game. Only a detector whose memory grows overrides this.

        Parameters
        ----------
        state : State
            The present state.
        capacity : int
            The number of rewards, in all, that the state must be able to take.

        Returns
        -------
        State
            `state` if it is large enough, and otherwise `state._replace(tape=larger)`.
        """
        return state

    def allocate(
        self,
        nbArms: int,
        head: Mapping[str, object] | None = None,
        arms: Mapping[str, object] | None = None,
        table: Records | None = None,
        tape: Records | None = None,
    ) -> State:
        """Make a state with the given fields, beside those that every detector has.

        Parameters
        ----------
        nbArms : int
            The number of arms.
        head, arms : dict, optional
            The starting value of each further field of `s.head` and of `s.arms[k]`. A field has
            the type of its starting value, so write `0.0` for a float.
        table, tape : numpy.ndarray, optional
            `s.table`, of two dimensions, and `s.tape`, of one.

        Returns
        -------
        State
            A named tuple of the four arrays.
        """
        return State(
            records(1, t=0, **self._parameter_fields(), **(head or {})),
            records(nbArms, **tests.SAMPLE_FIELDS, **(arms or {})),
            np.zeros((0, 0)) if table is None else table,
            np.zeros(0) if tape is None else tape,
        )


class GLRDetector(Detector):
    """The generalised likelihood ratio test of `GLRKLUCB`, for Bernoulli or Gaussian rewards.

    Every 10 steps it tests the played arm's n samples at every 5th split s, and finds a change if

        s kl(mean before s, mean) + (n − s) kl(mean after s, mean) > ln(n^1.5 / δ).

    Parameters
    ----------
    delta : float, optional
        δ, within (0, 1). By default it is 1/√T.
    sigma : float, optional
        σ, the standard deviation of the rescaled rewards. With it, kl(x, y) is (x − y)² / (2σ²).
        Without it, kl is that of Bernoulli distributions, and rewards outside [0, 1] are clipped.
    exact : bool, default False
        Whether to test every split at every step.

    Examples
    --------
    >>> from smpy_nonstationary import UCB1, Restarting
    >>> policy = Restarting(1, 1000, UCB1, detector=GLRDetector(sigma=2.0), seed=0)
    >>> for reward in [10.0] * 50 + [15.0] * 50:
    ...     policy.getReward(0, reward)
    >>> policy.restarts
    1
    """

    delta: float | None = parameter(None, above=0, below=1)
    sigma: float | None = parameter(None, above=0)
    exact: bool = False

    @property
    def bounded_rewards(self) -> bool:  # type: ignore[override]
        """Whether this is the test for Bernoulli rewards."""
        return self.sigma is None

    def new_state(self, nbArms: int, horizon: int) -> State:
        """The state before the first step, with a tape for the splits."""
        head = {"confidence": tests.glr_confidence(self.delta, horizon), "sigma": self.sigma or 0.0}
        return self.allocate(nbArms, head | SPLIT_HEAD, SPLIT_FIELDS, tape=split_tape())

    def grown(self, state: State, capacity: int) -> State:
        """`state` with room for the splits of `capacity` rewards."""
        return tests.with_room_for_glr(state, capacity)

    @staticmethod
    @kernel
    def detects(s: State, arm: int, reward: float) -> bool:
        """Whether a test is due and finds a change."""
        return tests.glr_finds_change(s, s.arms[arm], s.head.sigma)


class CUSUMDetector(Detector):
    """The two-sided CUSUM test of `CUSUMUCB`. Rewards outside [0, 1] are clipped.

    An arm's first M samples fix its reference mean r. Each later reward x then updates

        g⁺ ← max(0, g⁺ + x − r − ε),    g⁻ ← max(0, g⁻ + r − x − ε),

    and it finds a change if either exceeds h.

    Parameters
    ----------
    warmup : int, default 50
        M, the samples that fix an arm's reference mean.
    epsilon : float, default 0.05
        ε, how far a reward may be from the reference without raising the sums.
    threshold : float, optional
        h. By default it is ln T, which is `CUSUMUCB`'s ln(T/Υ) for one change.

    Examples
    --------
    >>> from smpy_nonstationary import Restarting
    >>> policy = Restarting(1, 100, detector=CUSUMDetector(warmup=2, threshold=1.5), seed=0)
    >>> for reward in [0, 0, 1, 1]:
    ...     policy.getReward(0, reward)
    >>> policy.restarts
    1
    """

    bounded_rewards = True

    warmup: int = parameter(50, at_least=1)
    epsilon: float = parameter(0.05, at_least=0)
    threshold: float | None = parameter(None, above=0)

    def new_state(self, nbArms: int, horizon: int) -> State:
        """The state before the first step, with the threshold in its head."""
        head = {"threshold": self.threshold or math.log(horizon)}
        return self.allocate(nbArms, head, tests.CUSUM_FIELDS)

    @staticmethod
    @kernel
    def detects(s: State, arm: int, reward: float) -> bool:
        """Whether either sum exceeds the threshold."""
        head = s.head
        return tests.cusum_exceeds(s.arms[arm], reward, head.warmup, head.epsilon, head.threshold)


class WindowDetector(Detector):
    """The test of `MUCB`, on the two halves of a window. Rewards outside [0, 1] are clipped.

    It finds a change if the halves of an arm's last w samples have sums more than b apart.

    Parameters
    ----------
    window : int, default 800
        w, an even number of one arm's samples.
    threshold : float, optional
        b. By default it is `√(w ln(2 K T²) / 2)`.

    Examples
    --------
    >>> from smpy_nonstationary import Restarting
    >>> policy = Restarting(1, 100, detector=WindowDetector(window=4, threshold=1.5), seed=0)
    >>> for reward in [0, 0, 1, 1]:
    ...     policy.getReward(0, reward)
    >>> policy.restarts
    1
    """

    bounded_rewards = True

    window: int = parameter(800, at_least=2, check=tests.even_window)
    threshold: float | None = parameter(None, above=0)

    def new_state(self, nbArms: int, horizon: int) -> State:
        """The state before the first step, with a window for each arm."""
        head = {"threshold": self.threshold or tests.halves_threshold(nbArms, horizon, self.window)}
        table = tests.halves_table(nbArms, self.window)
        return self.allocate(nbArms, head, tests.HALVES_FIELDS, table)

    @staticmethod
    @kernel
    def detects(s: State, arm: int, reward: float) -> bool:
        """Whether the halves of the arm's window differ."""
        return tests.halves_differ(s, arm, s.head.window, s.head.threshold)
