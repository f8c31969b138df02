"""Parameters whose value is left open: a grid of candidates, or a fact of the environment."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import UnionType
from typing import Any

import numpy as np

from ..utils.arguments import number, refusal
from .protocols import AnyMAB
from .segments import segments_of

FACTS = ("horizon", "variation_budget", "breakpoints", "change_points")
_LINEAR_FACTS = ("dimension", "parameter_variation")

_SYMBOLS = {"horizon": "T", "variation_budget": "V", "breakpoints": "Υ", "parameter_variation": "B"}
_CONTAINERS = (dict, list, tuple)

#: The keys and list positions that lead to a value, through the parameters of wrapped policies.
Place = tuple[str | int, ...]


class Grid:
    """A parameter's candidates.

    `simulate` and the evaluators play every combination of an entry's grids, labelled by what
    varies, and `tune` picks the best. A grid may also be a parameter of a detector, or of a policy
    that another one wraps.

    Parameters
    ----------
    *values : object
        The candidates, all different. Each may be a `from_environment`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 200), sn.BernoulliNoise())
    >>> policy = {"archtype": sn.DTS, "params": {"gamma": Grid(0.9, 0.99)}}
    >>> sn.simulate({"horizon": 200, "environment": [env], "policies": [policy]}).labels
    ['DTS(γ=0.9)', 'DTS(γ=0.99)']
    """

    def __init__(self, *values: object) -> None:
        if not values:
            raise ValueError("a Grid must not be empty: give its values, as in Grid(0.1, 0.3)")
        if len(values) == 1 and isinstance(values[0], Iterator | list | range | np.ndarray):
            hint = "" if np.size(values[0]) else " and must not be empty"  # type: ignore[arg-type]
            raise ValueError(f"a Grid takes its values one by one{hint}: write Grid(*values)")
        self.values = tuple(v.item() if isinstance(v, np.generic) else v for v in values)
        for place, value in enumerate(self.values):
            if any(found_in(value, Grid)):
                raise refusal("each value of a Grid", value, "free of other grids")
            earlier = [other for other in self.values[:place] if isinstance(other, _COMPARABLE)]
            if isinstance(value, _COMPARABLE) and value in earlier:
                raise ValueError(f"{self!r} has the value {value!r} twice")

    def __repr__(self) -> str:
        return f"Grid({', '.join(map(repr, self.values))})"


@dataclass(frozen=True, repr=False)
class FromEnvironment:
    """What `from_environment` returns. It may be multiplied or divided by a number.

    Attributes
    ----------
    fact : str or callable
        The name of a fact, or a function of the environment.
    factor : float
        What the fact is multiplied by.
    """

    fact: str | Callable[[Any], object]
    factor: float = 1

    __array_ufunc__ = None  # so that a NumPy number leaves the product to `__rmul__`

    def __mul__(self, factor: float) -> "FromEnvironment":
        if self.fact == "change_points":
            raise ValueError("change_points is a list, and cannot be multiplied")
        return replace(self, factor=self.factor * number("the factor of a fact", factor))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "FromEnvironment":
        return self * (1 / number("the divisor of a fact", divisor, above=0))

    def __str__(self) -> str:
        name = (
            _SYMBOLS.get(self.fact, self.fact) if isinstance(self.fact, str) else name_of(self.fact)
        )
        return name if self.factor == 1 else f"{self.factor:.4g}×{name}"

    def __repr__(self) -> str:
        factor = "" if self.factor == 1 else f"{self.factor!r} * "
        fact = repr(self.fact) if isinstance(self.fact, str) else name_of(self.fact)
        return f"{factor}from_environment({fact})"

    def value_in(self, environment: AnyMAB, horizon: int) -> object:
        """The value that a policy would be given.

        Parameters
        ----------
        environment : MAB
            A fixed problem, or one instance of a random one.
        horizon : int
            The number of steps that are played.

        Returns
        -------
        object
            The fact, times the factor. A multiple of the horizon is rounded.
        """
        value: Any
        if callable(self.fact):
            value = self.fact(environment)
        elif self.fact == "horizon":
            return max(round(self.factor * horizon), 1)
        elif self.fact in _LINEAR_FACTS and not getattr(environment, "_feature_kind", None):
            raise ValueError(f"this problem has no features, so no {self.fact!r}. Use a LinearMAB")
        elif hasattr(environment, "_fact"):
            value = environment._fact(self.fact, horizon)
        elif segments := segments_of(environment, horizon):
            value = segments.fact(self.fact)
        else:
            raise ValueError(
                f"only a RestlessMAB or a piecewise problem has the fact {self.fact!r}, not this "
                f"{type(environment).__name__}. Give the value itself, or a function that finds it"
            )
        return value if self.factor == 1 else self.factor * value


_COMPARABLE = (int, float, str, FromEnvironment)


@dataclass(frozen=True)
class ByEnvironment:
    """A value for each of a configuration's environments, as `tune` chooses them."""

    values: Sequence[object]


#: The values that a configuration fills in.
OPEN = Grid | FromEnvironment | ByEnvironment


class Deferred(functools.partial[object]):
    """A constructor's call with an open keyword. `with_value` repeats it with each new value."""

    def __repr__(self) -> str:
        return name_of(self)


def from_environment(fact: str | Callable[[Any], object]) -> FromEnvironment:
    """Take a parameter's value from each environment, and from each instance of a random one.

    The named facts cover the steps that are played.

    Parameters
    ----------
    fact : str or callable
        `"horizon"`; `"variation_budget"`, the means' variation; `"change_points"`, the list of
        the steps at which the means jump or, if they drift, at which the best arm switches;
        `"breakpoints"`, the number of those; for a `LinearMAB`, its `"dimension"` and its
        `"parameter_variation"`; or a function of the environment.

    Returns
    -------
    object
        A value for `"params"`. It may be multiplied or divided by a number.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 5000), sn.BernoulliNoise())
    >>> params = {
    ...     "horizon": from_environment("horizon"),
    ...     "variation_budget": from_environment("variation_budget") / 1.5,
    ... }
    >>> policy = {"archtype": sn.SlidingWindowMOSS, "params": params}
    >>> sn.simulate({"horizon": 5000, "environment": [env], "policies": [policy]}).labels
    ['SW-MOSS(τ=203, η=0.6)']
    """
    if not callable(fact) and not (isinstance(fact, str) and fact in FACTS + _LINEAR_FACTS):
        known = ", ".join(map(repr, FACTS + _LINEAR_FACTS))
        raise refusal("the fact", fact, f"one of {known}, or a function of the environment")
    return FromEnvironment(fact)


def name_of(value: object) -> str:
    """A value as a label shows it."""
    if isinstance(value, functools.partial):
        given = [
            *map(name_of, value.args),
            *(f"{k}={name_of(v)}" for k, v in value.keywords.items()),
        ]
        return f"{name_of(value.func)}({', '.join(given)})"
    if isinstance(value, float):
        return f"{value:.6g}"
    return " ".join(str(getattr(value, "__name__", value)).split())


def found_in(
    value: object, kind: type | UnionType, place: Place = ()
) -> Iterator[tuple[Place, Any]]:
    """Each instance of `kind` in nested dicts, lists, tuples and deferred calls."""
    if isinstance(value, kind):
        yield place, value
    elif isinstance(value, Deferred):
        yield from found_in(value.keywords, kind, place)
    elif isinstance(value, _CONTAINERS):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from found_in(item, kind, (*place, key))


def with_value(container: Any, place: Place, value: object) -> Any:
    """A copy of the nested containers, with `value` at that place."""
    if not place:
        return value
    if isinstance(container, Deferred):
        return container.func(**with_value(container.keywords, place, value))
    copy: Any = dict(container) if isinstance(container, dict) else list(container)
    copy[place[0]] = with_value(copy[place[0]], place[1:], value)
    return tuple(copy) if isinstance(container, tuple) else copy


def filled(container: Any, kind: type, value_of: Callable[[Any], object]) -> Any:
    """`container`, with each instance of `kind` replaced by its value."""
    for place, open_value in found_in(container, kind):
        container = with_value(container, place, value_of(open_value))
    return container
