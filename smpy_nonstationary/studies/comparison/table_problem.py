"""From a table and the user's options to a bandit problem, with an account of each choice."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...environments.mean_path import MeanPath
from ...environments.noise import (
    BernoulliNoise,
    GaussianNoise,
    Noise,
    NoNoise,
    ParetoNoise,
    StudentNoise,
)
from ...tables.gaps import with_averages_where_absent
from ...tables.options import counted, listed, option, quoted
from ...tables.table import Table
from ...utils.arguments import finite_array, integer, refusal
from ...utils.arrays import Booleans, Floats, Integers
from ...utils.ram import check_fits
from ...utils.text import show_number
from .budget import Drift, estimate_drift
from .path import RowsPath
from .problem import (
    Problem,
    clipped,
    given_budget,
    how_scaled,
    raw_variation,
    refuse_lone_arms,
    reversed_rewards,
)
from .scale import measure_scale, usual_range

MOST_STEPS = 100_000_000
_NOISES: dict[str, Callable[..., Noise]] = {
    "bernoulli": BernoulliNoise,
    "gaussian": GaussianNoise,
    "student": StudentNoise,
    "pareto": ParetoNoise,
    "none": NoNoise,
}
_NOISE_FORMS = "bernoulli, gaussian:SIGMA, student:DF,SCALE, pareto:SHAPE,SCALE or none"


@dataclass(frozen=True, eq=False)
class TableProblem(Problem):
    """Its columns are the table's rows."""

    data: Table
    stretch: int

    @property
    def lengths(self) -> Integers:
        return np.broadcast_to(self.stretch, self.rewards.shape[1])

    def path(self, order: Integers | None = None) -> MeanPath:
        return RowsPath(self.rewards, self.stretch, order)


def named_noise(noise: Noise | str | None) -> Noise | None:
    """The noise that a name and its numbers stand for.

    >>> named_noise("student:3,0.5")
    StudentNoise(df=3.0, scale=0.5)
    """
    if noise is None or isinstance(noise, Noise):
        return noise
    name, _, given = str(noise).lower().partition(":")
    try:
        numbers = [float(word) for word in given.split(",") if given]
        inspect.signature(_NOISES[name]).bind(*numbers)
    except (KeyError, TypeError, ValueError):
        raise refusal(option("noise"), noise, _NOISE_FORMS) from None
    return _NOISES[name](*numbers)


def problem_of_table(
    table: Table,
    noise: Noise | None,
    stretch: int,
    lower_is_better: bool,
    clip: Sequence[float] | None,
    variation_budget: float | None,
) -> TableProblem:
    check_fits(32 * np.size(table.values), "the comparison", "Keep fewer rows or columns")
    available = None if table.available is None else np.asarray(table.available)
    values = table.values
    if available is not None:
        values = with_averages_where_absent(np.asarray(values, float), available)
    rewards = finite_array("the table's values", values, 2, "(nbArms, horizon)")
    stretch = integer(option("stretch"), stretch)
    _check_size(table, rewards, noise, stretch)
    refuse_lone_arms(table, available)
    account = [_what_values_are(noise, stretch)]
    if clip is not None:
        rewards = clipped(rewards, clip, account, available)
        table = dataclasses.replace(table, values=rewards)
    is_coin = bool(noise and noise.is_coin)
    if is_coin and (invalid := (rewards < 0) | (rewards > 1)).any():
        step, arm = np.argwhere(invalid.T)[0]
        raise ValueError(
            f"{table.source}: {table.place(arm, step)}: {rewards[arm, step]:g} is no probability, "
            f"as {option('noise', 'bernoulli')} needs. Write percentages with their % sign"
        )
    if lower_is_better:
        rewards = reversed_rewards(rewards, is_coin, account)

    present = _while_present(rewards, available)
    scale = measure_scale(present, noise)
    account.append(how_scaled(scale))
    usual = (scale.low, scale.high) if noise is None else usual_range(present)
    within = rewards.clip(*usual)
    if available is not None:
        within = with_averages_where_absent(within, available)
    drift, raw = estimate_drift(within, stretch), raw_variation(rewards, available)
    cautions = _cautions(table, rewards, usual, stretch)
    if variation_budget is not None:
        variation = given_budget(variation_budget, account)
    elif stretch > 1:
        variation = raw_variation(within, available)
        account.append(f"The variation budget is {show_number(variation)}, the rows' own.")
    else:
        variation = drift.variation
        account.append(_how_estimated(drift, raw))
    if stretch > 1 and raw > 3 * drift.variation and rewards.shape[1] > 20:
        cautions.append(
            "Most of the change from row to row does not last. If the values are measured "
            "averages, that is their sampling error, which stretching turns into drift that "
            "flatters forgetting. Smooth them first."
        )
    is_still = not (drift.variation if stretch == 1 else raw)
    return TableProblem(
        table, rewards, available, noise, lower_is_better, scale, variation, is_still,
        account, cautions, stretch,
    )  # fmt: skip


def _while_present(rewards: Floats, available: Booleans | None) -> Floats:
    """Each arm's own values, repeated to fill its row, so that its absence sets no scale."""
    if available is None:
        return rewards
    rows = zip(rewards, available, strict=True)
    return np.array([np.resize(own[is_there], len(own)) for own, is_there in rows])


def _check_size(table: Table, rewards: Floats, noise: Noise | None, stretch: int) -> None:
    arms, rows = rewards.shape
    if len(table.names) != arms:
        raise refusal("the table's names", table.names, f"{arms} names")
    refuse_lone_arms(table, None)
    if stretch > 1 and noise is None:
        raise ValueError(
            f"{option('stretch', stretch)} would repeat each recorded reward, and its noise would "
            f"pass for drift. Take the values as means with {option('noise')}: {_NOISE_FORMS}"
        )
    if rows * stretch <= arms:
        raise ValueError(
            f"{table.source} has {counted(rows, 'row')} for {arms:,} arms, too few to learn from. "
            f"{_if_few_rows(table)}"
        )
    if rows * stretch > MOST_STEPS:
        raise refusal(option("stretch"), stretch, f"at most {MOST_STEPS // rows:,} for this table")


def _if_few_rows(table: Table) -> str:
    arms = listed(list(map(quoted, table.names)), 3)
    return (
        f"Are the arms {arms}? If those are the steps, transpose the table. If they are the arms, "
        f"and a row stands for many steps, use {option('stretch')} and {option('noise')}"
    )


def _what_values_are(noise: Noise | None, stretch: int) -> str:
    if noise is None:
        return "The values are replayed as recorded rewards, a row for each step."
    return f"The values are taken as means under {noise}, each row for {counted(stretch, 'step')}."


def _how_estimated(drift: Drift, raw: float) -> str:
    naive = f"The moves from row to row, noise included, add up to {show_number(raw)}."
    if not drift.variation:
        return (
            f"The variation budget is estimated at 0: no drift stands out from the noise. {naive} "
            "The forgetting policies get the long memory of a budget of 1/K on their own scale."
        )
    return (
        f"The variation budget is estimated at {show_number(drift.variation)}, from the moves "
        f"between blocks of {drift.block:,} rows. {naive}"
    )


def _cautions(table: Table, rewards: Floats, usual: tuple[float, float], stretch: int) -> list[str]:
    arms, rows = rewards.shape
    cautions = []
    excess = np.abs(rewards - rewards.clip(*usual))
    arm, step = map(int, np.unravel_index(excess.argmax(), excess.shape))
    # Beside the chance swing of a sum of ordinary values.
    if excess[arm, step] > (usual[1] - usual[0]) * math.sqrt(rows) / 2:
        cautions.append(
            f"One value, {table.values[arm, step]:g} ({table.place(arm, step)}), is so far from "
            "the others that the ranking may turn on who happened to meet it. If it is an error, "
            f"mend it, or limit all values with {option('clip')}."
        )
    if rows * stretch < 50 * arms:
        cautions.append(
            f"{rows * stretch:,} steps are few for {arms:,} arms, so the policies mostly explore. "
            f"If a row stands for many decisions, use {option('stretch')} and {option('noise')}."
        )
    return cautions
