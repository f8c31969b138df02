"""One configuration over several values of its variables."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..engine.plan import Plan, make_plan
from ..engine.simulation import simulate
from ..host.protocols import Configuration
from ..plots.style import save_figure
from ..plots.sweeps import check_logarithmic, plot_sweep
from ..results.results import Failure, Results
from ..results.sweeps import COLUMNS, tabulate
from ..utils.arguments import refusal
from ..utils.files import Location
from .configuration_files import Overrides
from .output_folder import Output
from .workspace import figure_files, workspace

_FLAG_OF = {"T": "horizon", "N": "repetitions", "N_JOBS": "jobs"}


def _points(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not values:
        raise ValueError("a sweep needs a variable and its values, such as T=[1000, 2000]")
    lists = []
    for name, given in values.items():
        if name in COLUMNS:
            raise refusal("a variable's name", name, f"none of the columns {', '.join(COLUMNS)}")
        lists.append([] if isinstance(given, str) or not np.iterable(given) else list(given))
        if not lists[-1]:
            raise refusal(name, given, "a list of values")
    return [dict(zip(values, point, strict=True)) for point in itertools.product(*lists)]


def sweep(
    make_configuration: Callable[..., Configuration], /, **values: Iterable[Any]
) -> pd.DataFrame:
    """Simulate `make_configuration(**point)` at every combination of the values.

    It equals a loop of `simulate`: the function is called once for each point, and that point is
    played before the next call. So it may change objects or globals that the points share. A
    mistake in a later point is found only when that point is reached, and the error names it. The
    command `sweep`, by contrast, checks every point before it plays any.

    Parameters
    ----------
    make_configuration : callable
        Takes one value of each variable, by name, and returns a configuration.
    **values : list
        The values of each variable.

    Returns
    -------
    pandas.DataFrame
        The variables, and the columns of `Results.summary`. Its `policy` leaves out the
        parameters that vary, so that it names one line. `label` has them, and `runs` counts the
        repetitions.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> def configuration(window):
    ...     env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    ...     policy = {"archtype": sn.SlidingWindowMOSS, "params": {"window": window}}
    ...     return {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": [policy]}
    >>> sweep(configuration, window=[10, 100])[["window", "policy", "label"]]
       window          policy                  label
    0      10  SW-MOSS(η=0.6)   SW-MOSS(τ=10, η=0.6)
    1     100  SW-MOSS(η=0.6)  SW-MOSS(τ=100, η=0.6)
    """
    points, runs = _points(values), []
    for point in points:
        try:
            runs.append(simulate(make_configuration(**point)))
        except BaseException as error:
            error.add_note(f"The sweep stopped at {point}.")
            raise
    return tabulate(points, runs)


def _with_parameter(configuration: dict[str, Any], name: str, value: object) -> None:
    """`name` is Class.parameter: set it in every entry of that class."""
    wanted, _, parameter = name.partition(".")
    entries = list(configuration.get("policies", ()))
    classes = [
        getattr(e.get("archtype"), "__name__", "") if isinstance(e, dict) else "" for e in entries
    ]
    if wanted not in classes:
        known = ", ".join(filter(None, dict.fromkeys(classes)))
        raise refusal(f"the class in --vary {name}", wanted, f"one of {known}")
    configuration["policies"] = [
        {**entry, "params": {**entry.get("params", {}), parameter: value}}
        if cls == wanted
        else entry
        for entry, cls in zip(entries, classes, strict=True)
    ]


def _plan_at(config: Location, point: dict[str, Any], overrides: Overrides, engine: str) -> Plan:
    variables = {name: str(value) for name, value in point.items() if "." not in name}
    loaded = overrides.load(config, variables)
    for name, value in point.items():
        if "." in name:
            _with_parameter(loaded.configuration, name, value)
        elif name not in loaded.variables:
            read = ", ".join(loaded.variables) or "none"
            raise ValueError(f"--vary {name} is ignored by {loaded.path}, which reads {read}")
        elif name == "T" and loaded.configuration.get("horizon") != value:
            found = loaded.configuration.get("horizon")
            raise ValueError(
                f"--vary T={value} is ignored by {loaded.path}: its horizon is {found}"
            )
    return make_plan(loaded.configuration, engine, origin=loaded.origin)


def _warn_if_alike(points: list[dict[str, Any]], runs: list[Results]) -> None:
    """Two points give equal results if a flag or a varied parameter overrides a swept variable."""
    for (first, one), (second, other) in itertools.combinations(zip(points, runs, strict=True), 2):
        if np.array_equal(one.final_regret, other.final_regret):
            warnings.warn(f"{first} and {second} give identical results", stacklevel=3)
            return


def sweep_file(
    config: Location,
    values: Mapping[str, list[Any]],
    overrides: Overrides,
    out: Location,
    engine: str = "fast",
    loglog: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> tuple[pd.DataFrame, list[Failure]]:
    """Writes `summary.csv`, the figure `sweep`, and a results file for each point."""
    points = _points(values)
    for name, flag in _FLAG_OF.items():
        if name in values and getattr(overrides, flag) is not None:
            raise ValueError(f"--{flag} and --vary {name} both set {name}; give one of them")
    first = next(iter(values))
    if loglog:
        check_logarithmic(first, pd.Series(values[first]))
    plans = [_plan_at(config, point, overrides, engine) for point in points]  # to check them all
    files = [f"results_{number}.h5" for number in range(len(plans))]
    output = Output("sweep", ["summary.csv", *figure_files("sweep"), *files])
    with workspace(out, output, resume, progress) as space:
        space.commit_to(plans)
        runs = []
        for number, point in enumerate(points, start=1):
            # Loaded again, as the later points may have changed a module that all share.
            plan = _plan_at(config, point, overrides, engine)
            runs.append(space.play(plan, f"point {number} of {len(points)}"))
        _warn_if_alike(points, runs)
        for name, run in zip(files, runs, strict=True):
            run.save(space.folder / name)
        table = tabulate(points, runs)
        space.write_table("summary.csv", table)
        save_figure(plot_sweep(table, first, loglog), space.folder / "sweep")
    return table, [error for run in runs for error in run.errors]
