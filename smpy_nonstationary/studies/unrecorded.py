"""Tells our files by name and content in a folder with no record, as release 0.1.0 left them."""

import itertools
import re
import struct
from pathlib import Path

import numpy as np
import pandas as pd

from ..plots.saving import FIGURES
from ..results.results import Results
from ..utils.text import spreadsheet_safe

RUN_FIGURE = re.compile(rf"({'|'.join(FIGURES)})(_\d+)?\.(png|pdf)")
_RUN, _LEADERBOARD, _REPRODUCE = "run", "leaderboard", "reproduce"
_ROTTING = ("rotting_stationary", "rotting_two_arms", "rotting_ten_arms")
_BROWNIAN = ("bernoulli_brownian", "bernoulli_brownian_spread", "bernoulli_brownian_random")
_PAPERS_RUNS = (*_BROWNIAN, "bernoulli_sinusoidal", "heavy_tailed", *_ROTTING)
_FIGURES = {
    **dict.fromkeys(("sweep", "table", "gain"), _RUN),
    **dict.fromkeys(("figure1", "figure2", "scaling", *_ROTTING), _REPRODUCE),
    "leaderboard": _LEADERBOARD,
}
_PAPERS_SWEEP = re.compile(r"(heavy_tailed|lower_bound|rotting_two_arms)_by_[TKVL]\.csv")
_SWEEP_HEADER = re.compile(r".+,environment,policy,mean_regret,.*,label,runs")
# Their beginnings, and their last lines: a list's item and a table's row.
_REPORTS = {
    _RUN: re.compile(r"# Policies on .*!\[The table\]\(table\.png\).*\n- [^\n]*", re.DOTALL),
    _REPRODUCE: re.compile(r"# The papers' experiments\n\nMade by smpy_.*\n\| [^\n]*", re.DOTALL),
}
_AT_200_DPI = b"pHYs" + struct.pack(">II", 7874, 7874)
_SECONDS_TO_WRITE = 60


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _lines(path: Path) -> list[str]:
    return _content(path).decode(errors="replace").splitlines() or [""]


def _figure(folder: Path, stem: str) -> list[str]:
    """Ours come in pairs: a PDF without a date, and a PNG at 200 dots an inch."""
    pdf, png = (_content(folder / f"{stem}.{suffix}") for suffix in ("pdf", "png"))
    if b"Matplotlib pdf backend" not in pdf or b"/CreationDate" in pdf:
        return []
    is_ours = b"Matplotlib" in png and _AT_200_DPI in png
    return [f"{stem}.pdf", f"{stem}.png"] if is_ours else [f"{stem}.pdf"]


def _results(path: Path) -> Results | None:
    try:
        return None if path.is_symlink() else Results.load(path)
    except (OSError, ValueError):
        return None


def _summarises(path: Path, results: Results) -> bool:
    try:
        table, expected = pd.read_csv(path, converters={"policy": str}), results.summary()
        written, true = (one["mean_regret"].to_numpy(float) for one in (table, expected))
        return (
            set(table) <= set(expected)
            and list(table["policy"]) == list(map(spreadsheet_safe, expected["policy"]))
            and np.allclose(written, true, rtol=1e-9, atol=0, equal_nan=True)
        )
    except (OSError, ValueError, KeyError):
        return False


def _figures_and_results(folder: Path) -> dict[str, str]:
    stems = {path.stem: _RUN for path in folder.iterdir() if RUN_FIGURE.fullmatch(path.name)}
    found = {n: by for stem, by in (stems | _FIGURES).items() for n in _figure(folder, stem)}
    if "sweep.pdf" in found:
        names = (f"results_{number}.h5" for number in itertools.count())
        found |= dict.fromkeys(itertools.takewhile(lambda n: _results(folder / n), names), _RUN)
    runs = [(f"{name}.h5", f"{name}.csv", _REPRODUCE) for name in _PAPERS_RUNS]
    for name, summary, command in [("results.h5", "summary.csv", _RUN), *runs]:
        results = _results(folder / name)
        if results and _summarises(folder / summary, results):
            found |= {name: command, summary: command}
        elif results and command in found.values():  # alone, it is one that the user saved
            found[name] = command
        table = _content(folder / "table.tex") if command == _RUN else b""
        if results and table == results.to_latex().encode():
            found["table.tex"] = command
    return found


def _texts(folder: Path) -> dict[str, str]:
    found = {}
    for path in folder.glob("*.csv"):
        if path.name == "summary.csv" or _PAPERS_SWEEP.fullmatch(path.name):
            if _SWEEP_HEADER.fullmatch(_lines(path)[0]):
                found[path.name] = _RUN if path.name == "summary.csv" else _REPRODUCE
        elif path.name in ("leaderboard.csv", "ranking.csv"):
            header, *rows = _lines(path)
            if header.endswith(",size") and rows and all("games of each" in row for row in rows):
                found[path.name] = _LEADERBOARD
    report = "\n".join(_lines(folder / "report.md"))
    for command, form in _REPORTS.items():
        if form.fullmatch(report):
            found["report.md"] = command
    return found


def recognise(folder: Path) -> dict[str, str]:
    """The names of the files that we can tell for ours, and the command that wrote each."""
    found = _figures_and_results(folder) | _texts(folder)
    times = {name: (folder / name).lstat().st_mtime for name in found}
    drawn = max((times[name] for name in found if name.endswith((".h5", ".pdf"))), default=None)
    # What was saved long after the last of the figures has been edited.
    return {
        name: command
        for name, command in found.items()
        if not (folder / name).is_symlink()
        and (drawn is None or times[name] <= drawn + _SECONDS_TO_WRITE)
    }
