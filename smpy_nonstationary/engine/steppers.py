"""Two ways to turn a block of means and shocks into moves: compiled, or stepped in Python."""

import operator
from collections.abc import Sequence
from typing import cast

import numpy as np

from ..environments.history import HistoryMAB
from ..environments.replay import InvalidMeanError
from ..kernels.checked import gist_of
from ..kernels.compiler import entry_point
from ..kernels.streams import Role
from ..policies.core.base import KernelPolicy
from ..policies.core.state import State
from ..utils.arguments import refusal
from ..utils.arrays import Integers, Records
from . import loop
from .blocks import Block, Blocks, Moves
from .job import Job, PolicyError
from .late_rewards import Calendars, new_calendars

_CACHE_BYTES = 2**15


def starting_state(built: object, horizon: int) -> State:
    """A `KernelPolicy`'s state before the first step, with room for the whole game."""
    return cast(KernelPolicy, built)._started(horizon).state


def layout_of(policy: KernelPolicy, state: State) -> tuple[object, ...]:
    """A key that is equal for policies that can be played side by side, once they are padded."""
    fixed_shapes = state.table.ndim == 2 or state.table.shape, state.tape.shape[1:]
    return *policy._kernels().values(), *(part.dtype for part in state), *fixed_shapes


def _width(state: State, blocks: Blocks) -> int:
    """How many lanes to interleave, before their states or calendars overflow the cache."""
    if state.table.nbytes >= _CACHE_BYTES:
        return 1
    if blocks.due_steps or 40 * state.arms.nbytes > _CACHE_BYTES / 2:
        return 10
    return 40


def _side_by_side(parts: Sequence[Records], lanes: int) -> Records:
    """Stack a part for each lane, padded to the largest. A single part is repeated."""
    if len(parts) == 1:
        return np.repeat(parts[0][None], lanes, axis=0)
    padded = np.zeros(
        (lanes, *map(max, zip(*(part.shape for part in parts), strict=True))), parts[0].dtype
    )
    for lane, part in enumerate(parts):
        padded[lane][tuple(map(slice, part.shape))] = part
    return padded


class CompiledStepper:
    """Plays several repetitions at once, each with its own copy of the state."""

    def __init__(
        self,
        job: Job,
        repetitions: range,
        blocks: Blocks,
        policy: KernelPolicy,
        states: list[State],
    ) -> None:
        """`states` has one starting state for all the repetitions, or one for each."""
        self._job, self._repetitions, self._blocks = job, repetitions, blocks
        lanes = len(repetitions)
        heads, arms, tables, tapes = (
            _side_by_side(parts, lanes) for parts in zip(*states, strict=True)
        )
        heads["rng"][:, 0] = job.streams.keys(Role.POLICY, repetitions)
        #: (repetitions, arms)
        self.pulls = np.zeros((lanes, blocks.nbArms), dtype=np.int64)
        shapes = [state.table.shape for state in states]
        table_shapes = np.array(shapes) if len(set(shapes)) > 1 else None
        tape_lengths = np.resize([len(state.tape) for state in states], lanes)
        memories = loop.Memories(tables, tapes, tape_lengths)
        width = min(lanes, _width(states[0], blocks))
        self._lanes = loop.Lanes(
            heads.reshape(-1),
            arms,
            memories,
            table_shapes,
            self.pulls,
            np.zeros_like(self.pulls),
            width,
        )
        means = blocks.sources.addresses if blocks.sources else ()
        self._stateful = means if len(means) else None
        draws = np.array([rule.draw.address for rule in blocks.rules if rule.draw], np.int64)
        is_coin = blocks.rules[0].is_coin
        self._rules = loop.Rules(blocks.rested, is_coin, draws if len(draws) else None)
        fields = heads.dtype.names or ()
        self._counts_restarts = "restarts" in fields
        self._restarts = heads["restarts"].ravel().copy() if self._counts_restarts else np.empty(0)
        self.restart_steps: list[list[int]] = [[] for _ in repetitions]
        self._calendars: Calendars | None = None
        if blocks.due_steps:
            wait, is_weighing = blocks.due_steps.longest_wait, "offered_probability" in fields
            self._calendars = new_calendars(lanes, width, wait, is_weighing)
        self._takes_features = hasattr(policy, "set_features")
        self._play = entry_point(loop.play, heads, arms, tables, tapes, **policy._kernels())

    @property
    def clipped(self) -> bool:
        return bool(self._lanes.heads["clipped"].any())

    def play(self, block: Block) -> Moves:
        shape = block.shocks.shape
        moves = Moves(np.empty(shape, np.uint32), np.empty(shape))
        restarts = np.empty(shape, np.int32) if self._counts_restarts else None
        features = self._blocks.features(block) if self._takes_features else None
        game = self._rules, self._stateful, self._calendars
        try:
            lane, step, arm = self._play(self._lanes, block, *game, moves, restarts, features)
        except Exception as error:  # numba compiles at the first call
            cause = gist_of(error)
            raise PolicyError.at(self._job, self._repetitions[0], None, cause) from error
        if arm == loop.BAD_MEAN:
            arm, t = moves.choices[step, lane], block.start + step
            state = arm, t, self.pulls[lane, arm], t - self._lanes.idle_since[lane, arm]
            raise InvalidMeanError(moves.collected[step, lane], state, lane)
        if lane >= 0:
            cause = f"its kernel chose arm {arm}, or its indexes are NaN"
            if 0 <= arm < self._blocks.nbArms:
                cause = f"its kernel chose arm {arm}, which is not available"
            elif arm == loop.BAD_REWARD:
                cause = (
                    "the reward is not finite, as drawn or after rescaling by lower and amplitude"
                )
            raise PolicyError.at(self._job, self._repetitions[lane], block.start + step, cause)
        if restarts is not None:
            self._note_restarts(block.start, restarts)
        return moves

    def _note_restarts(self, start: int, counts: Integers) -> None:
        """`counts` has each lane's restarts so far, after each step."""
        for lane in np.flatnonzero(counts[-1] != self._restarts):
            numbers = np.arange(self._restarts[lane], counts[-1, lane])
            steps = start + 1 + counts[:, lane].searchsorted(numbers, side="right")
            self.restart_steps[lane] += steps.tolist()
        self._restarts = counts[-1].copy()


class PythonStepper:
    """Plays one repetition of any policy. The caller seeds `np.random` and `random`."""

    clipped = False  # such a policy warns by itself

    def __init__(self, job: Job, repetition: int, blocks: Blocks) -> None:
        self._job, self._repetition, self._blocks = job, repetition, blocks
        self.pulls = np.zeros((1, blocks.nbArms), dtype=np.int64)
        instance = blocks.instances[0]
        self._rested_arms = instance._unplayed_arms() if isinstance(instance, HistoryMAB) else []
        try:
            self._policy = job.watched(job.fresh_policy(instance, repetition), instance, repetition)
            self._policy.startGame()
        except Exception as error:
            raise PolicyError.at(job, repetition, 0, error) from error

    @property
    def restart_steps(self) -> list[list[int]]:
        return [self._policy.restart_steps]

    def play(self, block: Block) -> Moves:
        policy, pulls, rested = self._policy, self.pulls[0].tolist(), self._rested_arms
        mean_of, reward = block.means[0].item, self._blocks.rules[0].reward
        columns = block.columns[:, 0].tolist()
        choices: list[int] = []
        collected: list[float] = []
        try:
            for step, shock in enumerate(block.shocks[:, 0].tolist()):
                arm, t = _valid_arm(policy.choice(), len(pulls)), block.start + step
                mean = rested[arm].pull_mean(t) if rested else mean_of(arm, columns[step])
                policy.getReward(arm, np.float64(reward(mean, shock, arm, t)))
                pulls[arm] += 1
                choices.append(arm)
                collected.append(mean)
        except Exception as error:
            step = block.start + len(choices)
            raise PolicyError.at(self._job, self._repetition, step, error) from error
        self.pulls[0] = pulls
        return Moves(np.array(choices, np.uint32)[:, None], np.array(collected)[:, None])


def _valid_arm(choice: object, nbArms: int) -> int:
    if isinstance(choice, int | np.integer | np.ndarray) and 0 <= choice < nbArms:
        return operator.index(choice)
    raise refusal("its choice", choice, f"an integer from 0 to {nbArms - 1}")
