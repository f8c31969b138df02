"""The command `reproduce`."""

from argparse import Namespace
from pathlib import Path

from ..studies.papers.reproduce import reproduce


def print_verdicts(options: Namespace) -> int:
    out = Path("figures" if options.out is None else options.out)
    settings = options.quick, options.engine, options.jobs, options.resume
    for section in reproduce(options.names, out, *settings, progress=True):
        print(section.as_text(), end="\n\n", flush=True)
    print(f"Wrote the figures, the tables and report.md to {out}")
    return 0
