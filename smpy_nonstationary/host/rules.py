"""Applies a game's absences, delays and features to a policy that is stepped in Python."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..kernels.compiler import is_ours
from ..utils.arguments import refusal
from ..utils.arrays import Floats
from .entries import parts_of
from .modules import host_module, is_the_hosts
from .protocols import AnyMAB


def choosing_among(policy: Any, available: Iterable[list[int]]) -> Callable[[], int]:
    """A replacement for the policy's `choice` that keeps to each step's available arms."""
    steps = enumerate(available)

    def choice() -> int:
        step, arms = next(steps)
        arm: int = policy.choiceFromSubSet(arms.copy())
        if arm not in arms:
            raise ValueError(f"{policy} chose arm {arm}, which is not available at step {step}")
        return arm

    return choice


def showing(
    policy: Any, features: Iterable[Floats], choose: Callable[[], int]
) -> Callable[[], int]:
    """A replacement for `choose` that first gives the policy the features of each step."""
    steps = iter(features)

    def choice() -> int:
        policy.set_features(next(steps))
        return choose()

    return choice


class LateRewards:
    """Keeps each reward from a policy until the step at which it is due."""

    def __init__(self, policy: Any, due_steps: Iterable[int]) -> None:
        self._policy, self._steps = policy, enumerate(due_steps)
        self._waiting: defaultdict[int, list[tuple[int, float, float | None]]] = defaultdict(list)
        self._counts = hasattr(policy, "_count_unanswered")
        self._takes_probability = "probability" in inspect.signature(policy.getReward).parameters

    def getReward(self, arm: int, reward: float) -> None:
        """Take the reward of the choice that was just made, and give all those that are now due."""
        policy, (step, due) = self._policy, next(self._steps)
        self._waiting[due].append((arm, reward, getattr(policy, "last_probability", None)))
        if self._counts:
            policy._count_unanswered(arm, 1)
        for arm, reward, probability in self._waiting.pop(step, ()):
            if self._counts:
                policy._count_unanswered(arm, -1)
            if probability is not None and self._takes_probability:
                policy.getReward(arm, reward, probability=probability)
                continue
            if probability is not None and self._counts:  # a subclass's getReward may hide it
                policy._note_probability(arm, probability)
            policy.getReward(arm, reward)


def check_takes_late_rewards(policy: object) -> None:
    """Refuse a policy that needs to know of its unanswered choices, if it cannot be told."""
    for part in parts_of(policy):
        cls = part if isinstance(part, type) else type(part)
        hosts = {base.__name__ for base in cls.__mro__ if is_the_hosts(base)}
        if (hosts and getattr(part, "unbiased", False) is True) or "Exp3PlusPlus" in hosts:
            raise ValueError(
                f"SMPyBandits' {cls.__name__} would weigh a late reward by its arm's probability "
                "on arrival, and not by that of its choice. Use Rexp3 or TunedExp3S"
            )
        is_wrapped = part is not policy and cls is not type(policy)
        if hasattr(policy, "_wrapped") and not hasattr(cls, "last_probability"):
            continue  # our own wrapper passes on the choices, though not their probabilities
        if is_wrapped and hasattr(cls, "_count_unanswered") and getattr(cls, "choose", None):
            raise ValueError(
                f"with late rewards, {cls.__name__} must be told of each unanswered choice, and "
                f"{type(policy).__name__} would not pass that on. Give it without the wrapper"
            )


def check_gets_features(policy: Any, environment: AnyMAB) -> None:
    """Refuse a policy that needs features, unless it will learn each reward with the right ones."""
    if not any(hasattr(part, "set_features") for part in parts_of(policy)):
        return
    name, kind = type(policy).__name__, getattr(environment, "_feature_kind", None)
    if not hasattr(policy, "set_features"):
        raise ValueError("a linear policy must play alone: no team or wrapper passes features on")
    if kind is None:
        raise ValueError(f"{name} needs features, and this problem has none. Use a LinearMAB")
    if is_ours(policy.set_features) and policy.dimension != kind.dimension:
        raise refusal("dimension", policy.dimension, f"the environment's {kind.dimension}")
    if environment._is_late and not kind.are_fixed:
        raise ValueError(
            f"{name} would learn a late reward with the features of a later step. Give the rewards "
            "at once, or features of shape (nbArms, d)"
        )


def check_chooses_among(policy: object) -> None:
    """Refuse a policy whose `choiceFromSubSet` is missing, or would bypass its own `choice`."""
    owners = (policy, *type(policy).__mro__)

    def depth(method: str) -> int:
        found = (n for n, owner in enumerate(owners) if method in getattr(owner, "__dict__", ()))
        return next(found, len(owners))

    unwritten = host_module("Policies.BasePolicy").BasePolicy.choiceFromSubSet
    is_missing = getattr(type(policy), "choiceFromSubSet", unwritten) is unwritten
    if depth("choiceFromSubSet") and (is_missing or depth("choice") < depth("choiceFromSubSet")):
        raise ValueError(
            f"some arms are not always available, so {type(policy).__name__} must define "
            "choiceFromSubSet(availableArms) beside its choice()"
        )
