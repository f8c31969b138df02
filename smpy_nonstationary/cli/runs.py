"""The commands that take a configuration or its results. Each calls a study, and prints."""

import contextlib
from argparse import Namespace
from pathlib import Path

import pandas as pd

from ..engine.cluster import on_cluster
from ..results.sweeps import slope_of
from ..studies import run as runs
from ..studies.configuration_files import Overrides, short_name
from ..studies.sweep import sweep_file
from ..studies.tune import Tuning
from ..utils.text import plain, show_number


def execute(options: Namespace) -> int:
    if getattr(options, "scheduler", None) is None:
        return _COMMANDS[options.command](options)
    if options.jobs is not None:
        raise ValueError("--jobs does not apply with --scheduler, where all the workers are used")
    options.jobs = -1
    with on_cluster(options.scheduler):
        return _COMMANDS[options.command](options)


def _show(answer: object) -> None:
    """Print, and ignore a closed pipe, so that the files are still written afterwards."""
    with contextlib.suppress(BrokenPipeError):
        print(answer, flush=True)


def _as_text(table: pd.DataFrame) -> str:
    readable = table.map(lambda cell: plain(cell) if isinstance(cell, str) else cell)
    return readable.to_string(index=False, float_format=show_number)


def _overrides(options: Namespace) -> Overrides:
    return Overrides(options.horizon, options.repetitions, options.jobs, options.seed)


def _out(options: Namespace, name: str) -> Path:
    return Path("output", name) if options.out is None else Path(options.out)


def _run(options: Namespace) -> int:
    out = _out(options, short_name(options.config))
    loaded = _overrides(options).load(options.config)
    results = runs.run(loaded, out, options.engine, options.resume, _show)
    print(f"\nWrote results.h5, summary.csv, table.tex and figures to {out}")
    return 1 if results.errors else 0


def _show_winners(tuned: Tuning) -> None:
    columns = ["environment", "label", "mean_regret", "regret_against", "environment_name"]
    _show("The winners, and their regret on the games that chose them")
    _show(_as_text(tuned.trials[tuned.trials["best"]].filter(columns)))
    _show(f"\nOn new games\n{tuned.results}")


def _tune(options: Namespace) -> int:
    out = _out(options, short_name(options.config) + "_tuned")
    loaded = _overrides(options).load(options.config)
    tuned = runs.tune_file(loaded, out, options.engine, options.resume, _show_winners)
    print(f"\nWrote trials.csv, results.h5, summary.csv, table.tex and figures to {out}")
    return 1 if tuned.trials["mean_regret"].isna().any() or tuned.results.errors else 0


def _sweep(options: Namespace) -> int:
    out, values = _out(options, short_name(options.config) + "_sweep"), dict(options.vary)
    if len(values) < len(options.vary):
        raise ValueError("--vary names the same variable twice; list all its values in one")
    settings = options.engine, options.loglog, options.resume
    table, errors = sweep_file(options.config, values, _overrides(options), out, *settings, True)
    print(_as_text(table.drop(columns=["label", "runs"]).astype(dict.fromkeys(values, str))))
    if options.loglog:
        first, *others = values
        print(f"\nSlope of log regret against log {first}, with its 95% interval")
        for key, rows in table.groupby([*others, "environment", "policy"], sort=False):
            named = zip([*others, "environment"], key, strict=False)
            where = ", ".join(f"{name} {value}" for name, value in named)
            print(f"  {slope_of(rows, first):.3f}  {plain(key[-1])} ({where})")
    print(*errors, f"\nWrote summary.csv, the figure and the results files to {out}", sep="\n")
    return 1 if errors else 0


def _host(options: Namespace) -> int:
    out = _out(options, short_name(options.config))
    figures = runs.run_in_host(_overrides(options).load(options.config), out)
    print(f"\nSMPyBandits saved {len(figures)} figure files under {out}")
    return 0


def _plot(options: Namespace) -> int:
    print(*runs.plot(options.results, options.out), sep="\n")
    return 0


_COMMANDS = {"run": _run, "tune": _tune, "sweep": _sweep, "host": _host, "plot": _plot}
