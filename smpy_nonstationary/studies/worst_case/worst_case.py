"""Checks the policies, and searches for each one's worst case."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.job import Route
from ...engine.plan import Plan, make_plan
from ...engine.progress import progress_bar
from ...engine.simulation import PolicyFailedWarning, run_plan
from ...environments.random import ListedMAB
from ...host.parameters import FromEnvironment, Grid, filled
from ...plots.style import save_figure
from ...results.results import Results
from ...utils.arguments import game_length, integer, number, refusal
from ...utils.files import Location, write_atomically
from ...utils.text import plain
from ..leaderboard.entries import usual_params
from ..output_folder import Output
from ..workspace import Workspace, figure_files, workspace
from .families import FAMILIES, Problem
from .findings import WorstCase
from .search import Effort, Found, Search

REPETITIONS = 200
_EFFORT_IN_PYTHON = 0.05


def worst_case(
    policies: Sequence[Any],
    nbArms: int,
    horizon: int,
    variation_budget: float,
    seed: int = 0,
    *,
    effort: float | None = None,
    repetitions: int = REPETITIONS,
    n_jobs: int | None = None,
    out: Location | None = None,
    resume: bool = False,
    progress: bool = False,
) -> WorstCase:
    """Search the Bernoulli environments within a variation budget for each policy's worst case.

    This is Wei & Srivastava's criterion: the policy is fixed, and then meets the worst environment
    of K arms, T steps and variation at most V. The search covers five families, refines the most
    promising by differential evolution, and measures the winner on fresh games, so that its regret
    is unbiased. **The result is a lower bound on the true worst case.**

    Parameters
    ----------
    policies : list
        As in a configuration: each is `{"archtype": its class, "params": {...}}` or a policy, and
        a `Grid` gives a row for each value. A class, or an entry without "params", is given the
        facts that its tuning needs. `from_environment("variation_budget")` is the budget V here.
    nbArms : int
        K, at least 2.
    horizon : int
        T, the steps of a game.
    variation_budget : float
        V, the most that `Σ_t max_k |μ_k(t+1) − μ_k(t)|` may be.
    seed : int, default 0
        Fixes the search and the games. No policy's result depends on the others in the list.
    effort : float, optional
        Scales the number of games in the search, which is about 4500 for an effort of 1 and
        T = 5000. By default it is 1 for a compiled policy, and 0.05 for one stepped in Python.
    repetitions : int, default 200
        The fresh games on which each winner is measured.
    n_jobs : int, optional
        The number of workers, or -1 for all the cores.
    out : path, optional
        A folder for the table, the figure, and `environments.py`, which defines the environments.
    resume : bool
        An interrupted run in `out` is always resumed by the same call. With True, it is an error
        if `out` holds only other unfinished runs.
    progress : bool
        Whether to show a bar.

    Returns
    -------
    WorstCase
        The `table` of regrets, the `environments`, and `plot()`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> worst = sn.worst_case([sn.SlidingWindowMOSS], 2, 500, 1.0, effort=0.1)
    >>> worst.table["policy"].tolist(), worst.environments[0].variation <= 1.0
    (['SW-MOSS(τ=80, η=0.6)'], True)
    """
    problem = Problem(
        integer("nbArms", nbArms, 2),
        game_length(horizon),
        number("variation_budget", variation_budget, at_least=0),
    )
    effort = None if effort is None else number("effort", effort, above=0, at_most=1e6)
    if resume and out is None:
        raise refusal("out", out, "the folder of the run to resume")
    study = Study(policies, problem, seed, effort, integer("repetitions", repetitions, 2), n_jobs)
    if out is None:
        return study.run(None, progress=progress)
    output = Output(
        "worst-case", ["worst_case.csv", "environments.py", *figure_files("worst_case")]
    )
    with workspace(out, output, resume, progress) as space:
        space.commit_to([study.checked])
        worst = study.run(space, progress=progress)
        space.write_table("worst_case.csv", worst.table.assign(**problem._asdict()))
        write_atomically(space.folder / "environments.py", worst._as_source())
        save_figure(worst.plot(), space.folder / "worst_case")
    return worst


def _told(item: object, problem: Problem) -> object:
    """Give the policy T and the budget V, but not an environment's actual variation."""
    if isinstance(item, type):
        item = {"archtype": item}
    if isinstance(item, dict) and "params" not in item and callable(item.get("archtype")):
        item = {**item, "params": usual_params(item["archtype"], tuned=False)}

    def value_of(fact: FromEnvironment) -> object:
        if fact.fact == "variation_budget":
            return fact.factor * problem.variation_budget
        return fact.value_in(None, problem.horizon) if fact.fact == "horizon" else fact

    item = filled(item, Grid, lambda grid: Grid(*filled(grid.values, FromEnvironment, value_of)))
    return filled(item, FromEnvironment, value_of)


class Study:
    """The searches for some policies on one problem, checked before any is played."""

    def __init__(
        self,
        policies: Sequence[Any],
        problem: Problem,
        seed: int,
        effort: float | None,
        repetitions: int,
        n_jobs: int | None,
        engine: str = "fast",
    ) -> None:
        if not isinstance(policies, list | tuple) or not policies:
            raise refusal("policies", policies, "a list with at least one entry")
        self._problem, self._effort, self._repetitions = problem, effort, repetitions
        self._engine = engine
        # Several environments are checked, so that labels omit any tuning that differs among them.
        members = [
            family.environment(np.full(family.dimensions, coordinate), problem)
            for family in FAMILIES
            for coordinate in (0.0, 0.3, 0.8)
        ]
        configuration = {
            "horizon": problem.horizon,
            "repetitions": len(members),
            "seed": seed,
            "n_jobs": n_jobs,
            "environment": [ListedMAB(members, 1)],
            "policies": [_told(item, problem) for item in policies],
        }
        self.checked = make_plan(configuration, engine, origin=[problem, effort, repetitions])

    def run(self, space: Workspace | None, name: str = "", progress: bool = False) -> WorstCase:
        """`name` distinguishes its checkpoints from those of other searches in the workspace."""
        jobs, entries = self.checked.jobs[0], self.checked.entries
        efforts = [self._effort_for(job.route) for job in jobs]
        games = sum(effort.total + self._repetitions for effort in efforts)
        silent = space and dataclasses.replace(space, progress=False)
        found: list[Found] = []

        def play(plan: Plan, stage: str) -> Results:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PolicyFailedWarning)  # it is given below
                title = f"{name} {len(found)} {stage}"
                results = silent.play(plan, title) if silent else run_plan(plan)
            bar.update(plan.repetitions)
            return results

        with progress_bar(progress and (name or True), games) as bar:
            for job, entry, effort in zip(jobs, entries, efforts, strict=True):
                settings = self._problem, effort, self.checked.seed, self.checked.n_jobs
                search = Search(entry.recipe, plain(job.label), *settings, self._engine, play)
                found.append(search.run(self._repetitions))
                if failure := found[-1].failure:
                    step = "" if failure.step is None else f" at step {failure.step}"
                    where = f"environments[{len(found) - 1}]"
                    message = f"{search.label} failed{step} of {where}: {failure.message}"
                    warnings.warn(message, PolicyFailedWarning, stacklevel=3)
        return WorstCase._of([job.label for job in jobs], found, self._problem)

    def _effort_for(self, route: Route) -> Effort:
        usual = 1.0 if route is Route.COMPILED else _EFFORT_IN_PYTHON
        return Effort.of(self._effort or usual, self._problem.horizon)
