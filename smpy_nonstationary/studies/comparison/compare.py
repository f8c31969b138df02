"""`compare`: from a user's table to a ranking of policies and a recommendation."""

import contextlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...engine.plan import make_plan
from ...engine.simulation import run_plan
from ...environments.noise import Noise
from ...plots.style import save_figure
from ...policies.core.base import ClippedRewardWarning
from ...results.results import Results
from ...tables.options import option
from ...tables.reader import Source, Table, read_table
from ...utils.arguments import integer
from ...utils.arrays import Floats, Integers
from ...utils.files import Location, write_atomically
from ..output_folder import Output
from ..run import result_files, write_results
from ..workspace import Workspace, figure_files, workspace_without_checkpoints
from .candidates import Candidate, candidates_for
from .problem import TableProblem, named_noise, problem_of
from .report import Comparison
from .verdict import judge

_WORK = 50_000_000  # steps × arms × repetitions: some seconds for each policy


def compare(
    table: Table | Source,
    *,
    noise: Noise | str | None = None,
    stretch: int = 1,
    lower_is_better: bool = False,
    clip: Sequence[float] | None = None,
    variation_budget: float | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    out: Location | None = None,
    progress: bool = False,
    **reading: Any,
) -> Comparison:
    """Rank policies, scaled and tuned for a table, beside the best fixed arm and uniform play.

    Parameters
    ----------
    table : Table, str, path, DataFrame or array
        What `read_table` returned, or anything that it reads. A file or a DataFrame has a row for
        each step, and an array has the shape (nbArms, horizon).
    noise : Noise or str, optional
        Take the values as means under this noise: a `Noise`, "bernoulli", "gaussian:SIGMA",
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
        Keywords of `read_table`, such as `missing` or `transpose`, unless `table` is a `Table`.

    Returns
    -------
    Comparison
        The ranking, whether forgetting pays, and the recommended policy. Print it to read them.

    Examples
    --------
    >>> import numpy as np
    >>> means = np.repeat([[0.6, 0.6], [0.1, 0.9]], 2000, axis=1)
    >>> clicks = 1.0 * (np.random.default_rng(0).random(means.shape) < means)
    >>> compare(Table(clicks, ["red", "blue"]), repetitions=10).forgetting_pays
    True
    """
    named = named_noise(noise)
    if not isinstance(table, Table):
        table = read_table(table, **reading)
    elif reading:
        raise TypeError(
            f"compare() takes no {', '.join(reading)} with a Table, which is already read"
        )
    problem = problem_of(table, named, stretch, bool(lower_is_better), clip, variation_budget)
    arms = len(problem.rewards)
    if repetitions is None:
        repetitions = min(max(_WORK // (problem.horizon * arms), 5), 100)
    settings = {
        "repetitions": integer(option("repetitions"), repetitions),
        "seed": integer(option("seed"), seed, 0),
        "n_jobs": n_jobs,
    }
    candidates = candidates_for(
        arms, problem.horizon, problem.scale, problem.variation, problem.best_arm
    )

    def replay(pair: list[Candidate], order: Integers, number: int) -> Floats:
        # Fewer repetitions only make the luck look larger.
        fewer = {"repetitions": max(settings["repetitions"] // 5, 1), "seed": seed + 1 + number}
        return _play(problem, pair, {**settings, **fewer}, order).final_regret[0]

    files = [*result_files(1), *figure_files("table", "gain"), "report.md"]
    output = Output("compare", files, keeps=lambda name: name == Path(problem.table.source).name)
    with (
        contextlib.nullcontext()
        if out is None
        else workspace_without_checkpoints(out, output) as space
    ):
        results = _play(problem, candidates, settings, progress=progress)
        verdict = judge(problem, candidates, results.final_regret[0], replay, seed)
        comparison = Comparison(results, problem, candidates, verdict)
        if space:
            _write(comparison, space)
    return comparison


def _play(
    problem: TableProblem,
    candidates: list[Candidate],
    settings: dict[str, int],
    order: Any = None,
    progress: bool = False,
) -> Results:
    plan = make_plan(
        {
            **settings,
            "horizon": problem.horizon,
            "environment": [problem.environment(order)],
            "policies": [candidate.entry for candidate in candidates],
            "change_labels": {k: e.label for k, e in enumerate(candidates) if e.label},
        }
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ClippedRewardWarning)  # meant, and in the account
        results = run_plan(plan, progress)
    if results.errors:  # a verdict that left a policy out would mislead
        raise ValueError(f"{problem.table.source}: {results.errors[0]}")
    return results


def _write(comparison: Comparison, space: Workspace) -> None:
    write_results(comparison.results, space)
    save_figure(comparison.plot_table(), space.folder / "table")
    save_figure(comparison.plot_gain(), space.folder / "gain")
    write_atomically(space.folder / "report.md", comparison.as_markdown())
