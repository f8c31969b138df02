"""Policies whose memory is tuned from the horizon, or given directly."""

import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, ClassVar, TypeVar, cast

from ...theory import breakpoint_discount, breakpoint_window, discount_factor, memory_length
from .base import KernelPolicy
from .parameters import parameter

Tuning = TypeVar("Tuning")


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


def warn_unless(holds: bool, values: str, condition: str, depth: int = 0) -> None:
    if not holds:
        message = f"{values} is outside the regret guarantee, which needs {condition}"
        warnings.warn(message, GuaranteeWarning, stacklevel=4 + depth)


def exploration_weight(name: str, value: float) -> float:
    """Check η or ξ, and warn if it is outside the guarantee."""
    warn_unless(value > 0.5, f"{name}={value:g}", f"{name} > 1/2", depth=1)
    return value


def check_memory(policy: KernelPolicy, direct: str) -> None:
    """Require either the parameter `direct`, or the horizon and one measure of change."""
    changes = [n for n in policy._signature.parameters if n in ("variation_budget", "breakpoints")]
    given = [name for name in (*changes, direct) if policy._is_given(name)]
    if len(given) != 1 or (not policy._is_given("horizon") and given != [direct]):
        got = [name for name in ("horizon", *given) if policy._is_given(name)]
        shown = ", ".join(f"{name}={getattr(policy, name):g}" for name in got)
        raise ValueError(
            f"{type(policy).__name__} needs either horizon with {' or '.join(changes)}, or "
            f"{direct} alone; it got {shown or 'none of them'}"
        )


@functools.lru_cache(maxsize=2**12)
def _tuning(rule: Callable[..., Any], *problem: float) -> Any:
    return rule(*problem)


class TunedPolicy(KernelPolicy):
    """A policy whose memory is given, or tuned from the horizon and one measure of change."""

    horizon: int | None = parameter(None, at_least=1)
    _: KW_ONLY
    breakpoints: float | None = parameter(None, at_least=0)

    #: The parameter that gives the memory directly.
    _direct: ClassVar[str]

    def _check(self) -> None:
        check_memory(self, self._direct)

    def _problem(self) -> tuple[int, int, float]:
        """The arguments of a tuning in `theory`: K, T, and the given measure of change."""
        change = self.variation_budget if self.breakpoints is None else self.breakpoints
        return self.nbArms, cast(int, self.horizon), change

    def _tuned_with(self, rule: Callable[..., Tuning]) -> Tuning:
        """This is cached, since each instance of a random problem asks several times."""
        return cast(Tuning, _tuning(rule, *self._problem()))


class WindowPolicy(TunedPolicy):
    """A policy that remembers the last τ steps."""

    _: KW_ONLY
    variation_budget: float | None = parameter(None, at_least=0)
    window: int = parameter(None, at_least=1, tuned=lambda self: self._tuned_window())

    _direct = "window"

    def _tuned_window(self) -> int:
        rule = memory_length if self.breakpoints is None else breakpoint_window
        return self._tuned_with(rule)

    @property
    def tau(self) -> int:
        """τ, the steps in the window, as given or as tuned."""
        return self.window


class ResettingPolicy(TunedPolicy):
    """A policy that restarts every τ steps."""

    variation_budget: float | None = parameter(None, at_least=0)
    _: KW_ONLY
    period: int = parameter(None, at_least=1, tuned=lambda self: self._tuned_period())

    _direct = "period"

    def _tuned_period(self) -> int:
        return self._tuned_with(memory_length)  # Υ jumps of at most 1 are within a budget of Υ

    @property
    def tau(self) -> int:
        """τ, the steps in a period, as given or as tuned."""
        return self.period


class DiscountPolicy(TunedPolicy):
    """A policy that discounts all that it has seen by γ at each step."""

    _: KW_ONLY
    variation_budget: float | None = parameter(None, at_least=0)
    gamma: float = parameter(None, above=0, at_most=1, tuned=lambda self: self._tuned_gamma())

    _direct = "gamma"

    def _tuned_gamma(self) -> float:
        rule = discount_factor if self.breakpoints is None else breakpoint_discount
        return self._tuned_with(rule)


def show_discount(gamma: float) -> str:
    """Write γ with enough digits to give 1 − γ two significant figures."""
    digits = 1 - math.floor(math.log10(1 - gamma)) if 0.9 < gamma < 1 else 3
    return f"{gamma:.{digits}g}"
