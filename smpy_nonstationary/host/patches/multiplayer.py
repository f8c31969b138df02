"""Makes `EvaluatorMultiPlayers` seed and score correctly any game that uses our classes."""

import dataclasses

from SMPyBandits.Environment import MAB, EvaluatorMultiPlayers, EvaluatorSparseMultiPlayers

from ...utils.arrays import Floats
from ..configuration import Entry
from ..games import make_game
from ..protocols import OurEnvironment, RandomEnvironment
from ..teams import check_game
from .preparing import is_played_by_us, prepare, streams_of
from .rebinding import Original, rebound, wrap
from .scoring import correct_getters, playing, wrap_where_scored


def correct() -> None:
    wrap(EvaluatorMultiPlayers, "__initEnvironments__", _init_environments)
    wrap(EvaluatorMultiPlayers, "startOneEnv", _start_one_env)
    wrap_where_scored(EvaluatorMultiPlayers, "getThirdRegretTerm", _collision_term)
    correct_getters(EvaluatorMultiPlayers)


def _init_environments(original: Original, self: EvaluatorMultiPlayers) -> None:
    original(self)
    self._scores = {}
    for environment in self.envs:
        if isinstance(environment, RandomEnvironment):
            raise ValueError(
                "the multi-player evaluators score every repetition by the same means, so they "
                f"cannot run {environment!r}; use simulate"
            )
        if isinstance(environment, OurEnvironment):
            if isinstance(self, EvaluatorSparseMultiPlayers):
                raise ValueError(
                    "EvaluatorSparseMultiPlayers scores static means only, so it cannot run "
                    f"{environment!r}; use EvaluatorMultiPlayers"
                )
            check_game(environment, self.nbPlayers, self.collisionModel)
    prepare(self, self.cfg["players"], self.cfg["players"])


def _start_one_env(original: Original, self: EvaluatorMultiPlayers, envId: int, env: MAB) -> None:
    if not is_played_by_us(self, env, self.cfg["players"]):
        original(self, envId, env)
        return
    team = Entry(list(self.cfg["players"]), 0)
    game = make_game(team, env, self.horizon, streams_of(self, envId))
    game = dataclasses.replace(game, options={"collisionModel": self.collisionModel})
    with playing(self, envId, [game]), rebound(self, cfg={**self.cfg, "players": game.policy}):
        original(self, envId, env)


def _collision_term(original: Original, self: EvaluatorMultiPlayers, envId: int) -> Floats:
    """The host forgets to accumulate it."""
    others = self.getFirstRegretTerm(envId) + self.getSecondRegretTerm(envId)
    return self.getCentralizedRegret_MoreAccurate(envId) - others
