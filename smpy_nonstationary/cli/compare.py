"""The command `compare`. It describes the file on stderr, then prints the answer on stdout."""

import dataclasses
import sys
from argparse import Namespace
from pathlib import Path

from ..studies.comparison.compare import compare
from ..studies.comparison.table_problem import named_noise
from ..studies.comparison.template import wrapped
from ..tables.options import Options
from ..tables.reader import read_table

_SETTINGS = (
    "stretch",
    "lower_is_better",
    "clip",
    "variation_budget",
    "batch",
    "delay",
    "repetitions",
    "seed",
)
_ARCHIVES = (".gz", ".bz2", ".xz", ".zip")


def run_compare(options: Namespace) -> int:
    given = {name: value for name, value in vars(options).items() if value is not None}
    noise = named_noise(options.noise)
    reading = {f.name: given[f.name] for f in dataclasses.fields(Options) if f.name in given}
    if reading.get("separator") in ("tab", r"\t"):
        reading["separator"] = "\t"
    table = read_table(options.table, **reading)
    print(wrapped(repr(table)), end="\n\n", file=sys.stderr)
    path = Path(options.table)
    name = (path.with_suffix("") if path.suffix in _ARCHIVES else path).stem
    out = Path(given.get("out", Path("output", name)))
    if (out / "summary.csv").resolve() == Path(options.table).resolve():
        raise ValueError(f"the results would overwrite {options.table}. Give another --out")
    settings = {name: given[name] for name in _SETTINGS if name in given}
    jobs = given.get("jobs", -1)
    print(compare(table, noise=noise, n_jobs=jobs, out=out, progress=True, **settings).findings())
    print(f"\nThe ranking and the rest are in {out / 'report.md'}, beside the results and figures.")
    return 0
