"""`compare`: from a user's data to a ranking of policies and a recommendation."""

import contextlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.plan import make_plan
from ...engine.simulation import run_plan
from ...environments.mean_path import MeanPath
from ...environments.noise import Noise
from ...environments.restless import RestlessMAB
from ...plots.style import save_figure
from ...policies.core.base import ClippedRewardWarning
from ...results.results import Results
from ...tables.counts import Counts
from ...tables.options import option
from ...tables.reader import Source, read_table
from ...tables.table import Table
from ...utils.arguments import integer
from ...utils.arrays import Floats, Integers
from ...utils.files import Location, write_atomically
from ..output_folder import Output
from ..run import result_files, write_results
from ..workspace import Workspace, figure_files, workspace_without_checkpoints
from .candidates import FOR_LATE_REWARDS, Candidate, candidates_for
from .counts_problem import problem_of_counts
from .feedback import InBatches, batches_to_try, lateness_of
from .problem import Problem
from .report import Comparison
from .table_problem import named_noise, problem_of_table
from .verdict import judge
from .wording import Findings

_WORK = 50_000_000  # steps × arms × repetitions: some seconds for each policy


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

    The policies are scaled and tuned for the data, and stand beside the best fixed arm and uniform
    play. A table is replayed. From a log (`arm=`, `reward=`) or counts (`arm=`, `successes=`,
    `trials=`), each arm's mean over time is estimated, and played for as many steps as there were
    trials, up to ten million.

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
        The games that each policy plays: 100 by default, and down to 5 for long games.
    seed : int, default 0
        Fixes every random draw.
    n_jobs : int, default -1
        The number of workers, or -1 for one on each core. It changes no result.
    out : str or path, optional
        A folder for what `run` writes, two more figures and report.md.
    progress : bool, default False
        Whether to show a progress bar.
    **reading
        Keywords of `read_table`, such as `arm` and `reward`, unless `table` is already read.

    Returns
    -------
    Comparison
        The ranking, the best arm, whether forgetting pays, and the recommended policy. Print it
        to read them.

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
    named, lateness = named_noise(noise), lateness_of(batch, delay)
    if not isinstance(table, Table | Counts):
        table = read_table(table, **reading)
    elif reading:
        raise TypeError(
            f"compare() takes no {', '.join(reading)} with a {type(table).__name__}, which is "
            "already read"
        )
    problem: Problem
    if isinstance(table, Table):
        problem = problem_of_table(
            table, named, stretch, bool(lower_is_better), clip, variation_budget
        )
    elif named is not None or stretch != 1:
        raise ValueError(
            f"{option('stretch' if named is None else 'noise')} has no effect: the trials of a log "
            "or of counts give both the noise and the number of steps"
        )
    else:
        problem = problem_of_counts(table, bool(lower_is_better), clip, variation_budget)
    feedback = lateness.feedback(problem)
    arms = len(problem.rewards)
    if repetitions is None:
        repetitions = min(max(_WORK // (problem.horizon * arms), 5), 100)
    settings = {
        "repetitions": integer(option("repetitions"), repetitions),
        "seed": integer(option("seed"), seed, 0),
        "n_jobs": n_jobs,
    }
    candidates = candidates_for(problem, bool(lateness))

    def replay(
        pair: list[Candidate], path: MeanPath, order: Integers | None, number: int
    ) -> Floats:
        # Fewer repetitions only make a table's luck look larger. For a log, two tell the games'
        # own noise from the error of the estimate.
        least = 1 if isinstance(table, Table) else 2
        fewer = {"repetitions": max(settings["repetitions"] // 5, least), "seed": seed + 1 + number}
        environment = problem.environment(feedback, path, order)
        return _play(environment, pair, {**settings, **fewer}).final_regret[0]

    files = [*result_files(1), *figure_files("table", "gain"), "report.md"]
    output = Output("compare", files, keeps=lambda name: name == Path(problem.data.source).name)
    with (
        contextlib.nullcontext()
        if out is None
        else workspace_without_checkpoints(out, output) as space
    ):
        results = _play(problem.environment(feedback), candidates, settings, progress)
        verdict = judge(problem, candidates, results.final_regret[0], replay, seed)
        in_batches = _in_batches(problem, candidates[verdict.winner], settings, bool(lateness))
        findings = Findings(results, problem, candidates, verdict, lateness, in_batches)
        comparison = Comparison(results, findings)
        if space:
            _write(comparison, space)
    return comparison


def _in_batches(
    problem: Problem, winner: Candidate, settings: dict[str, int], is_late: bool
) -> InBatches:
    """A winner that was picked under late rewards needs no such test."""
    batches, pair = [] if is_late else batches_to_try(problem), [winner, FOR_LATE_REWARDS]
    games = [_play(problem.environment(b.feedback(problem)), pair, settings) for b in batches]
    regrets = np.array([results.final_regret[0].mean(axis=1) for results in games]).reshape(-1, 2)
    return InBatches(batches, regrets)


def _play(
    environment: RestlessMAB,
    candidates: list[Candidate],
    settings: dict[str, int],
    progress: bool = False,
) -> Results:
    plan = make_plan(
        {
            **settings,
            "horizon": environment.horizon,
            "environment": [environment],
            "policies": [candidate.entry for candidate in candidates],
            "change_labels": {k: e.label for k, e in enumerate(candidates) if e.label},
        }
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ClippedRewardWarning)  # meant, and in the account
        results = run_plan(plan, progress)
    if results.errors:  # a verdict that left a policy out would mislead
        raise ValueError(f"{environment.name}: {results.errors[0]}")
    return results


def _write(comparison: Comparison, space: Workspace) -> None:
    write_results(comparison.results, space)
    save_figure(comparison.plot_table(), space.folder / "table")
    save_figure(comparison.plot_gain(), space.folder / "gain")
    write_atomically(space.folder / "report.md", comparison.as_markdown())
