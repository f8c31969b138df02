"""`compare`: from a user's table to a ranking of policies and a recommendation."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import Any

from ...engine.plan import make_plan
from ...engine.simulation import run_plan
from ...environments.noise import Noise
from ...plots.style import save_figure
from ...policies.core.base import ClippedRewardWarning
from ...results.results import Results
from ...tables.options import option
from ...tables.reader import Table, read_table
from ...utils.arguments import integer
from ...utils.files import Location, write_atomically
from ..run import write_results
from ..workspace import Workspace, workspace
from .candidates import Candidate, candidates_for
from .problem import TableProblem, named_noise, problem_of
from .report import Comparison
from .verdict import judge

_WORK = 50_000_000  # steps × arms × repetitions: some seconds for each policy


def compare(
    table: Table | Location,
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
) -> Comparison:
    """Rank policies, scaled and tuned for a table, beside the best fixed arm and uniform play.

    `table` comes from `read_table`, or is a path that it reads with no options.

    - `noise`: take the values as means under this noise, not as recorded rewards.
    - `stretch`: the steps that each row of means lasts.
    - `lower_is_better`: for costs, delays and failure rates.
    - `clip`: the lowest and the highest value; those beyond are moved there.
    - `variation_budget`: in the table's units, in place of the estimate.
    - `repetitions`: 100 by default, and down to 5 for long games.
    - `out`: a folder for what `run` writes, two more figures and report.md.

    >>> import numpy as np
    >>> means = np.repeat([[0.6, 0.6], [0.1, 0.9]], 2000, axis=1)
    >>> clicks = 1.0 * (np.random.default_rng(0).random(means.shape) < means)
    >>> compare(Table(clicks, ["red", "blue"]), repetitions=10).forgetting_pays
    True
    """
    named = named_noise(noise)
    if not isinstance(table, Table):
        table = read_table(table)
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

    def replay(pair: list[Candidate], order: Any, number: int) -> Any:
        # Fewer repetitions only make the luck look larger.
        fewer = {"repetitions": max(settings["repetitions"] // 5, 1), "seed": seed + 1 + number}
        return _play(problem, pair, {**settings, **fewer}, order).final_regret[0]

    with contextlib.nullcontext() if out is None else workspace(out) as space:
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
