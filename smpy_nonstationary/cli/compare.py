"""The command `compare`: it prints what it read before the long part starts."""

import dataclasses
from argparse import Namespace
from pathlib import Path

from ..studies.comparison.compare import compare
from ..studies.comparison.formats import as_text
from ..studies.comparison.table_problem import named_noise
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
    print(as_text([repr(table).splitlines()]), end="\n\n", flush=True)
    path = Path(options.table)
    name = (path.with_suffix("") if path.suffix in _ARCHIVES else path).stem
    out = Path(given.get("out", Path("output", name)))
    if (out / "summary.csv").resolve() == Path(options.table).resolve():
        raise ValueError(f"the results would overwrite {options.table}. Give another --out")
    settings = {name: given[name] for name in _SETTINGS if name in given}
    jobs = given.get("jobs", -1)
    print(compare(table, noise=noise, n_jobs=jobs, out=out, progress=True, **settings).findings())
    print(f"\nWrote report.md, results.h5, summary.csv and figures to {out}")
    return 0
