"""The policies of the leaderboard, and how each is told about an environment."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...engine.checks import check_policy_entry
from ...host.parameters import FACTS, from_environment
from ...host.protocols import Policy
from ...policies.discounted_klucb import DiscountedKLUCB
from ...policies.discounted_ucb import DUCB
from ...policies.exp3 import Rexp3, TunedExp3S
from ...policies.glr_klucb import GLRKLUCB
from ...policies.moss import ResettingMOSS, SlidingWindowMOSS
from ...policies.robust_moss import ResettingRobustMOSS, SlidingWindowRobustMOSS
from ...policies.self_tuning import SelfTuningUCB
from ...policies.thompson import DTS
from ...policies.windowed import SlidingWindowKLUCB, SlidingWindowThompson, SlidingWindowUCB1
from ...utils.arguments import refusal
from .suite import SuiteProblem

REFERENCE = "SW-MOSS"

RESTLESS_POLICIES: dict[str, type] = {
    REFERENCE: SlidingWindowMOSS,
    "R-MOSS": ResettingMOSS,
    "D-UCB": DUCB,
    "SW-RMOSS": SlidingWindowRobustMOSS,
    "R-RMOSS": ResettingRobustMOSS,
    "Rexp3": Rexp3,
    "Exp3.S": TunedExp3S,
    "DTS": DTS,
    "SW-UCB1": SlidingWindowUCB1,
    "SW-klUCB": SlidingWindowKLUCB,
    "D-klUCB": DiscountedKLUCB,
    "SW-TS": SlidingWindowThompson,
    "GLR-klUCB": GLRKLUCB,
    "SelfTuningUCB": SelfTuningUCB,
}


@dataclass(frozen=True)
class Entry:
    label: str
    archtype: Callable[..., Policy]
    params: Mapping[str, Any]

    def suits(self, problem: SuiteProblem) -> bool:
        return problem.is_bounded or not getattr(self.archtype, "bounded_rewards", False)

    @property
    def item(self) -> dict[str, Any]:
        """For "policies". A parameter whose value is the name of a fact gets that fact."""
        params = {
            name: from_environment(value) if isinstance(value, str) and value in FACTS else value
            for name, value in self.params.items()
        }
        return {"archtype": self.archtype, "params": params, "label": self.label}


def _asking_for_all(archtype: Callable[..., Policy]) -> dict[str, str]:
    """Each fact that the constructor names. Of the two measures of change it gets only one."""
    named = [fact for fact in FACTS if fact in inspect.signature(archtype).parameters]
    if "variation_budget" in named and "breakpoints" in named:
        named.remove("breakpoints")
    return {fact: fact for fact in named}


def _added(entry: object, place: str) -> Entry:
    if isinstance(entry, type):
        entry = {"archtype": entry}
    if not isinstance(entry, dict):  # an instance is made for one number of arms
        raise refusal(place, entry, 'a policy\'s class, or {"archtype": it, "params": {...}}')
    check_policy_entry(entry, place)
    archtype = entry["archtype"]
    params = entry["params"] if "params" in entry else _asking_for_all(archtype)
    fixed = ", ".join(
        f"{name}={getattr(value, '__name__', value)}"
        for name, value in params.items()
        if not (isinstance(value, str) and value in FACTS)
    )
    name = getattr(archtype, "__name__", type(archtype).__name__)
    return Entry(f"{name}({fixed})" if fixed else name, archtype, params)


def entries_for(policies: Sequence[Any]) -> list[Entry]:
    """Ours, with the reference first, and then the user's. No two have the same label."""
    if not isinstance(policies, list | tuple):
        raise refusal("policies", policies, "a list")
    found = [Entry(name, cls, _asking_for_all(cls)) for name, cls in RESTLESS_POLICIES.items()]
    for number, entry in enumerate(policies):
        added = _added(entry, f"policies[{number}]")
        is_taken = any(other.label == added.label for other in found)
        label = f"{added.label} #{number + 1}" if is_taken else added.label
        found.append(Entry(label, added.archtype, added.params))
    return found
