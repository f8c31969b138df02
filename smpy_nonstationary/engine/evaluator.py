"""`FastEvaluator`: the host's Evaluator, with its games played by the compiled loop."""

import itertools
import warnings
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from ..host.classes import MAB, Evaluator
from ..host.games import Game, Played, play_in_host_loop
from ..host.regret import score_of
from ..host.repetition import quiet
from ..policies.core.base import KernelPolicy
from ..results.results import Failure
from ..utils.ram import check_fits
from .dispatch import play_jobs
from .job import Chunk, Job, PolicyError, Route, route_of
from .plan import make_plan
from .steppers import starting_state

_STEPS_IN_A_BATCH = 2**23


class FastEvaluator(Evaluator):
    """The same getters, plots and `saveondisk` as `Evaluator`, and for a seed the same numbers.

    Policies without kernels, and the host's own environments, go through the host's loop.
    It prints what the host prints only if the configuration's `"verbosity"` is above 0.
    It keeps the host's arrays of policies × arms × horizon; `simulate` needs none.

    Parameters
    ----------
    configuration : dict
        As for `simulate`, but `"record"` is ignored, with a warning.
    *args, **kwargs
        Passed on to the host's `Evaluator`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 500), sn.BernoulliNoise())
    >>> game = {"horizon": 500, "repetitions": 4, "seed": 0, "environment": [env]}
    >>> evaluator = FastEvaluator(game | {"policies": [{"archtype": sn.DTS, "params": {}}]})
    >>> evaluator.startAllEnv()
    >>> evaluator.getLastRegrets(0).shape
    (4,)
    """

    def __init__(self, configuration: dict[str, Any], *args: object, **kwargs: object) -> None:
        with warnings.catch_warnings(action="ignore"):  # the host's Evaluator gives them again
            plan = make_plan(configuration, "stock")
        horizon, repetitions = int(plan.times[-1]), plan.repetitions
        arms = [row[0].environment.nbArms for row in plan.jobs]
        kept = sum(4 * (horizon + repetitions) * (k + 28) for k in arms) * len(plan.jobs[0])
        check_fits(
            kept + 16 * max(arms) * horizon,
            f"FastEvaluator's arrays for {max(arms):,} arms and {horizon:,} steps",
            "Use simulate(configuration), which keeps curves on a grid",
        )
        checked = {"horizon": horizon, "repetitions": repetitions, "n_jobs": plan.n_jobs}
        configuration = {"verbosity": 0, **configuration, **checked}
        with quiet(not configuration["verbosity"]):
            super().__init__(configuration, *args, **kwargs)
        # The host's 32-bit counts would overflow at sizes that only this class reaches.
        self.pulls = {
            envId: counts.astype(np.int64) for envId, counts in vars(self)["pulls"].items()
        }

    def startOneEnv(self, envId: int, env: MAB) -> None:
        """Play every policy on one environment, and store the games as the host does.

        Parameters
        ----------
        envId : int
            The environment's place in the configuration.
        env : MAB
            The environment, `self.envs[envId]`.
        """
        with quiet(not self.cfg["verbosity"]):
            super().startOneEnv(envId, env)

    def _results_of(self, game: Game) -> Iterator[Played]:
        if route_of(game.policy, game.environment) is not Route.COMPILED:
            yield from play_in_host_loop(self, game)
            return
        kept = {"times": np.array([game.horizon]), "record": ("choices", "rewards")}
        job, policy = Job.of(game, route=Route.COMPILED, **kept), cast(KernelPolicy, game.policy)
        memory, repetitions = starting_state(policy, game.horizon).nbytes, itertools.count()
        has_warned = False
        for chunk in self._chunks_of(job):
            if chunk.sums["clipped"] and not has_warned:
                has_warned = True
                policy.warn_of_clipping()
            for choices, rewards, restarts in zip(
                *map(chunk.each.get, (*job.record, "restarts")), strict=True
            ):
                result = SimpleNamespace(  # what the Evaluator reads of the host's `Result`
                    choices=choices,
                    rewards=rewards,
                    pulls=np.bincount(choices, minlength=game.environment.nbArms),
                    running_time=chunk.sums["seconds"] / len(chunk.regret),
                    memory_consumption=memory,
                    number_of_cp_detections=restarts,
                )
                yield Played(result, score_of(game.instance(next(repetitions)), choices))

    def _chunks_of(self, job: Job) -> Iterator[Chunk]:
        """Workers outrun the Evaluator's bookkeeping, so they get a bounded batch at a time."""
        batch = max(1, _STEPS_IN_A_BATCH // job.horizon)
        for first in range(0, self.repetitions, batch):
            work = [(job, range(self.repetitions)[first : first + batch])]
            for _, chunk in list(play_jobs(work, self.cfg["n_jobs"])):
                if isinstance(chunk, Failure):
                    raise PolicyError(chunk)
                yield chunk
