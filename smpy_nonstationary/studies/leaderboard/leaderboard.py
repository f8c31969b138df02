"""Every restless policy, and a user's own, on the standard suite."""

import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...engine.plan import Plan
from ...engine.simulation import PolicyFailedWarning, run_plan
from ...environments.feedback import feedback_of
from ...host.classes import MAB
from ...host.parameters import Grid, name_of
from ...host.protocols import Configuration
from ...plots.style import save_figure
from ...policies.core.tuning import GuaranteeWarning
from ...utils.arguments import integer, refusal
from ...utils.files import Location
from ..output_folder import Output
from ..tune import GridEdgeWarning, finish_tuning, plan_trials
from ..workspace import Workspace, figure_files, workspace
from .entries import REFERENCE, Entry, entries_for
from .problems import QUICK_HORIZON, BoardProblem, chosen_problems, under_feedback
from .standings import Leaderboard, Outcome, standings

REPETITIONS = 100
_QUICK_REPETITIONS = 4


def leaderboard(
    policies: Sequence[Any] = (),
    *,
    problems: Sequence[str | MAB | Configuration] | None = None,
    tuned: bool = False,
    batch: int | None = None,
    delay: int | None = None,
    repetitions: int | None = None,
    quick: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    out: Location | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Leaderboard:
    """Rank the restless policies, and those in `policies`, on the suite or on other `problems`.

    Parameters
    ----------
    policies : list
        Your own, each a class or `{"archtype": its class, "params": {...}}`. A parameter whose
        value is "horizon", "variation_budget" or "breakpoints" gets that fact of each
        environment. Without "params", a policy gets the facts that its constructor names.
    problems : list, optional
        Names of the suite's problems, and problems of your own: a `RestlessMAB` or a `RandomMAB`,
        played to its last step, or a configuration, for its environments and its horizon. By
        default, the whole suite.
    tuned : bool
        Tune every policy for each problem with `tune`, and measure all against the best rival.
        Our policies use their `tuning_grid`, and yours any `Grid` in their "params". It takes
        about ten times as long.
    batch, delay : int, optional
        Play every problem under `Batched(batch)` or `Delayed(delay)`. The suite's problems that end
        before the first reward comes are left out, with a warning.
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
        An interrupted run in `out` with the same arguments is always continued. With True, it is an
        error if `out` holds only unfinished runs with other arguments.
    progress : bool
        Whether to show a bar.

    Returns
    -------
    Leaderboard
        Each policy's regret relative to that of SW-MOSS or, if `tuned`, of the best rival.

    Examples
    --------
    >>> board = leaderboard(problems=["sinusoid"], quick=True, n_jobs=1)
    >>> float(board.ratios().loc["SW-MOSS", "sinusoid"])
    1.0
    """
    entries, chosen = entries_for(policies, tuned), chosen_problems(problems, quick)
    if feedback := feedback_of(batch, delay):
        chosen = under_feedback(chosen, feedback, were_chosen=problems is not None)
    if repetitions is None:
        repetitions = _QUICK_REPETITIONS if quick else REPETITIONS
    games, seed = integer("repetitions", repetitions, 2), integer("seed", seed, 0)
    if resume and out is None:
        raise refusal("out", out, "the folder of the run to resume")
    # All are planned before any is played, so that a wrong parameter is refused at once.
    with warnings.catch_warnings():
        if tuned:  # the best constants often lie outside the guarantees
            warnings.simplefilter("ignore", GuaranteeWarning)
        matches = [_Match.of(problem, entries, games, seed, n_jobs) for problem in chosen]

    def play(space: Workspace | None) -> Leaderboard:
        played = {match.problem: match.play(tuned, space, progress) for match in matches}
        labels = sorted((entry.label for entry in entries), key=lambda label: label != REFERENCE)
        return standings(played, labels, tuned, feedback)

    if out is None:
        return play(None)
    output = Output("leaderboard", ["leaderboard.csv", "ranking.csv", *figure_files("leaderboard")])
    with workspace(out, output, resume, progress) as space:
        space.commit_to([match.plan for match in matches], tuned)
        board = play(space)
        size = f"{games} games of each problem"
        if quick:
            size += f", cut to {QUICK_HORIZON} steps: not for publication"
        space.write_table("leaderboard.csv", board.table.assign(size=size))
        space.write_table("ranking.csv", board.ranking.assign(size=size))
        figure = board.plot()
        figure.supxlabel(size, fontsize=8)
        save_figure(figure, space.folder / "leaderboard")
    return board


@dataclass(frozen=True)
class _Match:
    """One problem, and the policies that suit it."""

    problem: BoardProblem
    entries: list[Entry]
    configuration: Configuration
    plan: Plan

    @classmethod
    def of(
        cls, problem: BoardProblem, entries: list[Entry], games: int, seed: int, n_jobs: int | None
    ) -> Self:
        suited = [e for e in entries if problem.is_bounded or not e.needs_bounded_rewards]
        # Keyed by the name, so that a problem's numbers do not depend on which others are played.
        keys = np.random.SeedSequence([seed, zlib.crc32(problem.name.encode())])
        configuration = {
            "horizon": problem.horizon,
            "repetitions": games,
            "n_jobs": n_jobs,
            "seed": int(keys.generate_state(1, np.uint64)[0]),
            "environment": [problem.environment],
            "policies": [entry.item for entry in suited],
        }
        return cls(problem, suited, configuration, plan_trials(configuration))

    def play(self, tuned: bool, space: Workspace | None, progress: bool) -> Outcome:
        name, labels = self.problem.name, [entry.label for entry in self.entries]
        with warnings.catch_warnings():
            for reported_otherwise in (PolicyFailedWarning, GridEdgeWarning, GuaranteeWarning):
                warnings.simplefilter("ignore", reported_otherwise)
            if tuned:
                tuning = finish_tuning(self.configuration, self.plan, "fast", space, name, progress)
                results = tuning.results
            else:
                results = (
                    space.play(self.plan, name) if space else run_plan(self.plan, progress and name)
                )
        for failure in results.errors:
            warnings.warn(f"on the problem {name!r}, {failure}", PolicyFailedWarning, stacklevel=4)
        regrets = dict(zip(labels, results.final_regret[0], strict=True))
        if not tuned:
            return Outcome(regrets, REFERENCE, {})
        # The best rival is chosen in the trials too, or the reference would be the luckiest.
        tried = tuning.trials.loc[tuning.trials["best"], "mean_regret"].fillna(np.inf).tolist()
        rivals = [number for number, entry in enumerate(self.entries) if entry.is_rival]
        winners = zip(self.entries, tuning.best[0], strict=True)
        settings = {entry.label: _settings(entry, best) for entry, best in winners}
        return Outcome(regrets, labels[min(rivals, key=tried.__getitem__)], settings)


def _settings(entry: Entry, best: Mapping[str, object]) -> str:
    """The winner's values. A star marks the first or the last of a grid."""
    grids = {name: grid.values for name, grid in entry.params.items() if isinstance(grid, Grid)}
    return ", ".join(
        f"{name}={name_of(best[name])}{'*' * any(best[name] is values[end] for end in (0, -1))}"
        for name, values in grids.items()
    )
