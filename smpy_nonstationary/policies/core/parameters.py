"""Which of a policy's attributes are parameters, and whether a new value suits one."""

import functools
import inspect
from typing import Any

import numpy as np

from ...host.classes import BasePolicy
from ...utils import package
from ...utils.arguments import integer, number

#: The checks of the parameters that every policy has. Each takes the name and the value.
COMMON_CHECKS: dict[str, Any] = {
    "nbArms": integer,
    "lower": number,
    "amplitude": functools.partial(number, above=0),
    "seed": lambda name, seed: None if seed is None else integer(name, seed, 0),
}


def is_our_class(cls: type) -> bool:
    return cls.__module__.startswith(package.NAME + ".")


@functools.cache
def parameters_of(cls: type) -> frozenset[str]:
    """The named parameters of its constructor, and of its ancestors'."""
    inits = (vars(owner)["__init__"] for owner in cls.__mro__ if "__init__" in vars(owner))
    found = (p for init in inits for p in list(inspect.signature(init).parameters.values())[1:])
    return frozenset(p.name for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))


def is_same(old: object, new: object) -> bool:
    """An array or a list never is, as `+=` may have changed it in place."""
    are_plain = all(value is None or np.isscalar(value) for value in (old, new))
    return are_plain and bool(old == new)


def attributes_if_made_with(policy: BasePolicy, name: str, value: object) -> dict[str, object]:
    """What the policy's constructor would have set, given that value. It raises if that is bad.

    A constructor keeps each argument under its name, or as `_name` if it derives `name` from it.
    """
    cls, arguments = type(policy), {}
    for other in inspect.signature(cls).parameters:
        is_derived = f"_{other}" in vars(policy) or isinstance(getattr(cls, other, None), property)
        arguments[other] = getattr(policy, f"_{other}" if is_derived else other)
    if "seed" in arguments:
        arguments["seed"] = 0  # or the twin would draw one from np.random
    twin = cls(**arguments | {name: value})
    of_the_game = ("seed", "_key", "_next_key", "_warned", "_lock", "state")
    return {key: kept for key, kept in vars(twin).items() if key not in of_the_game}


@functools.cache
def _noting_reads(cls: type) -> type:
    """A subclass whose instances note in `_names_read` each attribute that is read."""

    def read(self: object, name: str) -> object:
        object.__getattribute__(self, "_names_read").add(name)
        return cls.__getattribute__(self, name)  # type: ignore[arg-type, call-arg]

    return type(cls.__name__, (cls,), {"__getattribute__": read, "__setattr__": object.__setattr__})


def read_by_new_state(policy: BasePolicy) -> frozenset[str]:
    """The attributes that its state is made from, found by having a shallow copy make one."""
    cls: type = type(policy)
    twin: BasePolicy = object.__new__(_noting_reads(cls))
    twin._names_read = read = set[str]()
    vars(twin).update(vars(policy), _names_read=read)
    random_state = np.random.get_state()
    try:
        twin.new_state()
    finally:
        np.random.set_state(random_state)
    return frozenset(read)
