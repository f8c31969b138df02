"""The rules of a game with several players: what is allowed, and what a collision pays."""

from collections.abc import Callable

import numpy as np

from ..utils.arrays import Booleans, Floats, Integers
from .modules import host_module
from .protocols import AnyMAB, OurEnvironment

CollisionModel = Callable[..., None]

#: For each collision model: how many rewards an arm pays when that many players choose it.
_PAYMENTS: dict[str, Callable[[Integers], Integers | Booleans]] = {
    "onlyUniqUserGetsReward": lambda players: players == 1,
    "rewardIsSharedUniformly": lambda players: players >= 1,
    "closerUserGetsReward": lambda players: players >= 1,
    "noCollision": lambda players: players,
}


def default_collision_model() -> CollisionModel:
    return host_module("Environment.CollisionModels").defaultCollisionModel


def check_game(environment: AnyMAB, players: int, collision_model: CollisionModel) -> None:
    is_ours = isinstance(environment, OurEnvironment)
    if is_ours and environment._has_own_draw:
        raise ValueError(
            "an environment that overrides draw cannot be used with several players: the host "
            "draws from its arms instead. Give it a KernelNoise"
        )
    if is_ours and environment.rested:
        raise ValueError(
            "rested or stateful arms cannot be used with several players: the host draws from "
            "every arm at every step, so each would change without being chosen"
        )
    if is_ours and environment._is_late:
        raise ValueError(
            "late rewards cannot be used with several players: the host tells each player of its "
            "reward or its collision at once"
        )
    if is_ours and environment._has_absences:
        raise ValueError(
            "arms that are not always available cannot be used with several players: the host's "
            "players choose among all the arms"
        )
    if players > environment.nbArms:
        raise ValueError(
            f"players must number at most the {environment.nbArms} arms, not {players}"
        )
    if (name := getattr(collision_model, "__name__", collision_model)) not in _PAYMENTS:
        raise ValueError(f"collisionModel must be one of {', '.join(_PAYMENTS)}, not {name}")


def oracle_and_collected(
    means: Floats, choices: Integers, collision_model: CollisionModel | None
) -> tuple[Floats, Floats]:
    """At each step, the sum of the best means, and the sum of those that the players collected.

    `choices` is (players, steps). A lone player needs no collision model.
    """
    if collision_model is None:
        return means.max(axis=0), means[choices[0], np.arange(choices.shape[1])]
    players = (choices[:, None, :] == np.arange(len(means))[:, None]).sum(axis=0)
    collected = (means * _PAYMENTS[collision_model.__name__](players)).sum(axis=0)
    return np.sort(means, axis=0)[-len(choices) :].sum(axis=0), collected
