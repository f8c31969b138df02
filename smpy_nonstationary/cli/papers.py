"""The command `reproduce`."""

from argparse import Namespace
from pathlib import Path

from ..studies.papers.report import verdict_lines
from ..studies.papers.reproduce import reproduce


def print_verdicts(options: Namespace) -> int:
    out = Path("figures" if options.out is None else options.out)
    settings = options.quick, options.engine, options.jobs, options.resume
    lines = verdict_lines(reproduce(options.names, out, *settings))
    print("verdict  claim [cases in which it holds], and deciding cases", *lines, sep="\n")
    print(f"\nWrote the figures to {out}, with every case and table in report.md")
    return 0
