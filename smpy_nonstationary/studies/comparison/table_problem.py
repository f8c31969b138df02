"""From a table and the user's options to a bandit problem."""

import inspect
from collections.abc import Callable

import numpy as np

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
from ...utils.arrays import Floats
from ...utils.ram import check_fits
from .budget import estimate_drift
from .problem import Problem, as_rewards, raw_variation, refuse_lone_arms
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
    table: Table, noise: Noise | None, stretch: int, lower_is_better: bool
) -> Problem:
    check_fits(32 * np.size(table.values), "the comparison", "Keep fewer rows or columns")
    available, values = None, table.values
    if table.available is not None:
        available = np.asarray(table.available)
        values = with_averages_where_absent(np.asarray(values, float), available)
    values = finite_array("the table's values", values, 2, "(nbArms, horizon)")
    _check(table, values, noise, stretch := integer(option("stretch"), stretch))
    refuse_lone_arms(table, available)
    present = rewards = as_rewards(values, noise, lower_is_better)
    if available is not None:  # an arm's own values fill its row, so that its absence sets no scale
        rows = zip(rewards, available, strict=True)
        present = np.array([np.resize(own[is_there], len(own)) for own, is_there in rows])
    scale = measure_scale(present, noise)
    within = rewards.clip(*((scale.low, scale.high) if noise is None else usual_range(present)))
    if available is not None:
        within = with_averages_where_absent(within, available)
    variation = estimate_drift(within) if stretch == 1 else raw_variation(within, available)
    lengths = np.broadcast_to(stretch, rewards.shape[1])
    return Problem(
        table, rewards, available, lengths, noise, lower_is_better, scale, variation, variation > 0
    )


def _check(table: Table, values: Floats, noise: Noise | None, stretch: int) -> None:
    arms, rows = values.shape
    if len(table.names) != arms:
        raise refusal("the table's names", table.names, f"{arms} names")
    if stretch > 1 and noise is None:
        raise ValueError(
            f"{option('stretch', stretch)} would repeat each recorded reward, and its noise would "
            f"pass for drift. Take the values as means with {option('noise')}: {_NOISE_FORMS}"
        )
    if rows * stretch <= arms:
        raise ValueError(
            f"{table.source} has {counted(rows, 'row')} for {arms:,} arms, too few to learn from. "
            f"Are the arms {listed(list(map(quoted, table.names)), 3)}? If those are the steps, "
            "transpose the table. If they are the arms, and a row stands for many steps, use "
            f"{option('stretch')} and {option('noise')}"
        )
    if rows * stretch > MOST_STEPS:
        raise refusal(option("stretch"), stretch, f"at most {MOST_STEPS // rows:,} for this table")
    if noise and noise.is_coin and (invalid := (values < 0) | (values > 1)).any():
        step, arm = np.argwhere(invalid.T)[0]
        raise ValueError(
            f"{table.source}: {table.place(arm, step)}: {values[arm, step]:g} is no probability, "
            f"as {option('noise', 'bernoulli')} needs. Write percentages with their % sign"
        )
