"""Makes a class's constructor, label and help from its declared parameters."""

import inspect
import numbers
from typing import Any, ClassVar, dataclass_transform

from ...host.classes import BasePolicy
from ...utils import package
from ...utils.text import for_printing
from .parameters import Parameter, declared_by, signature_of

#: The parameters of every policy. `nbArms` comes first in its signature, and the others last.
COMMON = {
    "nbArms": "int\n    K, the number of arms.",
    "lower": "float, default 0\n    Subtracted from every reward.",
    "amplitude": "float, default 1\n    Every reward is then divided by this.",
    "seed": (
        "int, optional\n    Fixes the policy's random draws. Without it, each game takes a seed "
        "from `np.random`."
    ),
}


def is_our_class(cls: type) -> bool:
    return cls.__module__.startswith(package.NAME + ".")


def _with_common_parameters(docstring: str) -> str:
    """Add `COMMON` to the docstring's first section, Parameters, which is made if it is missing."""
    first, *last = (f"{name} : {text}" for name, text in COMMON.items())
    paragraphs = inspect.cleandoc(docstring).split("\n\n")
    sections = [place for place, text in enumerate(paragraphs) if "\n----" in text]
    if not sections:
        return docstring
    before, after = paragraphs[: sections[0]], paragraphs[sections[0] :]
    own = after.pop(0).splitlines()[2:] if after[0].startswith("Parameters") else []
    return "\n\n".join([*before, "\n".join(["Parameters", "-" * 10, first, *own, *last]), *after])


class _SignatureOfTheClass:
    """What `inspect.signature` and `help` show: the declared one, or a hand-written one."""

    def __get__(self, policy: object, cls: type["Declared"]) -> inspect.Signature:
        if cls.__init__ is Declared.__init__:
            return cls._signature
        written = inspect.signature(cls.__init__)
        return written.replace(parameters=list(written.parameters.values())[1:])


@dataclass_transform(eq_default=False)
class Declared:
    """A policy or a detector, whose constructor is made from its declared parameters."""

    _parameters: ClassVar[dict[str, Parameter]] = {}
    _declared: ClassVar[dict[str, Parameter]]  # those of the class's own body
    _signature: ClassVar[inspect.Signature]
    __signature__ = _SignatureOfTheClass()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._parameters, installed = {}, set()
        for owner in reversed(cls.__mro__):
            if "_declared" in vars(owner):
                own = vars(owner)["_declared"]
                installed |= own.keys()
            else:  # this class, or a plain mixin
                own = declared_by(owner, cls._parameters)
                installed -= own.keys()
            cls._parameters |= own
        cls._declared = own
        for name in cls._parameters.keys() - installed:
            cls._install(cls._parameters[name])
        in_order = sorted(cls._parameters.values(), key=lambda p: p.name in list(COMMON)[1:])
        cls._signature = signature_of(in_order)

    @classmethod
    def _install(cls, declared: Parameter) -> None:
        name = declared.attribute
        taken = (inspect.getattr_static(base, name, None) for base in cls.__bases__)
        if any(isinstance(old, property) for old in taken):
            raise TypeError(f"{cls.__name__} already has a {name}: rename that parameter")
        if declared.name in vars(cls):
            delattr(cls, declared.name)
        setattr(cls, name, declared)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Not the host's __init__, which would make t, pulls and rewards a second time.
        try:
            given = self._signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            known = ", ".join(self._signature.parameters)
            raise TypeError(f"{type(self).__name__}: {error}. It takes {known}") from None
        for name, declared in self._parameters.items():
            if name not in given:  # a subclass may have set it, on the instance or the class
                default = getattr(type(self), declared.attribute, None)
                default = declared.default if isinstance(default, property) else default
                given[name] = self.__dict__.get(declared.attribute, default)
            self.__dict__[declared.attribute] = declared.checked(given[name])
        self._check()
        self._begin()

    def _check(self) -> None:
        """Raise an error if the parameters conflict, and give any warning about them."""

    def _begin(self) -> None:
        """The rest of the constructor."""

    def _parameter_fields(self) -> dict[str, object]:
        """The parameters that kernels read from `s.head`."""
        names = [name for name, each in self._parameters.items() if each.is_field]
        return {name: getattr(self, name) for name in names if name != "nbArms"}


class DeclaredPolicy(Declared, BasePolicy):
    """The part of `KernelPolicy` that makes its label and its help. It has no other subclass."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if is_our_class(cls) and cls.__doc__:
            cls.__doc__ = _with_common_parameters(cls.__doc__)

    def _is_given(self, name: str) -> bool:
        """Whether the user chose that parameter's value, which may otherwise be tuned."""
        return self._parameters[name].given_to(self) is not None

    @classmethod
    def _arguments_of_constructors(cls) -> set[str]:
        """The argument names of every hand-written `__init__` of the class and its ancestors."""
        written = (
            vars(owner).get("__init__")
            for owner in cls.__mro__[: cls.__mro__.index(DeclaredPolicy)]
        )
        return {name for init in written if init for name in inspect.signature(init).parameters}

    def _label(self) -> str:
        """The label of one of this package's policies. Those with a tuning override it."""
        return str(getattr(self._our_class(), "short_name", ""))

    @classmethod
    def _our_class(cls) -> Any:
        """The class itself if it is ours, and otherwise its nearest ancestor that is."""
        return next(filter(is_our_class, cls.__mro__))

    @for_printing
    def __str__(self) -> str:
        cls, ours = type(self), self._label()
        if ours and (is_our_class(cls) or cls.__str__ is not DeclaredPolicy.__str__):
            return ours
        # A user's class must not be ranked under its parent's name.
        parent = self._our_class() if ours else DeclaredPolicy
        shown = (name for name in self._parameters if name not in {*COMMON, *parent._parameters})
        values = {name: getattr(self, name) for name in shown}
        settings = [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in values.items()
            if isinstance(value, numbers.Real | str)
        ]
        own = f"{cls.__name__}({', '.join(settings)})" if settings else cls.__name__
        return f"{own}: {ours}" if ours else own

    def __repr__(self) -> str:
        return str(self)
