"""Each command calls one study and prints what came of it."""

import ast
import inspect
from argparse import Namespace
from pathlib import Path

from .. import public
from ..engine.cluster import on_cluster
from ..policies.core.base import KernelPolicy
from ..results.sweeps import slope_of
from ..studies import run as runs
from ..studies.configuration_files import Overrides, shipped, short_name
from ..studies.papers.reproduce import EXPERIMENTS, reproduce
from ..studies.sweep import sweep_file
from ..utils.text import plain, show_number
from .compare import run_compare
from .leaderboard import print_leaderboard
from .worst_case import print_worst_cases


def execute(options: Namespace) -> int:
    if getattr(options, "scheduler", None) is None:
        return _COMMANDS[options.command](options)
    if options.jobs is not None:
        raise ValueError("--jobs does not apply with --scheduler, where all the workers are used")
    options.jobs = -1
    with on_cluster(options.scheduler):
        return _COMMANDS[options.command](options)


def _overrides(options: Namespace) -> Overrides:
    return Overrides(options.horizon, options.repetitions, options.jobs, options.seed)


def _out(options: Namespace, name: str) -> Path:
    return Path("output", name) if options.out is None else Path(options.out)


def _run(options: Namespace) -> int:
    out = _out(options, short_name(options.config))
    loaded = _overrides(options).load(options.config)
    results = runs.run(loaded, out, options.engine, options.resume, progress=True)
    print(results)
    print(f"\nWrote results.h5, summary.csv, table.tex and figures to {out}")
    return 1 if results.errors else 0


def _tune(options: Namespace) -> int:
    out = _out(options, short_name(options.config) + "_tuned")
    loaded = _overrides(options).load(options.config)
    tuned = runs.tune_file(loaded, out, options.engine, options.resume, progress=True)
    winners = tuned.trials.loc[tuned.trials["best"], ["environment", "label", "mean_regret"]]
    shown = winners.assign(label=winners["label"].map(plain))
    print("The winners, and the regret that each had in its trial")
    print(shown.to_string(index=False, float_format=show_number), end="\n\n")
    print(f"On new games\n{tuned.results}")
    print(f"\nWrote trials.csv, results.h5, summary.csv, table.tex and figures to {out}")
    return 1 if tuned.trials["mean_regret"].isna().any() or tuned.results.errors else 0


def _sweep(options: Namespace) -> int:
    out, values = _out(options, short_name(options.config) + "_sweep"), dict(options.vary)
    if len(values) < len(options.vary):
        raise ValueError("--vary names the same variable twice; list all its values in one")
    settings = options.engine, options.loglog, options.resume
    table, errors = sweep_file(options.config, values, _overrides(options), out, *settings, True)
    shown = table.assign(policy=table["policy"].map(plain)).drop(columns=["label", "runs"])
    formats = dict.fromkeys(values, str)
    print(shown.to_string(index=False, float_format=show_number, formatters=formats))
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


def _reproduce(options: Namespace) -> int:
    out = Path("figures" if options.out is None else options.out)
    settings = options.quick, options.engine, options.jobs, options.resume
    for section in reproduce(options.names, out, *settings, progress=True):
        print(section.as_text(), end="\n\n", flush=True)
    print(f"Wrote the figures, the tables and report.md to {out}")
    return 0


def _list(options: Namespace) -> int:
    policies = {
        name: inspect.getdoc(value)
        for name, value in vars(public).items()
        if isinstance(value, type) and issubclass(value, KernelPolicy) and value.update
    }
    files = {name: ast.get_docstring(ast.parse(f.read_bytes())) for name, f in shipped().items()}
    experiments = {name: inspect.getdoc(function) for name, function in EXPERIMENTS.items()}
    groups = {
        f"Configurations to run or copy (in {next(iter(shipped().values())).parent})": files,
        "Policies": policies,
        "Experiments, for reproduce": experiments,
    }
    for title, described in groups.items():
        print(title)
        for name, text in described.items():
            print(f"  {name:<31}{str(text).splitlines()[0]}")
        print()
    return 0


_COMMANDS = {
    "run": _run,
    "tune": _tune,
    "sweep": _sweep,
    "host": _host,
    "plot": _plot,
    "reproduce": _reproduce,
    "compare": run_compare,
    "leaderboard": print_leaderboard,
    "worst-case": print_worst_cases,
    "list": _list,
}
