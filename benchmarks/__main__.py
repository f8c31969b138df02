import argparse
import os
import platform
import warnings
from pathlib import Path

import pandas as pd

import smpy_nonstationary as sn
from smpy_nonstationary.utils.text import markdown_table

from .commands import ROWS, commands
from .feedback import late_rewards
from .held_out import held_out
from .linear import linear
from .peers import cores, others, peers, stepping
from .problems import own_noise, random_problems, records, stateful_arms
from .restarting import any_detector, long_detection, restarting
from .router import router_regret, router_reports, router_step
from .scaling import growth, memory, window
from .unseen import development, unseen
from .windows import long_games, windows

BENCHMARKS = {
    f.__name__: f
    for f in (
        *(peers, others, stepping, cores, random_problems, own_noise, stateful_arms, records),
        *(late_rewards, router_step, router_regret, router_reports),
        *(held_out, development, unseen),
        *(restarting, any_detector, long_detection, windows, long_games),
        *(linear, commands),
        *(growth, window, memory),
    )
}

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument(
    "--against", type=Path, metavar="VENV", help="the other installation, for commands"
)
parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="of commands")
options = parser.parse_args()
names = options.names or [name for name in BENCHMARKS if name != "commands" or options.against]
if "commands" in names and not options.against:
    parser.error("commands needs --against, the virtual environment of another installation")
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"no benchmark is named {', '.join(unknown)}")

warnings.simplefilter("ignore", sn.FaultyPolicyWarning)  # only their speed matters here
warnings.simplefilter("ignore", RuntimeWarning)  # the host's Exp3S overflows
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
for name in names:
    arguments = (options.against, options.rows) if name == "commands" else ()
    table = pd.DataFrame(BENCHMARKS[name](*arguments)).fillna("")
    print(f"\n{BENCHMARKS[name].__doc__}:\n\n{markdown_table(table)}", flush=True)
