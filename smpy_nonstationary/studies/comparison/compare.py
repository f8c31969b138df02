"""`compare`: from a user's data to a ranking of policies and a recommendation."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...engine.simulation import run_in_stages
from ...environments.feedback import Batched, Feedback, feedback_of
from ...environments.noise import Noise
from ...plots.style import save_figure
from ...policies.core.base import ClippedRewardWarning
from ...results.results import Results
from ...tables.counts import Counts, totals_by_cell
from ...tables.options import option
from ...tables.reader import Source, read_table
from ...tables.table import Table
from ...utils.arguments import integer, number, refusal
from ...utils.arrays import Floats
from ...utils.files import Location, write_atomically
from ..output_folder import Output
from ..run import result_files, write_results
from ..workspace import figure_files, workspace
from .candidates import ROUTER, Candidate, candidates_for
from .counts_problem import problem_of_counts
from .findings import Outcome
from .problem import Problem
from .report import Comparison
from .stopping import effort_for, is_clear
from .table_problem import named_noise, problem_of_table
from .verdict import judge

_BATCHES = (100, 1000)
_LEAST_BATCHES = 10  # a game with fewer says little about a policy


def compare(
    table: Table | Counts | Source,
    *,
    noise: Noise | str | None = None,
    stretch: int = 1,
    lower_is_better: bool = False,
    clip: Sequence[float] | None = None,
    variation_budget: float | None = None,
    batch: int | None = None,
    delay: int | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    out: Location | None = None,
    progress: bool = False,
    **reading: Any,
) -> Comparison:
    """Rank policies on a log, on counts, or on a table of every arm's values.

    The policies are scaled and tuned for the data, and compared with the best fixed arm and uniform
    play. A table is replayed. From a log (`arm=`, `reward=`) or counts (`arm=`, `successes=`,
    `trials=`), each arm's mean over time is estimated. The game then has a step for each decision
    or trial, up to 40 million ÷ (nbArms + 6) steps.

    Parameters
    ----------
    table : Table, Counts, str, path, DataFrame or array
        What `read_table` returned, or anything that it reads. An array has the shape
        (nbArms, horizon).
    noise : Noise or str, optional
        Take a table's values as means under this noise: a `Noise`, "bernoulli", "gaussian:SIGMA",
        "student:DF,SCALE", "pareto:SHAPE,SCALE" or "none". By default they are replayed as
        recorded rewards.
    stretch : int, default 1
        The steps that each row of means lasts. More than 1 needs `noise`.
    lower_is_better : bool, default False
        For costs, delays and failure rates.
    clip : (float, float), optional
        The lowest and the highest value. Those beyond are moved there.
    variation_budget : float, optional
        The budget to tune the policies with, in the table's units. By default it is estimated.
    batch : int, optional
        The rewards come together, after every so many decisions.
    delay : int, optional
        Each reward comes so many decisions late. With neither this nor `batch`, rewards come at
        once, and the recommended policy is then also tried in batches.
    repetitions : int, optional
        The games that each policy plays. By default short games are played 100 times. Long ones
        are played at least 5 times, and stop early if the answer is clear.
    seed : int, default 0
        Fixes every random draw.
    n_jobs : int, default -1
        The number of workers, or -1 for one on each core. It changes no result.
    out : str or path, optional
        A folder for what `run` writes, two more figures and report.md.
    progress : bool, default False
        Whether to show a progress bar.
    **reading
        Keywords of `read_table`, such as `arm`, `reward` and `success_value` (the outcome, or the
        list of outcomes, that counts as 1), unless `table` is already read.

    Returns
    -------
    Comparison
        The ranking, the best arm, whether forgetting pays, and the recommended policy. Print it
        for the answer, with code to paste.

    Examples
    --------
    >>> import numpy as np
    >>> means = np.repeat([[0.6, 0.6], [0.1, 0.9]], 2000, axis=1)
    >>> clicks = 1.0 * (np.random.default_rng(0).random(means.shape) < means)
    >>> compare(Table(clicks, ["red", "blue"]), repetitions=10).forgetting_pays
    True
    >>> import pandas as pd
    >>> counts = pd.DataFrame({"page": ["old", "new"], "shown": [4000, 500], "sold": [80, 25]})
    >>> compare(counts, arm="page", successes="sold", trials="shown", repetitions=2).best_arm
    'new'
    """
    named = named_noise(noise)
    if not isinstance(table, Table | Counts):
        table = read_table(table, **reading)
    elif reading:
        raise TypeError(f"compare() takes no {', '.join(reading)} for data that are already read")
    if clip is not None:
        table = _clipped(table, clip)
    if isinstance(table, Table):
        problem = problem_of_table(table, named, stretch, bool(lower_is_better))
    elif named is None and stretch == 1:
        problem = problem_of_counts(table, bool(lower_is_better))
    else:
        raise ValueError(
            f"{option('stretch' if named is None else 'noise')} has no effect: the trials of a log "
            "or of counts give both the noise and the number of steps"
        )
    if variation_budget is not None:
        variation = number(option("variation_budget"), variation_budget, at_least=0)
        problem = replace(problem, variation=variation)
    late = feedback_of(batch, delay)
    problem = replace(problem, feedback=_in_steps(problem, batch, delay))
    if repetitions is not None:
        repetitions = integer(option("repetitions"), repetitions)
    effort, seed = effort_for(problem, repetitions), integer(option("seed"), seed, 0)
    candidates = candidates_for(problem)

    def replay(pair: list[Candidate], other: Problem, turn: int) -> Floats:
        # Fewer repetitions only make a table's luck look larger. A log needs two, to tell the
        # games' own noise from the error of the estimate.
        fewer = max(effort.looks[0] // 5, 1 if problem.estimate is None else 2)
        return next(_play(other, pair, [fewer], seed + 1 + turn, n_jobs)).final_regret[0]

    files = [*result_files(1), *figure_files("table", "gain"), "report.md"]
    output = Output("compare", files, keeps=lambda name: name == Path(problem.data.source).name)
    with (
        contextlib.nullcontext() if out is None else workspace(out, output) as space,
        # The clipping is intended, and the report mentions it.
        warnings.catch_warnings(action="ignore", category=ClippedRewardWarning),
    ):
        for results in _play(problem, candidates, effort.looks, seed, n_jobs, progress):
            if is_clear(candidates, results.final_regret[0], effort, problem.drifts):
                break
        verdict = judge(problem, candidates, results.final_regret[0], replay, effort, seed)
        pair, columns = [candidates[verdict.winner], ROUTER], ["recommended", "SelfTuningUCB"]
        in_batches = pd.DataFrame([], pd.Index([], int, name="batch"), columns, float)
        for size in _batches_to_try(problem.horizon) if batch is None and delay is None else []:
            batched = replace(problem, feedback=Batched(size))
            regrets = next(_play(batched, pair, [effort.in_batches], seed, n_jobs)).final_regret[0]
            in_batches.loc[round(size / problem.steps_per_trial)] = regrets.mean(axis=1)
        outcome = Outcome(problem, candidates, effort, verdict, late, in_batches)
        comparison = Comparison(results, outcome)
        if space:
            space.commit_to([results])
            write_results(results, space)
            save_figure(comparison.plot_table(), space.folder / "table")
            save_figure(comparison.plot_gain(), space.folder / "gain")
            write_atomically(space.folder / "report.md", comparison.as_markdown())
    return comparison


def _clipped(data: Table | Counts, limits: Sequence[float]) -> Table | Counts:
    if np.shape(limits) != (2,) or not limits[0] < limits[1]:
        raise refusal(option("clip"), limits, "a lowest and a higher highest value")
    low, high = limits
    notes = [*data.notes, f"The values were clipped to [{low:g}, {high:g}]."]
    if isinstance(data, Table):
        return replace(data, values=np.clip(data.values, low, high), notes=notes)
    if (amounts := data._amounts) is None:
        raise ValueError(f"{option('clip')} has no effect: every reward is 0 or 1")
    amounts = amounts._replace(rewards=amounts.rewards.clip(low, high))
    sums = totals_by_cell(amounts.cells, amounts.rewards, data.sums.shape)
    return replace(data, sums=sums, notes=notes, _amounts=amounts)


def _in_steps(problem: Problem, batch: int | None, delay: int | None) -> Feedback | None:
    """The feedback in the steps of the game, each of which may stand for several decisions."""
    name, given = ("batch", batch) if batch else ("delay", delay or 0)
    steps = round(given * problem.steps_per_trial)
    if steps >= problem.horizon:
        most = problem.horizon / problem.steps_per_trial
        allowed = f"below the {most:,.0f} decisions of the game, or no reward would come in time"
        raise refusal(option(name), given, allowed)
    return feedback_of(max(steps, 1), None) if batch else feedback_of(None, steps)


def _batches_to_try(horizon: int) -> list[int]:
    """The usual sizes that fit ten times into the game, or else the largest size that does."""
    most = horizon // _LEAST_BATCHES
    return [size for size in _BATCHES if size <= most] or ([most] if most > 1 else [])


def _play(
    problem: Problem,
    candidates: list[Candidate],
    looks: list[int],
    seed: int,
    n_jobs: int,
    progress: bool = False,
) -> Iterator[Results]:
    """The results after each number of repetitions."""
    environment = problem.environment()
    policies = [{**candidate.entry, "label": candidate.label} for candidate in candidates]
    games = {"environment": [environment], "horizon": problem.horizon, "policies": policies}
    for results in run_in_stages({**games, "seed": seed, "n_jobs": n_jobs}, looks, progress):
        if results.errors:  # a verdict that left a policy out would mislead
            raise ValueError(f"{environment.name}: {results.errors[0]}")
        yield results
