"""The problems that a leaderboard is played on: the suite's, by name, and the user's own."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ...engine.checks import checked_environment, compilable, list_at
from ...environments.base import ChangingMAB
from ...environments.feedback import Feedback
from ...environments.random import RandomMAB
from ...environments.restless import RestlessMAB
from ...host.classes import MAB
from ...kernels.streams import Streams
from ...utils.arguments import game_length, refusal
from ...utils.text import numbered_if_alike
from .suite import SUITE

QUICK_HORIZON = 2000
Instance = TypeVar("Instance", bound=ChangingMAB)
_SAMPLED = 5  # instances of a random problem, drawn to see if it is bounded or stationary


@dataclass(frozen=True, eq=False)
class BoardProblem:
    name: str
    environment: RestlessMAB | RandomMAB
    horizon: int
    is_stationary: bool
    #: Whether its rewards lie within [0, 1].
    is_bounded: bool
    #: Whether it counts in the ranking, if it changes.
    is_ranked: bool = True


def chosen_problems(items: Sequence[object] | None, quick: bool) -> list[BoardProblem]:
    """The suite's problems, and then the user's. By default, only the families are ranked."""
    is_whole_suite = items is None
    known = [problem.name for problem in SUITE]
    items = known if items is None else items
    if not isinstance(items, list | tuple) or not items:
        raise refusal("problems", items, "a list with at least one name or environment")
    names = [item for item in items if isinstance(item, str)]
    for name in set(names) - set(known):
        raise refusal("each of problems", name, f"one of {', '.join(map(repr, known))}")
    chosen = []
    for problem in (problem for problem in SUITE if problem.name in names):
        problem = (
            replace(problem, horizon=min(problem.horizon, QUICK_HORIZON)) if quick else problem
        )
        kind = problem.is_stationary, problem.is_bounded, problem.is_family or not is_whole_suite
        chosen.append(BoardProblem(problem.name, problem.environment(), problem.horizon, *kind))
    for number, item in enumerate(items):
        if not isinstance(item, str):
            chosen += _own(item, f"problems[{number}]", quick)
    names = numbered_if_alike(problem.name for problem in chosen)
    return [replace(problem, name=name) for problem, name in zip(chosen, names, strict=True)]


def under_feedback(
    problems: list[BoardProblem], feedback: Feedback, were_chosen: bool
) -> list[BoardProblem]:
    """The problems with late rewards, without those that end before the first reward comes."""
    kept = [problem for problem in problems if problem.horizon > feedback._longest_wait + 1]
    if short := ", ".join(repr(problem.name) for problem in problems if problem not in kept):
        cause = f"with rewards {feedback}, none would come in time on {short}"
        if were_chosen or not kept:
            raise ValueError(cause)
        warnings.warn(f"{cause}, so the leaderboard goes without", stacklevel=3)
    return [replace(one, environment=_late(one.environment, feedback)) for one in kept]


def _late(environment: RestlessMAB | RandomMAB, feedback: Feedback) -> RestlessMAB | RandomMAB:
    def late_copy(instance: Instance) -> Instance:
        if instance.feedback not in (None, feedback):
            raise ValueError(
                f"the rewards of {environment.name!r} already come {instance.feedback}: "
                "leave out batch and delay, or its own feedback"
            )
        late = copy.copy(instance)
        late.feedback = feedback
        return late

    if isinstance(environment, RandomMAB):
        return RandomMAB(lambda rng: late_copy(environment._draw(rng)), environment.name)
    return late_copy(environment)


def _own(item: object, place: str, quick: bool) -> Iterator[BoardProblem]:
    """A user's problems. An environment is played to its end, or to its configuration's horizon."""
    horizon = None
    environments: list[MAB] = [item]
    if isinstance(item, Mapping) and "environment" in item:
        horizon = game_length(item.get("horizon"))
        given = enumerate(list_at(item, "environment"))
        environments = [
            compilable(checked_environment(e, Streams(0, n)), horizon) for n, e in given
        ]
    for environment in environments:
        sample = (
            list(map(environment.instance, range(_SAMPLED)))
            if isinstance(environment, RandomMAB)
            else [environment]
        )
        instances = [one for one in sample if isinstance(one, RestlessMAB)]
        if len(instances) < len(sample):
            allowed = "a name, a RestlessMAB, a RandomMAB of them, or a configuration with such"
            raise refusal(place, environment, allowed)
        steps = horizon or min(instance.horizon for instance in instances)
        steps = min(steps, QUICK_HORIZON) if quick else steps
        for instance in instances:
            instance.prepare(steps)
        blocks = (block for one in instances for _, block in one.path.blocks(steps))
        if not any(np.ptp(block, axis=0).any() for block in blocks):
            raise ValueError(f"{place}: its arms never differ, so no policy has any regret")
        if (spread := max(one.maxArm - one.minArm for one in instances)) > 1:
            warnings.warn(
                f"{place}: its means span {spread:.3g}, but most policies' constants and grids are "
                "for a span of at most 1, so those that need no scale will look better than they "
                "are. Divide the means and the noise by that span",
                stacklevel=4,
            )
        is_stationary = not any(one.path._variation_until(steps) for one in instances)
        is_bounded = all(_is_bounded(instance, steps) for instance in instances)
        yield BoardProblem(environment.name, environment, steps, is_stationary, is_bounded)


def _is_bounded(instance: RestlessMAB, horizon: int) -> bool:
    """Whether a sample of its rewards lies in [0, 1]. A policy still warns if it clips one."""
    game = instance.for_repetition(0, horizon)
    steps = np.unique(np.linspace(0, horizon - 1, 500).astype(int)).tolist()
    rewards = [game.draw(arm, t) for t in steps for arm in range(instance.nbArms)]
    return 0 <= min(instance.minArm, *rewards) <= max(instance.maxArm, *rewards) <= 1
