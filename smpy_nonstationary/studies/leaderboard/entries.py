"""The policies of the leaderboard, and how each is told about an environment."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...engine.checks import check_policy_entry
from ...host.parameters import FACTS, FromEnvironment, Grid, found_in, from_environment
from ...host.protocols import Policy
from ...kernels.compiler import is_ours
from ...policies.core.base import KernelPolicy
from ...policies.core.declared import is_our_class
from ...policies.self_tuning import SelfTuningUCB
from ...utils import package
from ...utils.arguments import refusal

REFERENCE = "SW-MOSS"
Archtype = Callable[..., Policy]


@dataclass(frozen=True)
class Entry:
    label: str
    archtype: Archtype
    params: Mapping[str, Any]
    #: Whether it may be the reference of a tuned board.
    is_rival: bool = False

    @property
    def needs_bounded_rewards(self) -> bool:
        return bool(getattr(self.archtype, "bounded_rewards", False))

    @property
    def item(self) -> dict[str, Any]:
        """The entry as an item of a configuration's "policies"."""
        return {"archtype": self.archtype, "params": self.params, "label": self.label}


def _descendants(cls: type[KernelPolicy]) -> Iterator[type[KernelPolicy]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _descendants(subclass)


def restless_policies() -> dict[str, type]:
    """Each policy of ours that declares a `short_name` and is not for rested arms."""
    for module in pkgutil.iter_modules([package.FOLDER / "policies"]):
        importlib.import_module(f"{package.NAME}.policies.{module.name}")
    named = {
        vars(cls)["short_name"]: cls
        for cls in _descendants(KernelPolicy)
        if is_our_class(cls)
        and "short_name" in vars(cls)
        and not getattr(cls, "for_rested_arms", False)
    }
    return {name: named[name] for name in sorted(named, key=lambda name: (name != REFERENCE, name))}


def _facts_for(archtype: Archtype) -> list[str]:
    """The facts that a policy is told: those that our class declares, or its constructor names."""
    named = inspect.signature(archtype).parameters
    if isinstance(archtype, type) and hasattr(archtype, "tuned_by") and is_ours(archtype.__init__):  # type: ignore[misc]
        ours = inspect.signature(next(filter(is_our_class, archtype.__mro__))).parameters
        added = [fact for fact in FACTS if fact in named and fact not in ours]
        return list(dict.fromkeys([*archtype.tuned_by, *added]))
    facts = [fact for fact in ("horizon", "variation_budget", "breakpoints") if fact in named]
    if "variation_budget" in facts and "breakpoints" in facts:
        facts.remove("breakpoints")
    needs_points = (
        "change_points" in named and named["change_points"].default is inspect.Parameter.empty
    )
    return facts + ["change_points"] * needs_points


def usual_params(archtype: Archtype, tuned: bool) -> dict[str, object]:
    """A policy's facts and, if it is to be tuned, the grids that its class declares."""
    facts = {fact: from_environment(fact) for fact in _facts_for(archtype)}
    grids = {
        name: Grid(*(value * facts[name] if name in facts else value for value in values))
        for name, values in getattr(archtype, "tuning_grid", {}).items()
        if tuned and name in inspect.signature(archtype).parameters
    }
    return {**facts, **grids}


def _added(item: object, place: str, tuned: bool) -> Entry:
    if isinstance(item, type):
        item = {"archtype": item}
    if not isinstance(item, dict):  # an instance is made for one number of arms
        raise refusal(place, item, 'a policy\'s class, or {"archtype": it, "params": {...}}')
    check_policy_entry(item, place)
    if unknown := set(item) - {"archtype", "params", "label"}:
        raise refusal(f"each key of {place}", unknown.pop(), '"archtype", "params" or "label"')
    archtype = item["archtype"]
    params = {
        name: from_environment(value) if isinstance(value, str) and value in FACTS else value
        for name, value in item.get("params", usual_params(archtype, tuned)).items()
    }
    if not tuned and any(found_in(params, Grid)):
        raise ValueError(f"{place} has a Grid, which needs tuned=True (--tuned)")
    fixed = ", ".join(
        f"{name}={getattr(value, '__name__', value)}"
        for name, value in params.items()
        if not isinstance(value, Grid) and not _is_fact(value)
    )
    name = getattr(archtype, "__name__", type(archtype).__name__)
    return Entry(
        str(item.get("label") or (f"{name}({fixed})" if fixed else name)), archtype, params
    )


def _is_fact(value: object) -> bool:
    return isinstance(value, FromEnvironment) and value.fact in FACTS and value.factor == 1


def entries_for(policies: Sequence[Any], tuned: bool = False) -> list[Entry]:
    """All the entries, with distinct labels. The user's come first, so errors give their places."""
    if not isinstance(policies, list | tuple):
        raise refusal("policies", policies, "a list")
    ours = []
    for name, cls in restless_policies().items():
        params = usual_params(cls, tuned)
        is_oracle = "change_points" in params
        is_rival = not is_oracle and not issubclass(cls, SelfTuningUCB)
        ours.append(Entry(name, cls, params, is_rival))
    added: list[Entry] = []
    for number, item in enumerate(policies):
        entry = _added(item, f"policies[{number}]", tuned)
        is_taken = any(other.label == entry.label for other in ours + added)
        added.append(replace(entry, label=f"{entry.label} #{number + 1}") if is_taken else entry)
    return added + ours
