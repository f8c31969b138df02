"""From a table and the user's options to a bandit problem, with an account of each choice."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...environments.noise import (
    BernoulliNoise,
    GaussianNoise,
    Noise,
    NoNoise,
    ParetoNoise,
    StudentNoise,
)
from ...environments.restless import RestlessMAB
from ...tables.options import counted, listed, option, quoted
from ...tables.reader import Table
from ...utils.arguments import finite_array, integer, number, refusal
from ...utils.arrays import Floats, Integers
from ...utils.ram import check_fits
from ...utils.text import show_number
from .budget import Drift, estimate_drift
from .path import RowsPath
from .scale import Scale, measure_scale, usual_range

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
class TableProblem:
    """A table as a bandit problem, and what was measured on it to tune the policies."""

    table: Table
    #: (arms, rows), higher being better.
    rewards: Floats
    #: None if the rewards are recorded ones.
    noise: Noise | None
    stretch: int
    lower_is_better: bool
    scale: Scale
    #: The budget that the policies are tuned with, in the table's units.
    variation: float
    #: Whether the table shows no drift, whatever budget was given.
    seems_stationary: bool
    #: Sentences for the report: each choice that was made, and each reason to distrust it.
    account: list[str]
    cautions: list[str]

    @property
    def horizon(self) -> int:
        return int(self.rewards.shape[1] * self.stretch)

    @property
    def best_arm(self) -> int:
        return int(self.rewards.sum(axis=1).argmax())

    def environment(self, order: Integers | None = None) -> RestlessMAB:
        name = self.table.source + (", reversed so that higher is better" * self.lower_is_better)
        path = RowsPath(self.rewards, self.stretch, order)
        return RestlessMAB(path, self.noise or NoNoise(), name=name, arm_names=self.table.names)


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


def problem_of(
    table: Table,
    noise: Noise | None,
    stretch: int,
    lower_is_better: bool,
    clip: Sequence[float] | None,
    variation_budget: float | None,
) -> TableProblem:
    check_fits(32 * np.size(table.values), "the comparison", "Keep fewer rows or columns")
    rewards = finite_array("the table's values", table.values, 2, "(nbArms, horizon)")
    stretch = integer(option("stretch"), stretch)
    _check_size(table, rewards, noise, stretch)
    account = [_what_values_are(noise, stretch)]
    if clip is not None:
        account.append(_clip(rewards, clip))
    table = dataclasses.replace(table, values=rewards) if clip is not None else table
    is_coin = bool(noise and noise.is_coin)
    if is_coin and (invalid := (rewards < 0) | (rewards > 1)).any():
        step, arm = np.argwhere(invalid.T)[0]
        raise ValueError(
            f"{table.source}: {table.place(arm, step)}: {rewards[arm, step]:g} is no probability, "
            f"as {option('noise', 'bernoulli')} needs. Write percentages with their % sign"
        )
    if lower_is_better:
        rewards = is_coin - rewards
        account.append(f"Lower is better: a reward is {'1 ' * is_coin}minus the value.")

    scale = measure_scale(rewards, noise)
    account.append(_how_scaled(scale))
    usual = (scale.low, scale.high) if noise is None else usual_range(rewards)
    drift = estimate_drift(rewards.clip(*usual), stretch)
    cautions = _cautions(table, rewards, usual, stretch)
    if variation_budget is not None:
        variation = number(option("variation_budget"), variation_budget, at_least=0)
        account.append(f"The variation budget is {variation:.4g}, as given.")
    elif stretch > 1:
        variation = _raw_variation(rewards.clip(*usual))
        account.append(f"The variation budget is {show_number(variation)}, the rows' own.")
    else:
        variation = drift.variation
        account.append(_how_estimated(drift, _raw_variation(rewards)))
    if stretch > 1 and _raw_variation(rewards) > 3 * drift.variation and rewards.shape[1] > 20:
        cautions.append(
            "Most of the change from row to row does not last. If the values are measured "
            "averages, that is their sampling error, which stretching turns into drift that "
            "flatters forgetting. Smooth them first."
        )
    is_still = not (drift.variation if stretch == 1 else _raw_variation(rewards))
    return TableProblem(
        table, rewards, noise, stretch, lower_is_better, scale, variation, is_still,
        account, cautions,
    )  # fmt: skip


def _check_size(table: Table, rewards: Floats, noise: Noise | None, stretch: int) -> None:
    arms, rows = rewards.shape
    if len(table.names) != arms:
        raise refusal("the table's names", table.names, f"{arms} names")
    if arms < 2:
        raise ValueError(
            f"{table.source} has one arm, {quoted(table.names[0])}, so there is nothing to choose. "
            f"{' '.join(table.notes)} To name the arms, use {option('columns')}"
        )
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


def _clip(values: Floats, limits: Sequence[float]) -> str:
    if np.shape(limits) != (2,) or not limits[0] < limits[1]:
        raise refusal(option("clip"), limits, "a lowest and a higher highest value")
    count = int(((values < limits[0]) | (values > limits[1])).sum())
    values.clip(*limits, out=values)
    return f"Clipped {counted(count, 'value')} to [{limits[0]:g}, {limits[1]:g}], for all below."


def _raw_variation(values: Floats) -> float:
    return float(functools.reduce(np.maximum, (abs(np.diff(own)) for own in values)).sum())


def _how_scaled(scale: Scale) -> str:
    text = (
        f"Policies are scaled for rewards from {scale.low:.4g} to {scale.high:.4g}, "
        f"with a standard deviation of up to {scale.deviation:.3g}."
    )
    if scale.outside:
        text += (
            f" {100 * scale.outside:.2g}% of the rewards lie far outside that range, so the robust"
            " policies join in; Thompson sampling, DTS and Exp3.S learn from them clipped."
        )
    return text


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
