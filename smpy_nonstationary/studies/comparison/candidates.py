"""The policies that `compare` ranks, scaled and tuned for the data."""

import math
from typing import Any, Literal, NamedTuple

from ...policies.discounted_ucb import DUCB
from ...policies.exp3 import TunedExp3S
from ...policies.moss import ResettingMOSS, SlidingWindowMOSS
from ...policies.robust_moss import RobustMOSS, SlidingWindowRobustMOSS
from ...policies.self_tuning import SelfTuningUCB
from ...policies.thompson import DTS
from ...policies.uniform_play import UniformPlay
from ...theory import memory_length
from ...utils.arrays import Floats
from .best_fixed_arm import BestFixedArm
from .problem import Problem


class Candidate(NamedTuple):
    """A policy to rank, as its class and its parameters."""

    kind: Literal["forgets", "stationary", "baseline"]
    archtype: type
    params: dict[str, Any]
    #: If given, it replaces the policy's own label.
    label: str | None = None

    @property
    def entry(self) -> dict[str, Any]:
        return {"archtype": self.archtype, "params": self.params}


#: The policy that a `Router` plays.
ROUTER = Candidate("forgets", SelfTuningUCB, {})
UNIFORM = Candidate("baseline", UniformPlay, {})
BEST_FIXED_LABEL = "Best fixed arm"


def best_of(candidates: list[Candidate], regrets: Floats) -> tuple[int, ...]:
    """The indexes of the best candidate that forgets, and of the best that does not."""
    order = regrets.mean(axis=1).argsort(kind="stable")
    kinds = [candidates[index].kind for index in order]
    return tuple(int(order[kinds.index(kind)]) for kind in ("forgets", "stationary"))


def forgetting_count(candidates: list[Candidate]) -> int:
    """The best of these is picked, so they share the 5% of the gain's interval (Bonferroni)."""
    return sum(candidate.kind == "forgets" for candidate in candidates)


def _short(value: float) -> float:
    """Few digits, so that the printed recommendation is exactly the policy that ran."""
    return float(f"{value:.4g}")


def longer_windows(window: int, horizon: int) -> list[int]:
    """Up to three windows between the tuned one and half the horizon.

    The theory tunes for the worst drift that the budget allows. Where arms move together, as
    over a day, that forgets far too fast, and would make all forgetting look useless.

    >>> longer_windows(10, 20_000), longer_windows(200, 5000)
    ([100, 1000, 10000], [800])
    """
    ratio = max(4.0, (horizon / 2 / window) ** (1 / 3))
    lengths = (round(window * ratio**power) for power in (1, 2, 3))
    return [length for length in lengths if length <= (horizon + 1) // 2]


def candidates_for(problem: Problem) -> list[Candidate]:
    """The policies, and then the two baselines."""
    nbArms, horizon = len(problem.rewards), problem.horizon
    scale, variation = problem.scale, problem.variation

    def tuned(lower: float, amplitude: float) -> dict[str, Any]:
        # The theory starts at V = 1/K. A smaller budget would hide the cost of forgetting.
        budget = _short(max(variation / amplitude, 1 / nbArms))
        lower = round(lower, 4 - math.floor(math.log10(amplitude))) + 0.0
        scaling = {"lower": lower, "amplitude": _short(amplitude)}
        return {"horizon": horizon, "variation_budget": budget, **scaling}

    def without(params: dict[str, Any], *names: str) -> dict[str, Any]:
        return {name: value for name, value in params.items() if name not in names}

    # Each family gets the scale that its analysis assumes: a standard deviation of ½,
    # rewards within [0, 1], or a second moment of 1.
    spread = tuned(scale.low, 2 * scale.deviation)
    bounded = tuned(scale.low, scale.width)
    robust = tuned(scale.median, scale.radius)
    undiscounted = {"gamma": 1.0, **without(bounded, "horizon", "variation_budget")}
    chosen = [
        Candidate("forgets", SlidingWindowMOSS, spread),
        Candidate("forgets", ResettingMOSS, spread),
        Candidate("forgets", DUCB, spread),
        Candidate("forgets", DTS, bounded),
        Candidate("forgets", TunedExp3S, bounded),
        Candidate("stationary", ResettingMOSS, {**spread, "variation_budget": 0}, "MOSS"),
        Candidate("stationary", DTS, undiscounted, "Thompson sampling"),
    ]
    window = memory_length(nbArms, horizon, spread["variation_budget"])
    for longer in longer_windows(window, horizon):
        params = {"window": longer, **without(spread, "horizon", "variation_budget")}
        chosen.append(Candidate("forgets", SlidingWindowMOSS, params))
    if scale.outside:
        chosen += [
            Candidate("forgets", SlidingWindowRobustMOSS, robust),
            Candidate("stationary", RobustMOSS, without(robust, "variation_budget"), "Robust MOSS"),
        ]
    best_fixed = Candidate(
        "baseline", BestFixedArm, {"order": problem.preference}, BEST_FIXED_LABEL
    )
    return [*chosen, ROUTER, best_fixed, UNIFORM]
