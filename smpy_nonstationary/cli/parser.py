"""The command line's grammar. It imports nothing heavy, so that `--help` answers at once."""

import argparse
from typing import Any

from .. import __version__

PROGRAM = "smpy-nonstationary"

_CONFIG: dict[str, Any] = {
    "metavar": "CONFIG",
    "help": "a configuration file, or the name of a shipped one",
}
_FLAGS: dict[str, dict[str, Any]] = {
    "horizon": {"type": int, "metavar": "T", "help": "steps in a game; CONFIG must read T"},
    "repetitions": {"type": int, "metavar": "N", "help": "games for each policy"},
    "jobs": {"type": int, "metavar": "J", "help": "workers; -1 for all the cores"},
    "seed": {"type": int, "metavar": "S", "help": "the seed of every random stream"},
    "engine": {
        "choices": ("fast", "stock"),
        "default": "fast",
        "help": "the compiled loop (default), or SMPyBandits' own",
    },
    "resume": {"action": "store_true", "help": "finish the same command after an interruption"},
    "quick": {"action": "store_true", "help": "a reduced size, to see that everything runs"},
}
_RUN_FLAGS = ("horizon", "repetitions", "jobs", "seed", "engine", "resume")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM, description="Bandits whose rewards change, for SMPyBandits.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=__version__)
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
    run.add_argument("config", **_CONFIG)

    host = command(
        "host", "Run SMPyBandits' own main.py on a configuration.", "output/NAME", *_RUN_FLAGS[:4]
    )
    host.add_argument("config", **_CONFIG)

    plot = command("plot", "Draw the figures of a saved run.", "beside RESULTS")
    plot.add_argument("results", metavar="RESULTS", help="a results.h5 file")

    command("list", "List the shipped configurations, policies and experiments.", None)
    return parser
