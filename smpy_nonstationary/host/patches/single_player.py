"""Makes the stock `Evaluator` seed and score correctly any game that uses our classes.

A configuration made only of the host's classes takes the host's own path, and keeps its numbers.
"""

import itertools

import numpy as np

from SMPyBandits.Environment import MAB, Evaluator

from ...kernels.accumulators import Moments
from ...kernels.streams import Streams
from ...utils.arrays import Floats
from ..configuration import Entry, entries_of
from ..games import make_game
from ..labels import labels_of
from ..protocols import RandomEnvironment
from .preparing import is_played_by_us, prepare, streams_of
from .rebinding import Original, rebound, wrap
from .scoring import correct_getters, playing


def correct() -> None:
    wrap(Evaluator, "__initEnvironments__", _init_environments)
    wrap(Evaluator, "startOneEnv", _start_one_env)
    wrap(Evaluator, "getSTDRegret", _std_of_rewards)
    correct_getters(Evaluator)


class _RewardSpread:
    """Takes the place of the host's `allRewards`, and keeps only what `plotSTD` needs."""

    def __init__(self) -> None:
        self.moments: dict[tuple[int, int], Moments] = {}

    def __setitem__(self, where: tuple[int, int, slice, int], rewards: Floats) -> None:
        policyId, envId, _, repeatId = where
        if repeatId == 0:
            self.moments[envId, policyId] = Moments(len(rewards))
        self.moments[envId, policyId].add(np.cumsum(rewards))


def _entries(self: Evaluator) -> list[Entry]:
    labels = {"change_labels": self.change_labels, "append_labels": self.append_labels}
    return entries_of(list(self.cfg["policies"]), labels)


def _init_environments(original: Original, self: Evaluator) -> None:
    original(self)
    self._scores, self._reward_spread = {}, _RewardSpread()
    if "policies" not in self.cfg:
        return
    policies = self.cfg["policies"]
    is_ours = any(is_played_by_us(self, env, policies) for env in self.envs)
    entries = _entries(self) if is_ours else []
    self.nbPolicies = len(entries or policies)
    prepare(self, policies, [entry.recipe for entry in entries])
    for entry, (envId, env) in itertools.product(entries, enumerate(self.envs)):
        if is_played_by_us(self, env, policies):  # refuse what fails at once
            make_game(entry, env, self.horizon, Streams(0, envId))


def _start_one_env(original: Original, self: Evaluator, envId: int, env: MAB) -> None:
    env = self.envs[envId] if isinstance(env, RandomEnvironment) else env
    if not is_played_by_us(self, env, self.cfg["policies"]):
        with rebound(self, allRewards=getattr(self, "allRewards", self._reward_spread)):
            original(self, envId, env)
        return
    streams, entries = self._streams.get(envId) or streams_of(self, envId), _entries(self)
    games = [make_game(entry, env, self.horizon, streams) for entry in entries]
    labels = dict(enumerate(labels_of(entries, [[game.label] for game in games])))
    cfg = {**self.cfg, "policies": [game.policy for game in games]}
    with (
        rebound(self, cfg=cfg, change_labels=labels, append_labels={}),
        playing(self, envId, games) as all_scores,
    ):
        original(self, envId, env)
    self.minCumRewards[:, envId] = [scores.lowest_reward for scores in all_scores]
    self.maxCumRewards[:, envId] = [scores.highest_reward for scores in all_scores]


def _std_of_rewards(
    original: Original, self: Evaluator, policyId: int, envId: int = 0, meanReward: bool = False
) -> Floats:
    if (envId, policyId) in self._reward_spread.moments:
        return self._reward_spread.moments[envId, policyId].std(0)
    return original(self, policyId, envId, meanReward)
