"""Policies whose memory is tuned from the horizon, or given directly."""

import math
import warnings
from typing import Any

from ...theory import memory_length
from ...utils.arguments import integer, number
from .base import KernelPolicy


class GuaranteeWarning(UserWarning):
    """A parameter is outside the range for which the policy's regret bound is proven."""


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
    variation_budget: Any = None
    breakpoints: Any = None

    @property
    def horizon(self) -> Any:
        return self._horizon

    @horizon.setter
    def horizon(self, steps: int) -> None:
        self._horizon = integer("horizon", steps)
        self._restart(int(self.state.head["rng"][0]) if "state" in vars(self) else self._key)

    def _tune(self, horizon: int | None, direct: str, **ways: Any) -> None:
        """Check that exactly one of `ways` is given, with a horizon unless it is `direct`."""
        given = [name for name, value in ways.items() if value is not None]
        if len(given) != 1 or (horizon is None and given != [direct]):
            derived = " or ".join(name for name in ways if name != direct)
            got = {"horizon": horizon, **ways}
            shown = ", ".join(
                f"{name}={value!r}" for name, value in got.items() if value is not None
            )
            raise ValueError(
                f"{type(self).__name__} needs either horizon with {derived}, or {direct} alone; "
                f"it got {shown or 'none of them'}"
            )
        self._horizon = None if horizon is None else integer("horizon", horizon)
        if given != [direct]:
            setattr(self, given[0], number(given[0], ways[given[0]], at_least=0))

    def _problem(self) -> tuple[int, int, Any]:
        return self.nbArms, self.horizon, self.variation_budget


class SpannedPolicy(TunedPolicy):
    """A policy that remembers τ steps: the length of its epochs, or of its window."""

    _given_span: int | None = None

    def _tune_span(self, horizon: int | None, direct: str, **ways: Any) -> None:
        self._tune(horizon, direct, **ways)
        if ways[direct] is not None:
            self._given_span = integer(direct, ways[direct])

    def _derived_span(self) -> int:
        return memory_length(*self._problem())

    @property
    def tau(self) -> int:
        return self._given_span or self._derived_span()


def show_discount(gamma: float) -> str:
    """Enough digits to tell 1 − γ to two figures."""
    return (
        f"{gamma:.{1 - math.floor(math.log10(1 - gamma))}g}" if 0.9 < gamma < 1 else f"{gamma:.3g}"
    )
