"""Makes a policy's state at its first use, remakes it after an assignment, and pickles it."""

import inspect
import threading
import warnings
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np

from ...kernels.checked import KernelError
from ...kernels.compiler import Kernel, is_kernel, is_ours
from ...kernels.streams import fresh_key, key_of_seed
from ...utils import package
from ...utils.arguments import refusal
from ...utils.arrays import Records
from .bound import BoundSteps
from .declared import DeclaredPolicy, is_our_class
from .parameters import INDEX_METHODS, STEPPING_METHODS, Parameter, parameter
from .state import State, fields_of, records

KERNELS = ("choose", "arm_index", "note_choice", "update")

#: The format of pickles. Those of release 0.1.0 have no number, and count as format 0.
FORMAT_VERSION = 2
#: Where formats 0 and 1 kept a parameter's given value, if not under its name.
_OLD_ATTRIBUTES = {
    "window": "_given_span",
    "period": "_given_span",
    **{name: f"_{name}" for name in ("horizon", "gamma", "alpha", "threshold", "delta0")},
}


def _is_same(old: object, new: object) -> bool:
    """Arrays and lists never count as the same, as `+=` may have changed them in place."""
    are_plain = all(value is None or np.isscalar(value) for value in (old, new))
    return are_plain and bool(old == new)


def _takes_self(function: Any) -> bool:
    return function.__code__.co_varnames[:1] == ("self",)


def _snapshot(part: Records) -> Records:
    copy = np.zeros(part.shape, part.dtype)  # part.copy() may leave stray bytes in the padding
    copy[...] = part
    return copy


class StatefulPolicy(DeclaredPolicy):
    """The part of `KernelPolicy` that keeps its state current. It has no other subclass."""

    # Outside `__dict__`, so that they are never copied or pickled.
    __slots__ = ("_bound", "_lock")
    _warned: bool

    nbArms: int = parameter(at_least=1)
    _: KW_ONLY
    lower: float = parameter(0.0)
    amplitude: float = parameter(1.0, above=0)
    seed: int | None = parameter(None, at_least=0)

    update: ClassVar[Kernel | None] = None
    choose: ClassVar[Kernel | None] = None
    arm_index: ClassVar[Kernel | None] = None
    note_choice: ClassVar[Kernel | None] = None

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        policy = super().__new__(cls)
        policy._make_lock()  # now, as a subclass may assign before it calls our constructor
        return policy

    def _make_lock(self) -> None:
        object.__setattr__(self, "_lock", threading.RLock())
        self._unbind()

    def _unbind(self) -> None:
        object.__setattr__(self, "_bound", None)

    def _begin(self) -> None:
        self.__dict__.update(_next_key=None, _warned=False)
        self._restart(self._draw_key())

    def _draw_key(self) -> int:
        return fresh_key() if self.seed is None else key_of_seed(self.seed)

    def _restart(self, key: int) -> None:
        for name in ("state", "_forgot_because", "_restarts_counted"):
            self.__dict__.pop(name, None)
        self.__dict__["_key"] = key
        self._unbind()

    @property
    def state(self) -> State:
        """The arrays `head`, `arms`, `table` and `tape` that the kernels work on."""
        with self._lock:
            if "format_version" in self.__dict__ or type(self.__dict__.get("state")) is tuple:
                self._open_stored_state()  # a subclass's __setstate__ may have skipped this
            if "state" not in self.__dict__:
                if cause := self.__dict__.pop("_forgot_because", None):
                    message = f"{cause}. Call startGame() after it if you mean to"
                    warnings.warn(message, stacklevel=2)
                self.state = self.new_state()
                self.state.head["rng"] = self._key
            return self.__dict__["state"]

    @state.setter
    def state(self, state: State) -> None:
        if not isinstance(state, State) or len(state.arms) != self.nbArms:
            allowed = f"what allocate returns for {self.nbArms} arms"
            raise refusal("the result of new_state or grown, and any state", state, allowed)
        self.__dict__["state"] = state
        self._unbind()

    def _new_head(self, fields: dict[str, object]) -> Records:
        """The declared parameters, followed by `fields`, whose values take precedence."""
        return records(1, **{"t": 0, "rng": np.uint64(0), **self._parameter_fields(), **fields})

    def _kernels(self) -> dict[str, Kernel | None]:
        kernels = {name: getattr(self, name) for name in KERNELS}
        for name, function in kernels.items():
            if inspect.isroutine(function) and (not is_kernel(function) or _takes_self(function)):
                advice = "Mark it with @sn.kernel, and give it the state s in place of self"
                raise KernelError(f"{type(self).__name__}.{name} is not a kernel. {advice}")
        return kernels

    def _steps(self) -> BoundSteps:
        if self._bound is None:
            steps = BoundSteps(self.state, self._kernels(), self.overrides(*INDEX_METHODS))
            object.__setattr__(self, "_bound", steps)
        return self._bound

    def overrides(self, *methods: str) -> bool:
        """Tell whether a subclass or the instance replaces a method of this package.

        The engine steps such a policy in Python, as its kernels alone would skip that method.

        Parameters
        ----------
        *methods : str
            The methods' names. By default, all those that take part in a step.

        Returns
        -------
        bool
            Whether any of them is replaced.
        """
        bound = (getattr(self, name, None) for name in methods or STEPPING_METHODS)
        return any(method is not None and not is_ours(method) for method in bound)

    def __setattr__(self, name: str, value: object) -> None:
        """Kernels read only the state, so assigning a parameter must remake the state."""
        with self._lock:
            if (declared := self._parameters.get(name)) and declared.attribute == name:
                self._assign(declared, declared.checked(value))
                return
            if self._is_fixed(name):
                raise AttributeError(f"{name} cannot be assigned on a {type(self).__name__}")
            if self._is_undeclared_parameter(name) and not _is_same(self.__dict__[name], value):
                self._forget(name)
            super().__setattr__(name, value)
            if name in (*KERNELS, "grown", *STEPPING_METHODS):
                self._unbind()

    def _is_fixed(self, name: str) -> bool:
        """Whether the attribute is a constant of one of our classes, and so is read-only."""
        cls = type(self)
        if name in KERNELS:  # our `choose` defers to an index only if its class has one
            return name == "arm_index" and cls.arm_index is None and is_ours(self.choose)
        is_fact = hasattr(cls, name) and not hasattr(getattr(cls, name), "__get__")
        return is_fact and is_our_class(cls) and name[0] != "_"

    def _is_undeclared_parameter(self, name: str) -> bool:
        """Whether a hand-written `__init__` or `new_state` names the attribute as a parameter."""
        if "state" not in self.__dict__ or name not in self.__dict__ or hasattr(type(self), name):
            return False
        is_field = name in self.state.head.dtype.names
        if self.overrides():  # a step in Python may use the other attributes as counters
            return is_field and name in self._arguments_of_constructors()
        return is_field or name in self._arguments_of_constructors()

    def _assign(self, declared: Parameter, value: object) -> None:
        old = declared.given_to(self)
        self.__dict__[declared.attribute] = value
        if "_key" not in self.__dict__:  # our constructor has not run yet
            return
        try:
            self._check()
        except Exception:
            self.__dict__[declared.attribute] = old
            raise
        if declared.name == "horizon":  # the host's doubling trick assigns it to start afresh
            self._forget(None)
        elif _is_same(old, value):
            return
        elif declared.name == "seed":
            self.__dict__["_key"] = self._draw_key()
            if "state" in self.__dict__:
                self.state.head["rng"] = self._key
        else:
            self._forget(declared.name)

    def _forget(self, assigned: str | None) -> None:
        """Restart, but keep the random stream. The next step warns of what was `assigned`."""
        if "state" in self.__dict__:
            head = self.state.head[0]
            self._restart(int(head.rng))
            if assigned and head.t:
                cause = f"assigning {assigned} made {type(self).__name__} forget"
                self.__dict__["_forgot_because"] = f"{cause} its {head.t:,} rewards"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            # Copies, as another thread may play on before the arrays are written.
            arrays = (
                {"state": tuple(map(_snapshot, self.state))} if "state" in self.__dict__ else {}
            )
            return {"format_version": FORMAT_VERSION, **self.__dict__, **arrays}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self._make_lock()
        self.__dict__.update(attributes)
        self._open_stored_state()

    def _open_stored_state(self) -> None:
        stored = self.__dict__
        if (version := stored.pop("format_version", 0)) > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled in format {version}, and this release "
                f"reads formats up to {FORMAT_VERSION}. Upgrade {package.NAME} to load it"
            )
        if version < 2:
            stored.pop("_room", None)
            for name in _OLD_ATTRIBUTES.keys() & self._parameters.keys():
                if _OLD_ATTRIBUTES[name] in stored:
                    stored[name] = stored.pop(_OLD_ATTRIBUTES[name])
        if "state" not in stored:
            return
        # joblib hands large arrays to its workers as read-only maps.
        state = State(*(np.require(part, requirements=["C", "W", "E"]) for part in stored["state"]))
        if version < FORMAT_VERSION:
            state = self._migrate(state, version)
            # Format 0 lacked `unanswered`, and an older head lacks some of the parameters.
            head, arms = fields_of(state.head), fields_of(state.arms)
            for fields in (head, arms):
                fields.setdefault("unanswered", 0)
            state = state._replace(head=self._new_head(head), arms=records(self.nbArms, **arms))
        stored["state"] = state

    def _migrate(self, state: State, version: int) -> State:
        """Bring the fields of a state that was pickled in an older format `version` up to date.

        If you change a layout that has been released, raise `FORMAT_VERSION`.
        """
        return state
