"""Wraps the members of our policies, so that threads take turns and errors name the right class."""

import _thread
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ...host.classes import BasePolicy

Method = TypeVar("Method", bound=Callable[..., Any])


#: Whether no other thread can run during a compiled step that holds the GIL.
STEPS_ARE_ATOMIC = not numba.config.DISABLE_JIT and getattr(sys, "_is_gil_enabled", lambda: True)()  # type: ignore[attr-defined]


class Lock(_thread.RLock):  # type: ignore[misc]
    """A reentrant lock that notes in `holder` the thread that took it last.

    Taking a lock costs as much as a step, so `choice` and `getReward` first try without it. Their
    compiled steps hold the GIL, and do nothing unless the calling thread is still the `holder`.
    If it is, no other thread is inside the lock, or has changed anything since this one was.
    """

    def __init__(self) -> None:
        self.holder = np.zeros(1, dtype=np.int64)

    def __enter__(self) -> None:  # type: ignore[override]
        self.acquire()
        self.holder[0] = _thread.get_ident()

    def __reduce__(self) -> tuple[object, ...]:
        """A subclass of a policy may copy its whole `__dict__`."""
        return Lock, (), vars(self)


class LockOfEachInstance:
    """Makes the lock at first use. A subclass may need it before our `__init__`, or without it."""

    def __get__(self, policy: BasePolicy, owner: type | None = None) -> Lock:
        # Unlike a cached_property, setdefault gives two threads the same one.
        return Lock() if policy is None else vars(policy).setdefault("_lock", Lock())


def guarded(method: Method) -> Method:
    """`method` under its policy's lock. A wrong call names the policy's class, not a base."""

    @functools.wraps(method)
    def call(self: BasePolicy, /, *args: object, **kwargs: object) -> object:
        try:
            with self._lock:
                return method(self, *args, **kwargs)
        except TypeError as error:
            if str(error).startswith(method.__qualname__ + "()"):
                called = f"{type(self).__name__}.{method.__name__}"
                error.args = (str(error).replace(method.__qualname__, called, 1),)
            raise

    return cast(Method, call)


def unguarded(method: Method) -> Method:
    """Marks a method that is too hot for `guarded`. It takes the lock itself where it must."""
    method.__qualname__ = method.__name__  # so that the error of a wrong call names no base class
    method.unguarded = True  # type: ignore[attr-defined]
    return method


def constructor(init: Method) -> Method:
    """`init`, guarded, during which the policy's `_constructing` is true."""
    guarded_init = guarded(init)

    @functools.wraps(init)
    def construct(self: BasePolicy, /, *args: object, **kwargs: object) -> None:
        is_outermost = not self._constructing
        vars(self)["_constructing"] = True
        try:
            guarded_init(self, *args, **kwargs)
        finally:
            if is_outermost:
                del vars(self)["_constructing"]

    return cast(Method, construct)


def guard_members(cls: type) -> None:
    """Guard the constructor, and each public method and property, that `cls` itself defines."""
    for name, member in list(vars(cls).items()):
        if name == "__init__":
            setattr(cls, name, constructor(member))
        elif inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, member if hasattr(member, "unguarded") else guarded(member))
        elif isinstance(member, property) and member.fget:
            setattr(cls, name, member.getter(guarded(member.fget)))
