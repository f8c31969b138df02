"""Policies whose memory is tuned from the horizon, or given directly."""

import math
import warnings
from typing import cast

from ...theory import breakpoint_discount, breakpoint_window, discount_factor, memory_length
from ...utils.arguments import integer, number
from .base import KernelPolicy


class GuaranteeWarning(UserWarning):
    """A parameter is outside the range for which the policy's regret bound is proven.

    Such a value often does better in practice, so the policy uses it. The message names the
    condition.

    Examples
    --------
    >>> import warnings
    >>> from smpy_nonstationary import SlidingWindowMOSS
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     policy = SlidingWindowMOSS(2, window=100, eta=0.1, seed=0)
    >>> print(caught[0].message)
    eta=0.1 is outside the regret guarantee, which needs eta > 1/2
    """


def warn_unless(holds: bool, values: str, condition: str) -> None:
    if not holds:
        message = f"{values} is outside the regret guarantee, which needs {condition}"
        warnings.warn(message, GuaranteeWarning, stacklevel=3)


def exploration_above_half(name: str, value: float) -> float:
    checked = number(name, value, above=0)
    warn_unless(checked > 0.5, f"{name}={checked:g}", f"{name} > 1/2")
    return checked


class TunedPolicy(KernelPolicy):
    """Assigning `horizon`, as the host's doubling trick does, retunes and forgets everything."""

    _horizon: int | None = None
    variation_budget: float | None = None
    breakpoints: float | None = None

    @property
    def horizon(self) -> int | None:
        """T, or None if none was given. Assigning it retunes the policy and forgets everything."""
        return self._horizon

    @horizon.setter
    def horizon(self, steps: int) -> None:
        steps = integer("horizon", steps)
        self._forget()
        self._horizon = steps

    def _tune(self, horizon: int | None, direct: str, **ways: float | None) -> None:
        """Check that exactly one of `ways` is given, with a horizon unless it is `direct`."""
        given = [name for name, value in ways.items() if value is not None]
        if len(given) != 1 or (horizon is None and given != [direct]):
            derived = " or ".join(name for name in ways if name != direct)
            got = {"horizon": horizon, **ways}.items()
            shown = ", ".join(f"{name}={value!r}" for name, value in got if value is not None)
            raise ValueError(
                f"{type(self).__name__} needs either horizon with {derived}, or {direct} alone; "
                f"it got {shown or 'none of them'}"
            )
        self._horizon = None if horizon is None else integer("horizon", horizon)
        if given != [direct]:
            setattr(self, given[0], number(given[0], ways[given[0]], at_least=0))

    def _problem(self, change: str = "variation_budget") -> tuple[int, int, float]:
        """K, T and the attribute that says how much the means change: what `theory` tunes from."""
        return self.nbArms, cast(int, self.horizon), getattr(self, change)

    def _derived_discount(self) -> float:
        if self.breakpoints is not None:
            return breakpoint_discount(*self._problem("breakpoints"))
        return discount_factor(*self._problem())


class SpannedPolicy(TunedPolicy):
    """A policy that remembers τ steps: the length of its epochs, or of its window."""

    _given_span: int | None = None

    @property
    def _window(self) -> int | None:
        """The constructor's argument, where `attributes_if_made_with` looks for it."""
        return self._given_span

    _period = _window

    def _tune_span(self, horizon: int | None, direct: str, **ways: float | None) -> None:
        self._tune(horizon, direct, **ways)
        if ways[direct] is not None:
            self._given_span = integer(direct, ways[direct])

    def _derived_span(self) -> int:
        if self.breakpoints is not None:
            return breakpoint_window(*self._problem("breakpoints"))
        return memory_length(*self._problem())

    @property
    def tau(self) -> int:
        """τ, the steps in a window or an epoch, as given or as tuned."""
        return self._given_span or self._derived_span()


class ResettingPolicy(SpannedPolicy):
    """A policy that starts afresh every `period` steps."""

    def __init__(
        self,
        nbArms: int,
        horizon: int | None = None,
        variation_budget: float | None = None,
        *,
        breakpoints: float | None = None,
        period: int | None = None,
        lower: float = 0.0,
        amplitude: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(nbArms, lower=lower, amplitude=amplitude, seed=seed)
        changes = {"variation_budget": variation_budget, "breakpoints": breakpoints}
        self._tune_span(horizon, "period", **changes, period=period)

    def _drift_problem(self) -> tuple[int, int, float]:
        """K, T and V. Υ jumps of at most 1 each are within a budget of Υ."""
        return self._problem("variation_budget" if self.breakpoints is None else "breakpoints")

    def _derived_span(self) -> int:
        return memory_length(*self._drift_problem())

    period = SpannedPolicy.tau


def show_discount(gamma: float) -> str:
    """Enough digits to tell 1 − γ to two figures."""
    digits = 1 - math.floor(math.log10(1 - gamma)) if 0.9 < gamma < 1 else 3
    return f"{gamma:.{digits}g}"
