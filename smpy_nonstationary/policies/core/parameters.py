"""Declares a policy's parameters, checks their values, and makes a signature from them."""

import builtins
import functools
import inspect
import math
import sys
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np

from ...kernels.compiler import is_ours
from ...utils.arguments import integer, number, refusal

_REQUIRED = inspect.Parameter.empty
_NUMBERS = (float, int, bool)
INDEX_METHODS = ("computeIndex", "computeAllIndex")
STEPPING_METHODS = ("startGame", "choice", "getReward", "set_features", *INDEX_METHODS)


@functools.cache
def _kinds_in(annotation: Any) -> frozenset[object]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return frozenset(typing.get_args(annotation) if is_union else [annotation])


@dataclass(frozen=True)
class Parameter:
    """A declaration. It reads as the default on the class, and as the value on a policy."""

    default: object = _REQUIRED
    limits: Mapping[str, Any] = field(default_factory=dict)
    check: Callable[[str, Any], object] | None = None
    tuned: Callable[[Any], object] | None = None
    #: Where the value is kept, if the host has taken the parameter's own name.
    attribute: str = ""
    name: str = ""
    annotation: Any = object
    is_keyword_only: bool = False

    @property
    def is_field(self) -> bool:
        """Whether it is a field of `s.head`. A value that may be None has no fixed type."""
        return self.annotation in _NUMBERS and (self.default is not None or bool(self.tuned))

    def checked(self, value: Any) -> object:
        kinds = _kinds_in(self.annotation)
        if value is None and (self.default is None or types.NoneType in kinds):
            return None
        kinds -= {types.NoneType}
        if kinds == {bool}:
            if not isinstance(value, bool | np.bool_):
                raise refusal(self.name, value, "True or False")
            value = bool(value)
        elif kinds == {int}:
            value = integer(self.name, value, self.limits.get("at_least"))
            number(self.name, value, **self.limits)
        elif kinds <= {float, int} or self.limits:
            if not (isinstance(value, float) and math.isinf(value) and value == self.default):
                value = number(self.name, value, **self.limits)
        elif typing.get_origin(self.annotation) is Literal:
            options = typing.get_args(self.annotation)
            if not np.isscalar(value) or value not in options:
                raise refusal(self.name, value, " or ".join(map(repr, options)))
        return self.check(self.name, value) if self.check else value

    def given_to(self, policy: object) -> object:
        return vars(policy).get(self.attribute, self.default)

    def __get__(self, policy: object, owner: type | None = None) -> object:
        value = self.default if policy is None else self.given_to(policy)
        if value is _REQUIRED:
            raise AttributeError(f"{self.name} has no default")
        if value is None and self.tuned and policy is not None:
            value = self.tuned(policy)
            # Our own tunings may reach a limit, as γ = 1 does when nothing changes.
            return value if is_ours(self.tuned) else self.checked(value)
        return value

    def __set__(self, policy: object, value: object) -> None:
        vars(policy)[self.attribute] = value


def parameter(
    default: object = _REQUIRED,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    check: Callable[[str, Any], object] | None = None,
    tuned: Callable[[Any], object] | None = None,
) -> Any:
    """Declare a parameter of a `KernelPolicy`, with the values that it allows.

    The declaration gives the constructor its keyword and its check, and the label its entry.
    A `float`, an `int` or a `bool` also becomes a field of `s.head`. Assigning the attribute checks
    the value, and retunes the policy. If there are no limits, `bonus: float = 0.001` is enough.

    Parameters
    ----------
    default : object, optional
        Without it, the parameter is required. If it is None, then None is an allowed value.
    above, at_least, below, at_most : float, optional
        The limits of a number.
    check : callable, optional
        `check(name, value)` returns the value to keep, or raises an error.
    tuned : callable, optional
        `tuned(policy)` returns the value of a parameter that was left as None.

    Returns
    -------
    object
        The declaration, for an annotated attribute of the class.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> class Mine(sn.KernelPolicy):
    ...     horizon: int = sn.parameter(at_least=1)
    ...     window: int = sn.parameter(None, at_least=1, tuned=lambda p: 1 + p.horizon // 10)
    ...     rate: float = sn.parameter(0.1, above=0, at_most=1)
    >>> Mine(3, horizon=500)
    Mine(horizon=500, window=51, rate=0.1)
    >>> Mine(3, horizon=500, rate=2)
    Traceback (most recent call last):
    ValueError: rate must be a finite number > 0 and <= 1, not 2
    """
    limits = {"above": above, "at_least": at_least, "below": below, "at_most": at_most}
    given = {kind: limit for kind, limit in limits.items() if limit is not None}
    return Parameter(default, given, check, tuned)


def index_rule(default: str) -> Any:
    """The parameter `index`, stored as `_index` because the host uses `index` for an array."""
    return Parameter(default, attribute="_index")


def _annotations_of(cls: type) -> Iterator[tuple[str, object]]:
    for name, annotation in inspect.get_annotations(cls).items():
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, vars(sys.modules.get(cls.__module__, builtins)))
            except NameError:  # a type that is imported only for a type checker
                annotation = object
        if ClassVar not in (annotation, typing.get_origin(annotation)):
            yield name, annotation


def _is_only_a_hint(cls: type, name: str, annotation: object) -> bool:
    """Whether an annotated attribute without `parameter(...)` is only a type hint."""
    if name.startswith("_") or vars(cls).keys() & {"__init__", *STEPPING_METHODS}:
        return True  # code in Python may keep its own counters there
    inherited = (inspect.getattr_static(base, name, property()) for base in cls.__bases__)
    if not all(isinstance(member, property) for member in inherited):
        return True  # a fact such as `memory_order`, or a new default
    if name in vars(cls):
        return False
    is_plain = annotation in (*_NUMBERS, str) or typing.get_origin(annotation) is Literal
    return not (is_plain and is_ours(cls.__init__))  # type: ignore[misc]


def declared_by(cls: type, inherited: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """The parameters that the body of `cls` declares, or gives a new default."""
    body, found, is_keyword_only = vars(cls), {}, False
    for name, annotation in _annotations_of(cls):
        value = body.get(name, _REQUIRED)
        is_keyword_only |= annotation is KW_ONLY
        if not isinstance(value, Parameter):
            if _is_only_a_hint(cls, name, annotation):
                continue
            value = Parameter(value)
        named = replace(value, name=name, attribute=value.attribute or name)
        found[name] = replace(named, annotation=annotation, is_keyword_only=is_keyword_only)
    for name in body.keys() - found.keys():
        if isinstance(body[name], Parameter):
            raise TypeError(f"{cls.__name__}.{name} needs a type, as in {name}: float = ...")
        if name in inherited and not hasattr(body[name], "__get__"):
            found[name] = replace(inherited[name], default=body[name])
    return found


def signature_of(parameters: Iterable[Parameter]) -> inspect.Signature:
    arguments, has_default = [], False
    for each in parameters:
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        if each.is_keyword_only or (has_default and each.default is _REQUIRED):
            kind = inspect.Parameter.KEYWORD_ONLY
        elif each.default is not _REQUIRED:
            has_default = True
        described = {"default": each.default, "annotation": each.annotation}
        arguments.append(inspect.Parameter(each.name, kind, **described))
    return inspect.Signature(sorted(arguments, key=lambda argument: argument.kind))
