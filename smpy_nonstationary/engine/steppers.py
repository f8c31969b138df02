"""Two ways to turn a block of means and shocks into choices: compiled, or stepped in Python."""

import copy
import operator
from typing import NamedTuple, cast

import numpy as np

from ..environments.noise import reward_of
from ..host.protocols import Policy
from ..host.reseeding import copy_for_repetition
from ..kernels.compiler import entry_point
from ..kernels.streams import Role
from ..policies.core.state import State
from ..utils.arguments import refusal
from ..utils.arrays import Floats, Integers
from . import loop
from .job import Job, PolicyError

_CACHE_BYTES = 2**15  # lanes with larger tables would push each other out of the cache


class Block(NamedTuple):
    """Some steps of some repetitions. A stepper fills in the last three."""

    means: Floats
    shocks: Floats  # (steps, repetitions)
    pulls: Integers  # (repetitions, arms), apart from the counts that a policy may reset
    choices: Integers  # (steps, repetitions)
    collected: Floats  # (steps, repetitions): the means of the chosen arms


def starting_state(job: Job) -> State:
    """The policy's state before the first step, with room for the whole game."""
    policy = copy.copy(job.kernel_policy)
    policy.seed_next_game(0)
    policy.startGame()
    policy.reserve(job.horizon)
    return State(*policy.state)


class CompiledStepper:
    """Several repetitions at once, each with its own copy of the state."""

    def __init__(self, job: Job, repetitions: range) -> None:
        self._job, self._repetitions = job, repetitions
        heads, *others = (np.repeat(p[None], len(repetitions), axis=0) for p in starting_state(job))
        self._states = State(heads.reshape(-1), *others)
        self._states.head["rng"] = job.streams.keys(Role.POLICY, repetitions)
        self._width = 10 if self._states.table[0].nbytes < _CACHE_BYTES else 1
        kernels = {name: getattr(job.policy, name) for name in ("choose", "arm_index", "update")}
        self._play = entry_point(loop.play, *self._states, **kernels)

    @property
    def clipped(self) -> bool:
        return bool(self._states.head["clipped"].any())

    @property
    def restarts(self) -> Integers:
        heads = self._states.head
        return heads["restarts"] if "restarts" in heads.dtype.names else np.zeros(len(heads), int)

    def play(self, start: int, block: Block) -> None:
        environment = self._job.environment
        settings = environment.rested, environment.noise.is_coin, self._width
        try:
            lane, step, arm = self._play(*self._states, *block, *settings)
        except Exception as error:  # numba compiles at the first call
            cause = f"its kernels do not compile or run: {_gist(error)}"
            raise PolicyError.at(self._job, self._repetitions[0], None, cause) from error
        if lane < 0:
            return
        cause = f"its kernel chose arm {arm}, or its indexes are NaN"
        if 0 <= arm < environment.nbArms:
            cause = "the reward is not finite after rescaling by lower and amplitude"
        raise PolicyError.at(self._job, self._repetitions[lane], start + step, cause)


class PythonStepper:
    """One repetition of any policy. The caller seeds `np.random` and `random`."""

    clipped = False  # such a policy warns by itself

    def __init__(self, job: Job, repetition: int) -> None:
        self._job, self._repetition = job, repetition
        try:
            self._policy = copy_for_repetition(cast(Policy, job.policy), job.streams, repetition)
            self._policy.startGame()
        except Exception as error:
            raise PolicyError.at(job, repetition, 0, error) from error

    def play(self, start: int, block: Block) -> None:
        policy, pulls, environment = self._policy, block.pulls[0].tolist(), self._job.environment
        rested, is_coin = environment.rested, environment.noise.is_coin
        choices: list[int] = []
        collected: list[float] = []
        try:
            for step, shock in enumerate(block.shocks[:, 0].tolist()):
                arm = _valid_arm(policy.choice(), len(pulls))
                mean = loop.mean_of(block.means, rested, arm, step, pulls[arm])
                policy.getReward(arm, reward_of(mean, shock, is_coin))
                pulls[arm] += 1
                choices.append(arm)
                collected.append(mean)
        except Exception as error:
            step = start + len(choices)
            raise PolicyError.at(self._job, self._repetition, step, error) from error
        block.pulls[0], block.choices[:, 0], block.collected[:, 0] = pulls, choices, collected


def _gist(error: Exception) -> str:
    """Numba's innermost complaint, out of its dozens of lines."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    after = [n + 1 for n, line in enumerate(lines[:-1]) if "Failed in nopython mode" in line]
    gist = lines[after[-1]] if after else "".join(lines[:1])
    advice = "Is each a static method marked @kernel? NUMBA_DISABLE_JIT=1 runs them as Python"
    return f"{type(error).__name__}: {gist[:200]}. {advice}"


def _valid_arm(choice: object, nbArms: int) -> int:
    if isinstance(choice, int | np.integer | np.ndarray) and 0 <= choice < nbArms:
        return operator.index(choice)
    raise refusal("its choice", choice, f"an integer from 0 to {nbArms - 1}")
