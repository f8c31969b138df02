"""An assignment to a policy takes effect, or is refused.

Kernels see only the state, so assigning an attribute that the state was made from must remake it.
"""

import functools
from typing import Any

from ...host.classes import BasePolicy
from ...kernels.compiler import is_ours
from .parameters import (
    COMMON_CHECKS,
    attributes_if_made_with,
    is_our_class,
    is_same,
    parameters_of,
    read_by_new_state,
)

STEPPING_METHODS = ("startGame", "choice", "getReward", "computeIndex", "computeAllIndex")
#: What the compiled calls, and the room that they have, are made from.
_BOUND_FROM = frozenset(
    ("update", "choose", "arm_index", "note_choice", "grown", *STEPPING_METHODS)
)


class AssignablePolicy(BasePolicy):
    """The part of `KernelPolicy` that handles assignments. It has no other subclass."""

    def __setattr__(self, name: str, value: Any) -> None:
        with self._lock:
            self._refuse_if_fixed(name)
            if name in COMMON_CHECKS:
                value = COMMON_CHECKS[name](name, value)
            if isinstance(getattr(type(self), name, None), property):
                super().__setattr__(name, value)
            elif name in _BOUND_FROM:
                super().__setattr__(name, value)
                self._unbind()
            elif name == "seed":
                self._assign_seed(value)
            else:
                self._assign(name, value)

    def _refuse_if_fixed(self, name: str) -> None:
        cls: type = type(self)
        member = getattr(cls, name, self)  # `self` stands for a name that the class lacks
        if isinstance(member, property):
            is_fixed = member.fset is None
        elif member is self or callable(member) or name[0] == "_" or self._constructing:
            is_fixed = False
        elif name == "arm_index":  # our `choose` passes to an index only if its class has one
            is_fixed = is_ours(self.choose)
        else:  # a fact about our class, or a way of tuning that it does not offer
            is_fixed = is_our_class(cls) and name not in parameters_of(cls) | _BOUND_FROM
        if is_fixed:
            advice = f": make a new policy with {name}=..." if name in parameters_of(cls) else ""
            raise AttributeError(f"{name} cannot be assigned on a {cls.__name__}{advice}")

    def _assign_seed(self, seed: int | None) -> None:
        is_change = "_key" in self.__dict__ and seed != self.seed
        self.__dict__["seed"] = seed
        if is_change:
            self.__dict__["_key"] = self._draw_key()
            if "state" in self.__dict__:
                self.state.head["rng"] = self._key

    def _assign(self, name: str, value: object) -> None:
        cls: type = type(self)
        derived = {}
        # Only our constructor is run again: a user's may do anything, and accept other values.
        init = type(self).__init__
        is_checked = name in parameters_of(cls) and is_ours(init) and not self._constructing
        if is_checked:
            derived = attributes_if_made_with(self, name, value)
        is_stale = (
            "state" in self.__dict__
            and (is_checked or name in COMMON_CHECKS or self._shapes_the_state(name))
            and not is_same(getattr(self, name, None), value)
        )
        if is_stale:
            rewards = self.t
            self._forget()
            if rewards:
                cause = f"assigning {name} made {cls.__name__} forget its {rewards:,} rewards"
                self.__dict__["_forgot_because"] = cause
        super().__setattr__(name, value)
        self.__dict__.update(derived)

    def _shapes_the_state(self, name: str) -> bool:
        if name not in self._read_by_new_state:
            return False
        # A subclass that plays in Python may keep a record for its next game to start from.
        cls: type = type(self)
        return name.lstrip("_") in parameters_of(cls) or not self.t or not self.overrides()

    @functools.cached_property
    def _read_by_new_state(self) -> frozenset[str]:
        return read_by_new_state(self)
