"""`tune`: each policy's best parameters for each problem, measured on games of their own."""

import numbers
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..engine.plan import Plan, make_plan
from ..engine.simulation import run_plan
from ..host.configuration import Entry
from ..host.labels import distinct_names, parameter_name
from ..host.parameters import ByEnvironment, FromEnvironment, Grid, Place, name_of, with_value
from ..host.protocols import Configuration
from ..results.results import Results
from ..results.sweeps import COLUMNS
from ..utils.text import for_printing, numbered_if_alike, plain, shared_part
from .workspace import Workspace


class GridEdgeWarning(UserWarning):
    """The best value of a grid is its smallest or its largest, so a better one may lie beyond."""


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """What `tune` found. It prints as its `results`.

    Attributes
    ----------
    trials : pandas.DataFrame
        A row for each environment and combination, on the games that chose the winners:
        `environment`, `entry` (its position in "policies"), `policy`, `label`, a column for each
        tuned parameter, the columns of `Results.summary`, `runs`, and whether it is the `best`.
        A winner's regret here is biased low, as it was partly lucky, so report `results` instead.
    best : list of list of dict
        `best[environment][policy]` is the winner's `"params"`.
    results : Results
        The winners, on fresh games that the tuning did not use. Its `seed` repeats those games.
    """

    trials: pd.DataFrame
    best: list[list[dict[str, Any]]]
    results: Results

    @for_printing
    def __repr__(self) -> str:
        return repr(self.results)

    def _repr_html_(self) -> str:
        return self.results._repr_html_()


def tune(configuration: Configuration, *, engine: str = "fast", progress: bool = False) -> Tuning:
    """Pick each policy's best combination of its grids, and measure it on fresh games.

    Every combination plays the configuration's games, as in `simulate`. For each environment, the
    one with the lowest mean regret wins. The winners, and the policies without a grid, then play
    as many games again under another seed: new noise, and new instances of a random problem.
    A winner at an end of a grid of numbers gives a `GridEdgeWarning`.

    Parameters
    ----------
    configuration : dict
        As for `simulate`, with a `Grid` for each parameter to tune. `"record"` applies to the
        winners' games.
    engine : {"fast", "stock"}
        The compiled loop, or the host's own.
    progress : bool
        Whether to show a bar once the run has lasted a second.

    Returns
    -------
    Tuning
        The `trials`, the `best` parameters, and the winners' `results`.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 2000), sn.BernoulliNoise())
    >>> policy = {"archtype": sn.SlidingWindowMOSS, "params": {"window": sn.Grid(10, 150, 2000)}}
    >>> tuned = sn.tune(
    ...     {"horizon": 2000, "repetitions": 50, "environment": [env], "policies": [policy]}
    ... )
    >>> tuned.best[0][0], tuned.results.labels
    ({'window': 150}, ['SW-MOSS(τ=150, η=0.6)'])
    """
    return finish_tuning(
        configuration, plan_trials(configuration, engine), engine, progress=progress
    )


def plan_trials(configuration: Configuration, engine: str = "fast", origin: object = None) -> Plan:
    """Check the whole configuration, and plan the games of every combination of its grids."""
    plan = make_plan(configuration, engine, origin, is_trial=True)
    if "policies" not in configuration:
        raise ValueError('tune needs "policies": a team of players is built already')
    return plan


def finish_tuning(
    configuration: Configuration,
    plan: Plan,
    engine: str = "fast",
    space: Workspace | None = None,
    name: str = "",
    progress: bool = False,
) -> Tuning:
    """Play every combination in `plan`, then the winners. `name` starts the progress titles."""

    def play(plan: Plan, stage: str) -> Results:
        title = f"{name} {stage}".strip()
        return space.play(plan, title) if space else run_plan(plan, progress and title)

    tried = play(plan, "trials")
    items = list(configuration["policies"])
    groups = [
        [i for i, entry in enumerate(plan.entries) if entry.number == n] for n in range(len(items))
    ]
    regrets = np.nan_to_num(tried.mean_regret[..., -1], nan=np.inf)  # a failure never wins
    winners = [[min(group, key=row.__getitem__) for group in groups] for row in regrets]
    trials = _trials(tried, plan.entries, groups, winners)
    for environment, row in enumerate(winners):
        for group, winner in zip(groups, row, strict=True):
            if np.isfinite(regrets[environment, winner]):
                where = f"{plain(trials['policy'][winner])} in environment {environment}"
                _warn_at_edges(plan.entries[winner], [plan.entries[i] for i in group], where)

    chosen = [[plan.entries[winner] for winner in row] for row in winners]
    finalists = [
        _finalist(item, own) for item, own in zip(items, zip(*chosen, strict=True), strict=True)
    ]
    seed = int(np.random.SeedSequence([plan.seed, 1]).generate_state(1)[0])
    with warnings.catch_warnings(action="ignore"):  # the first plan already gave these warnings
        final = make_plan(
            {**configuration, "policies": finalists, "seed": seed}, engine, plan.fingerprint
        )
    best = [
        [dict(e.recipe["params"]) if isinstance(e.recipe, dict) else {} for e in row]
        for row in chosen
    ]
    return Tuning(trials, best, play(final, "winners"))


def _finalist(item: object, winners: Sequence[Entry]) -> object:
    """The item with each grid cut down to its winner, which may differ between environments."""
    for place in winners[0].chosen:
        values = [winner.chosen[place] for winner in winners]
        agreed = all(value is values[0] for value in values)
        is_list = isinstance(values[0], list | range | np.ndarray)  # a Grid would not take it alone
        winner = values[0] if agreed and not is_list else ByEnvironment(values)
        item = with_value(item, ("params", *place), Grid(winner))
    return item


def _positions(values: Sequence[object]) -> list[float] | None:
    """The values as numbers, or as multiples of one fact. None if they are neither."""
    if all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values):
        return list(values)  # type: ignore[arg-type]
    facts = [value for value in values if isinstance(value, FromEnvironment)]
    if len(facts) == len(values) and len({fact.fact for fact in facts}) == 1:
        return [fact.factor for fact in facts]
    return None


def _warn_at_edges(winner: Entry, combinations: list[Entry], where: str) -> None:
    for place, value in winner.chosen.items():
        positions = _positions([value, *(entry.chosen[place] for entry in combinations)])
        if positions and min(positions) < max(positions):
            for end, extreme in (("smallest", min), ("largest", max)):
                if positions[0] == extreme(positions):
                    warnings.warn(
                        f"the best {parameter_name(place, list(winner.chosen))} for {where} is "
                        f"{name_of(value)}, the {end} of its grid, so a better one may lie beyond "
                        "that edge",
                        GridEdgeWarning,
                        stacklevel=4,
                    )


def _column(place: Place, combinations: list[Entry]) -> tuple[str, Sequence[object]]:
    values = [entry.chosen[place] for entry in combinations]
    name, positions = parameter_name(place, list(combinations[0].chosen)), _positions(values)
    if name in (*COLUMNS, "entry", "best"):
        name = f"params.{name}"
    if positions is None:
        is_plain = all(isinstance(value, str | bool) for value in values)
        return name, values if is_plain else distinct_names(values)
    return name + " factor" * isinstance(values[0], FromEnvironment), positions


def _trials(
    tried: Results, entries: list[Entry], groups: list[list[int]], winners: list[list[int]]
) -> pd.DataFrame:
    names = numbered_if_alike(shared_part([tried.labels[i] for i in group]) for group in groups)
    settings = []
    for group, name in zip(groups, names, strict=True):
        own = [entries[i] for i in group]
        named = {"entry": own[0].number, "policy": name, "label": [tried.labels[i] for i in group]}
        settings.append(pd.DataFrame(named | dict(_column(place, own) for place in own[0].chosen)))
    described = pd.concat(settings * len(winners), ignore_index=True)
    summary = tried.summary().drop(columns="policy")
    is_best = [i in row for row in winners for i in range(len(entries))]
    parts = [summary[["environment"]], described, summary.drop(columns="environment")]
    return pd.concat(parts, axis=1).assign(runs=tried.repetitions, best=is_best)
