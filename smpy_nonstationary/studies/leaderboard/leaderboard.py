"""Every restless policy, and a user's own, on the standard suite."""

import dataclasses
import warnings
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.plan import Plan, make_plan
from ...engine.simulation import PolicyFailedWarning, run_plan
from ...plots.style import save_figure
from ...utils.arguments import integer, refusal
from ...utils.files import Location
from ..output_folder import Output
from ..workspace import Workspace, figure_files, workspace
from .entries import REFERENCE, Entry, entries_for
from .standings import Leaderboard, Regrets, standings
from .suite import SUITE, SuiteProblem

REPETITIONS = 100
_QUICK_REPETITIONS = 4
_QUICK_HORIZON = 2000


def leaderboard(
    policies: Sequence[Any] = (),
    *,
    problems: Sequence[str] | None = None,
    repetitions: int | None = None,
    quick: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    out: Location | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Leaderboard:
    """Rank the restless policies, and those in `policies`, on the suite or its named `problems`.

    Parameters
    ----------
    policies : list
        Your own, each a class or `{"archtype": its class, "params": {...}}`. A parameter whose
        value is "horizon", "variation_budget" or "breakpoints" gets that fact of each
        environment. Without "params", a policy gets the facts that its constructor names.
    problems : list of str, optional
        The names of the suite's problems to play. By default, all of them.
    repetitions : int, optional
        The games of each problem: 100 by default, or 4 if `quick`.
    quick : bool
        Cut each game to 2000 steps, to see that everything runs.
    seed : int
        Fixes every problem and every game.
    n_jobs : int
        The number of workers, or -1 for all the cores.
    out : path, optional
        A folder for the tables and the heat map.
    resume : bool
        Finish an interrupted run in `out`.
    progress : bool
        Whether to show a bar.

    Returns
    -------
    Leaderboard
        Each policy's regret relative to that of SW-MOSS.

    Examples
    --------
    >>> board = leaderboard(problems=["sinusoid"], quick=True, n_jobs=1)
    >>> float(board.ratios().loc["SW-MOSS", "sinusoid"])
    1.0
    """
    entries, chosen = entries_for(policies), _chosen(problems)
    if repetitions is None:
        repetitions = _QUICK_REPETITIONS if quick else REPETITIONS
    games, seed = integer("repetitions", repetitions, 2), integer("seed", seed, 0)
    if resume and out is None:
        raise refusal("out", out, "the folder of the run to resume")
    if quick:
        chosen = [dataclasses.replace(p, horizon=min(p.horizon, _QUICK_HORIZON)) for p in chosen]
    # All are planned before any is played, so that a wrong parameter is refused at once.
    plans = {problem: _plan(problem, entries, games, seed, n_jobs) for problem in chosen}

    def play(space: Workspace | None) -> Leaderboard:
        played = {p: _regrets(plan, p.name, space, progress) for p, plan in plans.items()}
        return standings(played, [entry.label for entry in entries], REFERENCE)

    if out is None:
        return play(None)
    output = Output("leaderboard", ["leaderboard.csv", "ranking.csv", *figure_files("leaderboard")])
    with workspace(out, output, resume, progress) as space:
        board = play(space)
        size = f"{games} games of each problem"
        if quick:
            size += f", cut to {_QUICK_HORIZON} steps: not for publication"
        space.write_table("leaderboard.csv", board.table.assign(size=size))
        space.write_table("ranking.csv", board.ranking.assign(size=size))
        figure = board.plot()
        figure.supxlabel(size, fontsize=8)
        save_figure(figure, space.folder / "leaderboard")
    return board


def _chosen(names: Sequence[str] | None) -> list[SuiteProblem]:
    if names is None:
        return list(SUITE)
    if not isinstance(names, list | tuple) or not names:
        raise refusal("problems", names, "a list with at least one name")
    known = [problem.name for problem in SUITE]
    for name in names:
        if name not in known:
            raise refusal("each of problems", name, f"one of {', '.join(map(repr, known))}")
    return [problem for problem in SUITE if problem.name in names]


def _plan(
    problem: SuiteProblem, entries: list[Entry], games: int, seed: int, n_jobs: int | None
) -> Plan:
    # Keyed by the name, so that a problem's numbers do not depend on which others are played.
    keys = np.random.SeedSequence([seed, zlib.crc32(problem.name.encode())])
    configuration = {
        "horizon": problem.horizon,
        "repetitions": games,
        "n_jobs": n_jobs,
        "seed": int(keys.generate_state(1, np.uint64)[0]),
        "environment": [problem.environment()],
        "policies": [entry.item for entry in entries if entry.suits(problem)],
    }
    return make_plan(configuration)


def _regrets(plan: Plan, name: str, space: Workspace | None, progress: bool) -> Regrets:
    with warnings.catch_warnings(action="ignore", category=PolicyFailedWarning):
        results = space.play(plan, name) if space else run_plan(plan, progress and name)
    for failure in {failure.policy: failure for failure in results.errors[::-1]}.values():
        warnings.warn(f"on the problem {name!r}, {failure}", PolicyFailedWarning, stacklevel=2)
    return dict(zip(results.labels, results.final_regret[0], strict=True))
