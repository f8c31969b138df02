"""The command line's grammar. It imports nothing heavy, so that `--help` answers at once."""

import argparse
from typing import Any

from ..utils import package
from .compare_flags import add_compare_flags
from .feedback_flags import add_feedback_flags
from .numbers import number_or_text, whole_number

PROGRAM = "smpy-nonstationary"

_FLAGS: dict[str, dict[str, Any]] = {
    "horizon": {
        "type": whole_number,
        "metavar": "T",
        "help": "steps in a game; CONFIG must read T",
    },
    "repetitions": {"type": whole_number, "metavar": "N", "help": "games for each policy"},
    "jobs": {"type": whole_number, "metavar": "J", "help": "workers; -1 for all the cores"},
    "seed": {"type": whole_number, "metavar": "S", "help": "the seed of every random stream"},
    "engine": {
        "choices": ("fast", "stock"),
        "default": "fast",
        "help": "the compiled loop (default), or SMPyBandits' own",
    },
    "resume": {"action": "store_true", "help": "refuse if the unfinished run is not this one"},
    "scheduler": {"metavar": "ADDRESS", "help": "spread the work over this Dask cluster"},
    "quick": {"action": "store_true", "help": "a reduced size, to see that everything runs"},
}
_RUN_FLAGS = ("horizon", "repetitions", "jobs", "seed", "engine", "resume", "scheduler")


def _variable_and_values(text: str) -> tuple[str, list[int | float | str]]:
    name, _, listed = text.partition("=")
    values = [value.strip() for value in listed.split(",")]
    if not name or not all(values):
        raise argparse.ArgumentTypeError(f"must look like T=1000,2000, not {text!r}")
    return name, [number_or_text(value) for value in values]


def _add_worst_case_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        metavar="CONFIG",
        help="a configuration, for its policies; by default, those of the leaderboard",
    )
    sizes = {
        "--arms": (whole_number, "K", "the number of arms", 3),
        "--horizon": (whole_number, "T", "steps in a game", 5000),
        "--variation-budget": (float, "V", "the most that the means may move in all", 3),
    }
    for flag, (kind, symbol, meaning, usual) in sizes.items():
        described = f"{meaning} (default: as in CONFIG's first environment, or else {usual})"
        parser.add_argument(flag, type=kind, metavar=symbol, help=described)
    parser.add_argument(
        "--effort",
        type=float,
        metavar="X",
        help="scales the search (default: 1, or 0.05 for a policy that is stepped in Python)",
    )


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM, description="Bandits whose rewards change, for SMPyBandits.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=package.VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, out: str | None, *flags: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for flag in flags:
            added.add_argument(f"--{flag}", **_FLAGS[flag])
        if out:
            added.add_argument("--out", metavar="DIR", help=f"where to write (default: {out})")
        added.add_argument("--debug", action="store_true", help="show the traceback of an error")
        return added

    reproduce = command(
        "reproduce", "Run the papers' experiments.", "figures", "quick", "jobs", "engine", "resume"
    )
    reproduce.add_argument("names", nargs="*", metavar="NAME", help="experiments; see `list`")

    run = command("run", "Run a configuration.", "output/NAME", *_RUN_FLAGS)
    purpose = "Tune each policy on its grids, and run the winners on new games."
    tune = command("tune", purpose, "output/NAME_tuned", *_RUN_FLAGS)

    sweep = command(
        "sweep", "Run a configuration for several values.", "output/NAME_sweep", *_RUN_FLAGS
    )
    sweep.add_argument(
        "--vary",
        type=_variable_and_values,
        action="append",
        required=True,
        metavar="NAME=A,B,...",
        help="a variable that CONFIG reads, such as T, K or V, or a policy's parameter as "
        "Class.parameter; give it again for all the combinations",
    )
    sweep.add_argument("--loglog", action="store_true", help="log-log axes, with fitted slopes")

    host = command(
        "host", "Run SMPyBandits' own main.py on a configuration.", "output/NAME", *_RUN_FLAGS[:4]
    )
    meaning = "a configuration file, or the name of a shipped one"
    for added in (run, tune, sweep, host):
        added.add_argument("config", metavar="CONFIG", help=meaning)

    purpose = "Rank policies on your own log, counts or table of rewards."
    add_compare_flags(command("compare", purpose, "output/NAME", "repetitions", "jobs", "seed"))

    flags: tuple[str, ...] = ("quick", "repetitions", "jobs", "seed", "resume")
    leaderboard = command(
        "leaderboard", "Rank the policies on the standard suite.", "output/leaderboard", *flags
    )
    leaderboard.add_argument(
        "config", nargs="?", metavar="CONFIG", help="a configuration whose policies are added"
    )
    leaderboard.add_argument(
        "--tuned",
        action="store_true",
        help="tune every policy for each problem, and measure all against the best rival",
    )
    leaderboard.add_argument(
        "--problems",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="problems of the suite, or configurations whose environments are played",
    )
    add_feedback_flags(leaderboard)

    purpose = "Search for the environment on which each policy has the most regret."
    flags = ("repetitions", "jobs", "seed", "resume")
    _add_worst_case_flags(command("worst-case", purpose, "output/worst_case", *flags))

    plot = command("plot", "Draw the figures of a saved run.", "beside RESULTS")
    plot.add_argument("results", metavar="RESULTS", help="a results.h5 file")

    command("list", "List the shipped configurations, policies and experiments.", None)
    return parser
